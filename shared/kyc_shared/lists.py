"""List versions: storing them, putting them in force, and screening against those in force."""

import asyncio
import re
import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from kyc_screening import Hit, Screener, Subject, Watchlist, matcher_version
from kyc_screening.countries import country_code
from kyc_screening.subjects import gender_of
from kyc_shared import list_sequence
from kyc_shared.application import Application, DocumentHolder
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Invalid, KycError, NotFound
from kyc_shared.events.checks import Screening
from kyc_shared.events.lists import LIST_NAME
from kyc_shared.hits import CaseHit, NamePart
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.objects import Objects
from kyc_shared.platform import Platform
from kyc_shared.policy.sanctions import SanctionsPolicy

# How long a screening waits for a new version to load, before the one before it serves instead.
LOAD_WAIT_S = 3.0

# One statement, so that the sequence number and the versions are of the same moment. A tenant's
# own list takes the place of a shared one with its name.
IN_FORCE = f"""
SELECT DISTINCT ON (l.list) ({list_sequence.LATEST}) AS seq, now(),
       l.tenant, l.list, l.version, l.refreshed_at
FROM (SELECT) one LEFT JOIN lists_in_force l ON l.tenant IN ($1, '*')
ORDER BY l.list, l.tenant = '*'
"""

PUT_IN_FORCE = """
INSERT INTO lists_in_force (tenant, list, version, refreshed_at) VALUES ($1, $2, $3, now())
ON CONFLICT (tenant, list) DO UPDATE SET version = $3, refreshed_at = now()
"""


class ListsUnusable(KycError):
    """Nobody may be screened, because a list is missing, stale or damaged."""

    def __init__(self, reason_code: str, message: str) -> None:
        super().__init__(message)
        self.reason_code = reason_code


class ListVersion(NamedTuple):
    tenant: str
    name: str
    version: str

    @property
    def path(self) -> str:
        return f"lists/{self.name}/{self.version}.jsonl.z"


class InForce(NamedTuple):
    seq: int  # the latest list change, which these versions reflect
    at: datetime
    refreshed_at: dict[ListVersion, datetime]


def check_name(name: str) -> str:
    if not re.fullmatch(LIST_NAME, name):
        raise Invalid("A list's name is up to 64 lower-case letters, digits, - and _.")
    return name


async def store_entries(objects: Objects, tenant: str, watchlist: Watchlist) -> ListVersion:
    """Write a version to the object store. Do this before the transaction that records it."""
    check_name(watchlist.name)
    version, packed = await asyncio.to_thread(
        lambda: (watchlist.version, zlib.compress(watchlist.pack(), 1))
    )
    stored = ListVersion(tenant, watchlist.name, version)
    await objects.put({stored.path: packed})
    return stored


async def read_entries(objects: Objects, stored: ListVersion) -> Watchlist:
    """Read a version back, and check it against its hash."""

    def unpack(packed: bytes) -> Watchlist:
        watchlist = Watchlist.unpack(stored.name, zlib.decompress(packed))
        if watchlist.version != stored.version:
            raise ValueError
        return watchlist

    try:
        return await asyncio.to_thread(unpack, await objects.get(stored.path))
    except (NotFound, ValueError, zlib.error):
        message = f"The stored copy of the list {stored.name} is damaged. Import it again."
        raise ListsUnusable("list_damaged", message) from None


async def add_version(tx: Transaction, stored: ListVersion, entries: int) -> None:
    await tx.db.execute(
        "INSERT INTO list_versions (tenant, list, version, entries) VALUES ($1, $2, $3, $4) "
        "ON CONFLICT DO NOTHING",
        *(*stored, entries),
    )


async def hold_version(tx: Transaction, tenant: str, name: str) -> str | None:
    """The version of a list in force. No other can replace it until this transaction ends."""
    await tx.db.execute(
        "SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", f"list/{tenant}/{name}"
    )
    version: str | None = await tx.db.fetchval(
        "SELECT version FROM lists_in_force WHERE tenant = $1 AND list = $2", tenant, name
    )
    return version


async def put_in_force(tx: Transaction, stored: ListVersion) -> int | None:
    """Return the change's number, or None if the version was in force and is only refreshed."""
    previous = await hold_version(tx, stored.tenant, stored.name)
    await tx.db.execute(PUT_IN_FORCE, *stored)
    await list_sequence.wake_parked_screenings(tx)
    return None if previous == stored.version else await list_sequence.append(tx, *stored, previous)


async def in_force(db: Connection | Pool, tenant: str) -> InForce:
    rows = await db.fetch(IN_FORCE, tenant)
    lists = {ListVersion(*row[2:5]): row["refreshed_at"] for row in rows if row["list"]}
    return InForce(rows[0]["seq"], rows[0]["now"], lists)


def valid_until(lists: InForce, sanctions_lists: set[str], policy: SanctionsPolicy) -> datetime:
    """When the first required list goes stale. Raises if one is missing, or is stale already.

    A policy that names no list requires every sanctions list that is loaded, and at least one.
    """
    refreshed_at = {stored.name: at for stored, at in lists.refreshed_at.items()}
    required = set(policy.required_lists) or sanctions_lists
    if not required:
        raise ListsUnusable("list_missing", "No sanctions list is loaded.")
    if missing := ", ".join(sorted(required - refreshed_at.keys())):
        raise ListsUnusable("list_missing", f"The policy requires {missing}, which is not loaded.")
    until, name = min((refreshed_at[name] + policy.max_age(name), name) for name in required)
    if until <= lists.at:
        raise ListsUnusable("list_stale", f"The list {name} is stale. Fetch or import it again.")
    return until


@dataclass(frozen=True)
class Current:
    screener: Screener
    screening: Screening  # what a result from this screener can truthfully claim


class Screeners:
    """Gives a process the screener for each tenant's lists in force. Make one, and keep it."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._loads: dict[ListVersion, asyncio.Task[Watchlist]] = {}
        self._serving: dict[str, tuple[InForce, list[Watchlist]]] = {}
        self._wanted: dict[str, InForce] = {}

    async def current(self, tenant: str, policy: SanctionsPolicy, min_seq: int = 0) -> Current:
        """A screener that reflects at least the change `min_seq`. Raises `ListsUnusable`."""
        latest = self._wanted[tenant] = await in_force(self._platform.pool, tenant)
        loads = [self._load(stored) for stored in latest.refreshed_at]
        before = self._serving.get(tenant)
        if loading := [load for load in loads if not load.done()]:
            can_serve = before and before[0].seq >= min_seq
            _, loading_still = await asyncio.wait(
                loading, timeout=LOAD_WAIT_S if can_serve else None
            )
            if before and loading_still:
                return _current(before[0]._replace(at=latest.at), before[1], policy)
        watchlists = [load.result() for load in loads]
        if not before or before[0].seq <= latest.seq:
            self._serving[tenant] = latest, watchlists
        if before and before[0].seq != latest.seq:
            self._forget_replaced()
        return _current(latest, watchlists, policy)

    def _load(self, stored: ListVersion) -> asyncio.Task[Watchlist]:
        async def load() -> Watchlist:
            watchlist = await read_entries(self._platform.objects, stored)
            await asyncio.to_thread(Screener, [watchlist])  # builds the list's index, once
            return watchlist

        task = self._loads.get(stored)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = self._loads[stored] = asyncio.create_task(load())
        return task

    def _forget_replaced(self) -> None:
        """Free replaced versions, even those last used by a tenant that has since been idle."""
        newest = {
            stored[:2]: stored
            for lists in sorted(self._wanted.values(), key=lambda lists: lists.seq)
            for stored in lists.refreshed_at
        }
        keep = set(newest.values())
        self._loads = {stored: task for stored, task in self._loads.items() if stored in keep}
        self._serving = {
            tenant: serving
            for tenant, serving in self._serving.items()
            if keep.issuperset(serving[0].refreshed_at)
        }


def _current(lists: InForce, watchlists: list[Watchlist], policy: SanctionsPolicy) -> Current:
    sanctions_lists = {each.name for each in watchlists if each.has_sanctions}
    screening = Screening(
        list_seq=lists.seq,
        valid_until=valid_until(lists, sanctions_lists, policy),
        lists={each.name: each.version for each in watchlists},
    )
    return Current(Screener(watchlists, policy.threshold), screening)


class Party(NamedTuple):
    """A subject, and what they are to the application or customer."""

    role: str
    subject: Subject


def parties_of(application: Application, holders: list[DocumentHolder]) -> list[Party]:
    """Everyone whom an application needs screened. Monitoring screens the same subjects."""
    parties = []
    if person := application.applicant:
        details = (person.date_of_birth, (person.nationality,), gender_of(person.gender or ""))
        parties.append(Party("applicant", Subject(person.name, "person", *details)))
    if company := application.company:
        numbers = _present(company.registration_number)
        parties.append(Party("company", Subject(company.name, "organisation", identifiers=numbers)))
    for party in application.related_parties:
        subject = Subject(
            *(party.full_name, party.type, party.date_of_birth, _present(party.nationality)),
            identifiers=_present(party.registration_number),
        )
        parties.append(Party(party.role, subject))
    for holder in holders:
        subject = Subject(
            *(holder.name, "person", holder.date_of_birth),
            nationalities=_present(country_code(holder.nationality or "")),
            identifiers=_present(holder.document_number),
        )
        parties.append(Party("document_holder", subject))
    return list(dict.fromkeys(parties))


def _present(value: str | None) -> tuple[str, ...]:
    return (value,) if value else ()


def case_hit(keyring: Keyring, owner: str, party: Party, hit: Hit) -> CaseHit:
    """`owner` is the application or imported customer: the same one at every screening.

    The ID stays the same until the subject's details or the entry's identifying details change.
    """
    entry = hit.entry
    identity = (party.subject.pack().decode(), hit.list, entry.id, entry.identity_digest())
    return CaseHit(
        id=f"hit_{keyring.hash('hit', owner, *identity)}",
        kind=entry.kind,
        list=hit.list,
        list_version=hit.list_version,
        matcher_version=matcher_version(),
        entry_id=entry.id,
        score=hit.score,
        matched_name=hit.matched_name,
        why=hit.why,
        subject_name=party.subject.name,
        subject_role=party.role,
        parts=tuple(NamePart(**part._asdict()) for part in hit.parts),
        entry=entry.describe(),
    )
