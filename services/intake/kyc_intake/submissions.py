"""Accepts applications: once each, into the vault, with Kafka up or down."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from asyncpg import UniqueViolationError

from kyc_intake.one_statement import one_statement
from kyc_intake.signals import signals_of
from kyc_intake.statuses import ApplicationStatus, read_status
from kyc_intake.uploads import Upload
from kyc_shared.auth import Caller
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Conflict, Invalid
from kyc_shared.events.applications import ApplicationSubmitted, Inputs, Part
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.batcher import Batcher
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.vault import Box

REQUIRED_OF_A_PERSON: tuple[Part, ...] = ("identity_document", "selfie", "proof_of_address")
MAX_SEALING_BYTES = 32 * 2**20

# More to write in the transaction that accepts an application, such as the applicant's consent.
Rider = Callable[[Transaction, Box], None]

# `unnest` would flatten a list of lists, so people come one to a line.
INSERT = """
INSERT INTO applications (id, tenant, reference, content_hash, inputs, submitted_by, supplied_by,
                          submitted_at)
SELECT id, tenant, reference, hash, inputs, person, string_to_array(people, chr(10)), now()
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::jsonb[], $6::text[], $7::text[])
     AS t(id, tenant, reference, hash, inputs, person, people)
"""
KNOWN = "SELECT id FROM applications WHERE id = ANY($1)"


def application_id(keyring: Keyring, tenant: str, reference: str) -> str:
    """Derived, not random, so that a resubmission after a restore reaches the same account."""
    return f"app_{keyring.hash('application', tenant, reference)}"


async def customer_to_renew(db: Pool | Connection, tenant: str, reference: str, kind: str) -> str:
    """The ID of the customer with this reference, who must be of this kind."""
    row = await db.fetchrow(
        "SELECT id, kind FROM customer_statuses "
        "WHERE tenant = $1 AND reference = $2 AND status IN ('active', 'restricted')",
        *(tenant, reference),
    )
    if row is None:
        raise Invalid("renews: no current customer has this reference.")
    if row["kind"] != kind:
        raise Invalid(f"renews: this customer is a {row['kind']}, and this would verify a {kind}.")
    return str(row["id"])


def content_hash(keyring: Keyring, upload: Upload) -> str:
    """The same for the same content, however its JSON was spaced or ordered."""
    application = upload.application
    declared = application and application.model_dump(mode="json", exclude_defaults=True)
    files = {part: hashlib.sha256(data).hexdigest() for part, data in upload.documents.items()}
    return keyring.hash("content", declared, files)


@dataclass(frozen=True)
class _Submission:
    caller: Caller
    reference: str
    content_hash: str
    box: Box
    event: ApplicationSubmitted
    rider: Rider | None

    def write(self, tx: Transaction) -> None:
        id_, tenant, person = self.box.owner, self.box.tenant, self.caller.person
        inputs, people = self.event.inputs.model_dump(), "\n".join(self.caller.people)
        tx.write(INSERT, id_, tenant, self.reference, self.content_hash, inputs, person, people)
        tx.emit(tenant, id_, self.event)
        tx.audit(
            tenant, id_, person, "application.submitted", key=self.caller.key_id, inputs=inputs
        )
        if self.rider:
            self.rider(tx, self.box)
        self.box.store(tx)


class _Room:
    """Sealing and storing a file makes several copies of it, so a burst takes turns."""

    def __init__(self) -> None:
        self._used_bytes, self._freed = 0, asyncio.Event()

    @asynccontextmanager
    async def room_for(self, size_bytes: int) -> AsyncIterator[None]:
        while self._used_bytes >= MAX_SEALING_BYTES:
            self._freed.clear()
            await self._freed.wait()
        self._used_bytes += size_bytes
        try:
            yield
        finally:
            self._used_bytes -= size_bytes
            self._freed.set()


class Submissions:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._committer = Batcher(self._commit)
        self._sealing = _Room()

    async def submit(
        self, caller: Caller, upload: Upload, rider: Rider | None = None
    ) -> tuple[ApplicationStatus, bool]:
        """The application's status, and whether it is new."""
        application, keyring, tenant = upload.application, self._platform.keyring, caller.tenant
        if application is None:
            raise Invalid("application: this part is required.")
        missing = [part for part in REQUIRED_OF_A_PERSON if part not in upload.documents]
        if application.applicant and missing:
            raise Invalid(f"{', '.join(missing)}: required for a person's application.")
        pool, renews = self._platform.pool, None
        if application.renews:
            renews = await customer_to_renew(pool, tenant, application.renews, application.kind)
        id_ = application_id(keyring, tenant, application.reference)
        box = self._platform.vault.create(tenant, id_)
        # Files go first, under a key that is kept only if this submission wins. Whatever a crash
        # leaves behind can therefore never be read.
        async with self._sealing.room_for(sum(map(len, upload.documents.values()))):
            documents = await box.put_files(upload.documents)
        inputs = Inputs(
            kind=application.kind,
            details=box.add("details", application),
            documents=documents,
            renews=renews,
        )
        event = ApplicationSubmitted(
            inputs=inputs, signals=signals_of(keyring, tenant, application)
        )
        content = content_hash(keyring, upload)
        submission = _Submission(caller, application.reference, content, box, event, rider)
        if await self._committer.submit(submission):
            status = ApplicationStatus(id=id_, reference=application.reference, status="checking")
            return status, True
        await box.delete_files(documents.values())
        first = await pool.fetchval("SELECT content_hash FROM applications WHERE id = $1", id_)
        if first != content:
            raise Conflict("An application with this reference and other content already exists.")
        return await read_status(self._platform, tenant, id_), False

    async def _commit(self, submissions: list[_Submission]) -> list[bool]:
        """Whether each is new. Most are, so repeats are looked for only after a collision."""
        new = {each.box.owner: each for each in reversed(submissions)}
        while new:
            try:
                async with one_statement(self._platform) as tx:
                    for id_ in sorted(new):  # so that two processes cannot deadlock
                        new[id_].write(tx)
                break
            except UniqueViolationError:
                known = await self._platform.pool.fetch(KNOWN, list(new))
                if not known:
                    raise
                for (id_,) in known:
                    del new[id_]
        return [new.get(each.box.owner) is each for each in submissions]
