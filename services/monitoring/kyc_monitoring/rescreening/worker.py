"""One worker's loop. It alone screens its shards' customers, and does one thing at a time.

So a customer is in the index before they are marked as screened in full, and every later change
reaches them through it. Any step can be repeated after a crash.
"""

import asyncio
import gc

import structlog

from kyc_monitoring import metrics
from kyc_monitoring.rescreening import screening
from kyc_monitoring.rescreening.for_change import ChangeScreening
from kyc_monitoring.rescreening.in_full import FullScreening
from kyc_monitoring.rescreening.index import BookIndex
from kyc_monitoring.rescreening.screening import BATCH, LOOP, ROWS
from kyc_monitoring.rescreening.shards import BEAT_EVERY_S, Shards
from kyc_shared.loops import pause, repeat, through_outages
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

IDLE_S = 0.5

log = structlog.get_logger()


class Worker:
    def __init__(self, platform: Platform) -> None:
        self._platform, self._shards, self._index = platform, Shards(platform), BookIndex()
        self._for_change = ChangeScreening(platform, self._shards, self._index)
        self._in_full = FullScreening(platform, self._shards, self._index)
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        platform = self._platform
        platform.health.expect(LOOP)
        await through_outages(self._shards.beat)
        beating = asyncio.create_task(repeat(self._shards.beat, BEAT_EVERY_S))
        try:
            while not platform.stopping.is_set():
                self._woken.clear()
                try:
                    if await self._turn():
                        continue
                except Exception as error:
                    log.warning("rescreening_failed", **describe(error))
                await pause(self._woken, IDLE_S)
        finally:
            beating.cancel()
        await through_outages(self._shards.leave)

    async def _turn(self) -> bool:
        """Do a bounded amount of work, list changes first. Returns whether more is due."""
        claimed = await self._shards.rebalance()
        for lost in self._index.shards() - (self._shards.marks.keys() - {claimed}):
            self._index.drop(lost)
        if claimed is not None:
            await self._load(claimed)
        self._platform.health.beat(LOOP, ready=claimed is None)
        metrics.SHARDS_HELD.set(len(self._shards.marks))
        metrics.CUSTOMERS_INDEXED.set(len(self._index))
        if claimed is not None or not self._shards.marks:
            return claimed is not None
        return await self._for_change.pass_next() or await self._in_full.screen_some()

    async def _load(self, shard: int) -> None:
        query = f"{ROWS} WHERE shard = $1 AND screened_through IS NOT NULL ORDER BY id"
        try:
            rows = await self._platform.pool.fetch(query, shard)
            for start in range(0, len(rows), BATCH):
                batch = rows[start : start + BATCH]
                subjects = await screening.read(self._platform, batch)
                for row, parties in zip(batch, subjects, strict=True):
                    self._index.put(shard, row["tenant"], row["id"], parties)
        except BaseException:
            self._shards.give_up(shard)  # half an index would miss hits
            raise
        gc.freeze()  # or each full collection would walk the whole index
