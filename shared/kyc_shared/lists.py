"""List versions: storing them, and putting them in force."""

import asyncio
import re
import zlib
from datetime import datetime
from typing import NamedTuple

from kyc_screening import Watchlist
from kyc_shared import list_sequence
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Invalid, KycError, NotFound
from kyc_shared.events.lists import LIST_NAME
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.objects import Objects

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
    except NotFound, ValueError, zlib.error:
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
