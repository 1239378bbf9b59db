"""Reads customers from the vault, screens them, and records what is found."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from asyncpg import Record

from kyc_monitoring import book
from kyc_monitoring.cases import cases_of
from kyc_monitoring.hits import Desk
from kyc_monitoring.rescreening.screeners import Sieve
from kyc_monitoring.rescreening.shards import Shards
from kyc_shared import alerts
from kyc_shared.errors import NotFound
from kyc_shared.hits import CaseHit
from kyc_shared.keyring import WrongKey
from kyc_shared.monitoring.customers import read_subjects
from kyc_shared.parties import Party
from kyc_shared.platform import Platform

LOOP = "rescreening"
BATCH = 2000  # customers read at once
CASES_AT_ONCE = 200
UNREADABLE = "customer_unreadable"

ROWS = "SELECT id, tenant, shard, subjects, screened_through FROM customer_screenings"

UNCOVER = """
UPDATE customer_screenings SET screened_through = NULL, run = greatest(run, 1)
WHERE id = $1 AND subjects = $2 RETURNING true
"""


class Screened(NamedTuple):
    id: str
    subjects: str
    hits: list[CaseHit]


async def read(platform: Platform, rows: Sequence[Record]) -> list[list[Party]]:
    """The subjects of each of `ROWS`. A customer who has gone, or cannot be read, has none."""
    wanted = [(row["tenant"], row["id"], row["subjects"]) for row in rows]
    found, unreadable = [], []
    for row, box in zip(rows, await platform.vault.open_many(wanted), strict=True):
        parties: list[Party] = []
        try:
            if box and row["subjects"]:
                parties = await read_subjects(box, row["subjects"])
        except NotFound, WrongKey:
            pass
        if row["subjects"] and not parties:
            unreadable.append(row)
        found.append(parties)
    # One damaged record must neither stop its shard nor count as screened.
    for row in unreadable:
        async with platform.transaction() as tx:
            if await tx.db.fetchval(UNCOVER, row["id"], row["subjects"]):
                alerts.raise_alert(tx, row["tenant"], UNREADABLE, row["id"])
    return found


async def screen(
    platform: Platform, rows: Sequence[Record], subjects: list[list[Party]], sieve: Sieve
) -> list[Screened]:
    return await asyncio.to_thread(
        lambda: [
            Screened(row["id"], row["subjects"], sieve.hits(platform.keyring, row["id"], parties))
            for row, parties in zip(rows, subjects, strict=True)
            if parties
        ]
    )


async def record(
    platform: Platform, shards: Shards, screened: list[Screened], sieve: Sieve
) -> None:
    """Open or join the cases. Doing it twice changes nothing, because the hits are then known."""
    for start in range(0, len(screened), CASES_AT_ONCE):
        some = screened[start : start + CASES_AT_ONCE]
        ids = [each.id for each in some]
        async with platform.transaction() as tx, cases_of(tx, ids) as cases:
            await shards.confirm(tx)
            desk, customers = Desk(platform, tx, cases), await book.load(platform, tx, ids)
            for id_, subjects, found in some:
                customer = customers.get(id_)
                if customer and customer.active and customer.subjects == subjects:
                    await desk.note_screening(customer, found, sieve.listed, sieve.screening)
                    customer.box.store(tx)
        platform.health.beat(LOOP)
