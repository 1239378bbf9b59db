"""Screens customers against every list: the new and changed first, then those due in a run."""

import time
from collections import defaultdict

import structlog
from asyncpg import Record

from kyc_monitoring import metrics
from kyc_monitoring.cases import cases_of
from kyc_monitoring.rescreening import planning, screening
from kyc_monitoring.rescreening.index import BookIndex
from kyc_monitoring.rescreening.screeners import WholeLists
from kyc_monitoring.rescreening.screening import BATCH, ROWS, Screened
from kyc_monitoring.rescreening.shards import Overtaken, Shards
from kyc_shared.lists import ListsUnusable
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

SET_ASIDE_S = 30

log = structlog.get_logger()

WAITING = f"{ROWS} WHERE run = 0 AND shard = ANY($1) AND tenant <> ALL($2) LIMIT {BATCH}"

IN_A_RUN = f"""
SELECT s.* FROM rescreen_runs r, unnest($1::smallint[]) n, LATERAL (
    {ROWS} WHERE shard = n AND tenant = r.tenant AND run BETWEEN 1 AND r.number - 1
    ORDER BY run LIMIT {BATCH}) s
WHERE r.latest AND r.status = 'screening' AND r.tenant <> ALL($2) LIMIT {BATCH}
"""

KNOWN = "SELECT customer_id, id, status, record FROM customer_hits WHERE customer_id = ANY($1)"

# A customer who changed while they were being screened keeps waiting.
MARK = """
UPDATE customer_screenings s
SET run = $1, screened_through = t.seq, screened_at = now(), held = t.held
FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bool[]) AS t(id, subjects, seq, held)
WHERE s.id = ANY($2) AND s.id = t.id AND s.subjects = t.subjects AND (s.run = 0) = $6
"""

FORGET = "DELETE FROM customer_screenings WHERE id = ANY($1) AND subjects IS NULL RETURNING id"


class FullScreening:
    def __init__(self, platform: Platform, shards: Shards, index: BookIndex) -> None:
        self._platform, self._shards, self._index = platform, shards, index
        self._lists = WholeLists(platform)
        self._set_aside: dict[str, float] = {}  # until when, by tenant

    async def screen_some(self) -> bool:
        """Whether more is due at once. A few new customers are left to gather, which is cheaper."""
        aside = [tenant for tenant, until in self._set_aside.items() if until > time.monotonic()]
        pool, shards = self._platform.pool, list(self._shards.marks)
        waiting = await pool.fetch(WAITING, shards, aside)
        await self._screen_by_tenant(waiting, waiting=True)
        if len(waiting) == BATCH:
            return True
        in_a_run = await pool.fetch(IN_A_RUN, shards, aside)
        await self._screen_by_tenant(in_a_run, waiting=False)
        return bool(in_a_run)

    async def _screen_by_tenant(self, rows: list[Record], *, waiting: bool) -> None:
        by_tenant = defaultdict(list)
        for row in rows:
            by_tenant[row["tenant"]].append(row)
        for tenant, own in by_tenant.items():
            try:
                await self._screen(tenant, own, waiting=waiting)
            except ListsUnusable as fault:
                # One tenant's damaged list must not hold up the others.
                log.error("rescreening_set_aside", tenant=tenant, cause=fault.reason_code)
                self._set_aside[tenant] = time.monotonic() + SET_ASIDE_S

    async def _screen(self, tenant: str, rows: list[Record], *, waiting: bool) -> None:
        """A waiting customer's new hits open a case now; a run's are held until it has counted."""
        platform = self._platform
        run, policy = await planning.current_run(platform, tenant)
        sieve = await self._lists.sieve(tenant, policy.sanctions.threshold)
        subjects = await screening.read(platform, rows)
        for row, parties in zip(rows, subjects, strict=True):
            if row["screened_through"] is None:
                self._index.put(row["shard"], tenant, row["id"], parties)
        screened = await screening.screen(platform, rows, subjects, sieve)
        new, known = await self._sort_out(screened)
        held = set() if waiting else new
        news = (new | known) - held
        await screening.record(platform, self._shards, [s for s in screened if s.id in news], sieve)

        seqs = dict.fromkeys((each.id for each in screened), sieve.screening.list_seq)
        ids = [row["id"] for row in rows]
        marks = (
            [row["subjects"] for row in rows],
            [seqs.get(id_) for id_ in ids],
            [id_ in held for id_ in ids],
        )
        async with platform.transaction() as tx:
            await self._confirm(tx, run)
            await _forget(tx, [row["id"] for row in rows if not row["subjects"]])
            await tx.db.execute(MARK, run, ids, *marks, waiting)
        metrics.CUSTOMERS_SCREENED.labels("full").inc(len(screened))

    async def _sort_out(self, screened: list[Screened]) -> tuple[set[str], set[str]]:
        """The customers with a new hit, and those with an old one whose standing may change."""
        rows = await self._platform.pool.fetch(KNOWN, [each.id for each in screened])
        seen = {row["id"] for row in rows if row["status"] != "lapsed"}
        new = {each.id for each in screened if any(hit.id not in seen for hit in each.hits)}
        standing = ("open", "confirmed")
        return new, {row[0] for row in rows if row["status"] in standing or not row["record"]}

    async def _confirm(self, tx: Transaction, run: int) -> None:
        """A newer run may already have counted, and would never see these customers."""
        await self._shards.confirm(tx)
        query = "SELECT latest FROM rescreen_runs WHERE number = $1 FOR SHARE"
        if not await tx.db.fetchval(query, run):
            raise Overtaken


async def _forget(tx: Transaction, ids: list[str]) -> None:
    """Offboarded and erased customers, whom the index has dropped, need no renewal."""
    if ids:
        async with cases_of(tx, ids) as cases:
            for (id_,) in await tx.db.fetch(FORGET, ids):
                await cases.settle(id_, "renewal", "expired")
