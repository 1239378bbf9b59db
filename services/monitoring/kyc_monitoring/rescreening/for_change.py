"""Takes shards past the next list change, by matching only its entries against the index."""

import asyncio
from collections import defaultdict

from kyc_monitoring import hits, metrics
from kyc_monitoring.cases import NAME
from kyc_monitoring.rescreening import screening
from kyc_monitoring.rescreening.index import BookIndex
from kyc_monitoring.rescreening.screeners import sieve_of_change
from kyc_monitoring.rescreening.screening import BATCH, LOOP, ROWS
from kyc_monitoring.rescreening.shards import Shards
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.lists import ListVersion
from kyc_shared.monitoring.changes import Changes, read_changes
from kyc_shared.platform import Platform

ENTRIES_AT_ONCE = 200

NEXT = "SELECT * FROM list_changes WHERE seq > $1 ORDER BY seq LIMIT 1"

# Whoever was screened in full at or after a change, or is waiting to be, needs nothing of it.
BEHIND = f"{ROWS} WHERE id = ANY($1) AND shard = ANY($2) AND screened_through < $3 ORDER BY id"

PASS = """
WITH moved AS (UPDATE book_shards SET screened_through = $1 WHERE shard = ANY($2) RETURNING shard)
INSERT INTO shard_passes (seq, shard) SELECT $1, shard FROM moved
"""


class ChangeScreening:
    def __init__(self, platform: Platform, shards: Shards, index: BookIndex) -> None:
        self._platform, self._shards, self._index = platform, shards, index

    async def pass_next(self) -> bool:
        """Whether there was a change to pass. The marks move only after its cases are open."""
        marks = self._shards.marks
        change = await self._platform.pool.fetchrow(NEXT, min(marks.values()))
        if change is None:
            return False
        seq, tenant, name, version, previous, _ = change
        behind = [shard for shard, mark in marks.items() if mark < seq]
        # A list's arrival or withdrawal is left to a rescreen of the whole book.
        if previous and version:
            await self._screen(ListVersion(tenant, name, version), previous, seq, behind)
        async with self._platform.transaction() as tx:
            await self._shards.confirm(tx)
            await tx.db.execute(PASS, seq, behind)
            tx.audit(tenant, name, NAME, "list.screened", seq=seq, version=version, shards=behind)
        return True

    async def _screen(
        self, stored: ListVersion, previous: str, seq: int, shards: list[int]
    ) -> None:
        platform, tenants = self._platform, await self._tenants_using(stored)
        if not tenants:
            return
        changes = await read_changes(platform.objects, stored, previous)
        entries = [*changes.added, *changes.changed]
        hit_before = await self._hit_before(stored.name, changes)
        for tenant in tenants:
            threshold = (await platform.policies.in_force(tenant)).sanctions.threshold
            ids = hit_before[tenant]
            for start in range(0, len(entries), ENTRIES_AT_ONCE):
                some = entries[start : start + ENTRIES_AT_ONCE]
                ids |= await asyncio.to_thread(self._index.matching, tenant, some, threshold)
                platform.health.beat(LOOP)
            if not (rows := ids and await platform.pool.fetch(BEHIND, list(ids), shards, seq)):
                continue
            sieve = await asyncio.to_thread(sieve_of_change, stored, seq, changes, threshold)
            for start in range(0, len(rows), BATCH):
                batch = rows[start : start + BATCH]
                subjects = await screening.read(platform, batch)
                screened = await screening.screen(platform, batch, subjects, sieve)
                await screening.record(platform, self._shards, screened, sieve)
            metrics.CUSTOMERS_SCREENED.labels("change").inc(len(rows))

    async def _hit_before(self, list_name: str, changes: Changes) -> dict[str, set[str]]:
        """By tenant: the customers who have had a hit on an entry that this change touches."""
        touched, keyring = changes.delisted_ids() | changes.listed_ids(), self._platform.keyring
        found: dict[str, set[str]] = defaultdict(set)
        for tenant, owner in await self._platform.pool.fetch(
            "SELECT tenant, owner FROM vault_lookups WHERE hash = ANY($1)",
            [hits.entry_hash(keyring, list_name, id_) for id_ in touched],
        ):
            found[tenant].add(owner)
        return found

    async def _tenants_using(self, stored: ListVersion) -> list[str]:
        """A tenant's own list takes the place of a shared one with its name."""
        query = "SELECT tenant FROM lists_in_force WHERE list = $1"
        own = {row["tenant"] for row in await self._platform.pool.fetch(query, stored.name)}
        return [
            tenant
            for tenant in self._index.tenants()
            if stored.tenant == tenant or (stored.tenant == ALL_TENANTS and tenant not in own)
        ]
