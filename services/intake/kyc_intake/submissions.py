"""Accepts applications: once each, into the vault, with Kafka up or down."""

import hashlib
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from kyc_intake.signals import signals_of
from kyc_intake.uploads import Upload
from kyc_shared.auth import Caller
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Conflict, Invalid, NotFound
from kyc_shared.events.applications import ApplicationSubmitted, Inputs, Part, Status
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.batcher import Batcher
from kyc_shared.platform import Platform
from kyc_shared.vault import Box

REQUIRED_OF_A_PERSON: tuple[Part, ...] = ("identity_document", "selfie", "proof_of_address")

INSERT = """
INSERT INTO applications (id, tenant, reference, content_hash, inputs, submitted_by, submitted_at)
SELECT *, now()
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::jsonb[], $6::text[]) ORDER BY 1
ON CONFLICT DO NOTHING RETURNING id
"""

READ_STATUS = """
SELECT id, reference, status, account_number, replaceable FROM application_statuses
WHERE id = $1 AND tenant = $2
"""


class ApplicationStatus(BaseModel):
    id: str
    reference: str
    status: Status
    account_number: str | None = None
    replaceable_documents: list[Part] = []


async def read_status(db: Pool | Connection, tenant: str, application_id: str) -> ApplicationStatus:
    row = await db.fetchrow(READ_STATUS, application_id, tenant)
    if row is None:
        raise NotFound("There is no such application.")
    replaceable = list(row["replaceable"]) if row["status"] != "checking" else []
    return ApplicationStatus(**row, replaceable_documents=replaceable)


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

    def row(self) -> tuple[Any, ...]:
        inputs = self.event.inputs.model_dump()
        box = self.box
        return box.owner, box.tenant, self.reference, self.content_hash, inputs, self.caller.person


class Submissions:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._committer = Batcher(self._commit)

    async def submit(
        self, caller: Caller, upload: Upload, renews: str | None = None
    ) -> tuple[ApplicationStatus, bool]:
        """The application's status, and whether it is new."""
        application, keyring, tenant = upload.application, self._platform.keyring, caller.tenant
        if application is None:
            raise Invalid("application: this part is required.")
        missing = [part for part in REQUIRED_OF_A_PERSON if part not in upload.documents]
        if application.applicant and missing:
            raise Invalid(f"{', '.join(missing)}: required for a person's application.")
        # Derived, not random, so that a resubmission after a restore reaches the same account.
        id_ = f"app_{keyring.hash('application', tenant, application.reference)}"
        box = self._platform.vault.create(tenant, id_)
        # Files go first, under a key that is kept only if this submission wins. Whatever a crash
        # leaves behind can therefore never be read.
        documents = await box.put_files(upload.documents)
        inputs = Inputs(
            kind="person" if application.applicant else "company",
            details=box.add("details", application),
            documents=documents,
            renews=renews,
        )
        event = ApplicationSubmitted(
            inputs=inputs, signals=signals_of(keyring, tenant, application)
        )
        content = content_hash(keyring, upload)
        submission = _Submission(caller, application.reference, content, box, event)
        if await self._committer.submit(submission):
            return ApplicationStatus(
                id=id_, reference=application.reference, status="checking"
            ), True
        await box.delete_files(documents.values())
        pool = self._platform.pool
        if (
            await pool.fetchval("SELECT content_hash FROM applications WHERE id = $1", id_)
            != content
        ):
            raise Conflict("An application with this reference and other content already exists.")
        return await read_status(pool, tenant, id_), False

    async def _commit(self, submissions: list[_Submission]) -> list[bool]:
        first = {each.box.owner: each for each in reversed(submissions)}
        async with self._platform.transaction() as tx:
            columns = zip(*(each.row() for each in first.values()), strict=True)
            won = {row["id"]: first[row["id"]] for row in await tx.db.fetch(INSERT, *columns)}
            for id_, each in won.items():
                each.box.store(tx)
                tx.emit(each.caller.tenant, id_, each.event)
                detail = {"key": each.caller.key_id, "inputs": each.event.inputs.model_dump()}
                tx.audit(
                    each.box.tenant, id_, each.caller.person, "application.submitted", **detail
                )
        return [won.get(each.box.owner) is each for each in submissions]
