"""Which worker holds which of the book's fixed shards."""

import math

from kyc_shared.errors import Unavailable
from kyc_shared.ids import new_id
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

SHARDS = 32  # as in the table customer_screenings
BEAT_EVERY_S = 2
GONE_AFTER_S = 10

BEAT = """
WITH forgotten AS (DELETE FROM book_workers WHERE seen_at < now() - interval '1 day' AND id <> $1)
INSERT INTO book_workers (id, seen_at) VALUES ($1, now())
ON CONFLICT (id) DO UPDATE SET seen_at = now()
"""

ALIVE = f"SELECT id FROM book_workers WHERE seen_at > now() - interval '{GONE_AFTER_S} seconds'"

SURVEY = f"""
SELECT shard, holder, epoch, screened_through, coalesce(holder IN ({ALIVE}), false) AS held,
       (SELECT count(*) FROM ({ALIVE}) alive) AS workers
FROM book_shards ORDER BY shard
"""

# A shard in the middle of a commit is locked, and so stays with its holder for now.
CLAIM = """
UPDATE book_shards SET holder = $1, epoch = epoch + 1
WHERE shard = (SELECT shard FROM book_shards WHERE (shard, epoch) = ($2, $3) FOR UPDATE SKIP LOCKED)
RETURNING epoch
"""

STILL_HELD = """
SELECT count(*) FROM (
    SELECT FROM book_shards JOIN unnest($1::smallint[], $2::bigint[]) t(shard, epoch)
    USING (shard, epoch) FOR SHARE OF book_shards) held
"""


class Overtaken(Unavailable):
    """The work was for a shard or a run that has since passed to another. It is done again."""


class Shards:
    """One worker's share. Its size follows the number of workers that are alive."""

    def __init__(self, platform: Platform) -> None:
        self._pool, self._id = platform.pool, new_id("worker")
        self._epochs: dict[int, int] = {}
        self.marks: dict[int, int] = {}  # by shard held: the list change that it has passed

    async def beat(self) -> None:
        await self._pool.execute(BEAT, self._id)

    async def rebalance(self) -> int | None:
        """Give up what is lost or beyond a fair share, and claim one more shard if one is due."""
        rows = await self._pool.fetch(SURVEY)
        share = math.ceil(SHARDS / max(1, rows[0]["workers"]))
        ours = [row for row in rows if self._epochs.get(row["shard"]) == row["epoch"]][:share]
        self._epochs = {row["shard"]: row["epoch"] for row in ours}
        self.marks = {row["shard"]: row["screened_through"] for row in ours}
        if sum(row["holder"] == self._id for row in rows) > len(ours):
            await self._let_go()
        free = next((row for row in rows if not row["held"] and row not in ours), None)
        if free is None or len(ours) >= share:
            return None
        shard: int = free["shard"]
        if epoch := await self._pool.fetchval(CLAIM, self._id, shard, free["epoch"]):
            self._epochs[shard], self.marks[shard] = epoch, free["screened_through"]
            return shard
        return None

    def give_up(self, shard: int) -> None:
        del self._epochs[shard], self.marks[shard]

    async def confirm(self, tx: Transaction) -> None:
        """Nobody can take these shards until this transaction ends."""
        held = await tx.db.fetchval(STILL_HELD, list(self._epochs), list(self._epochs.values()))
        if held != len(self._epochs):
            raise Overtaken

    async def leave(self) -> None:
        await self._pool.execute("DELETE FROM book_workers WHERE id = $1", self._id)

    async def _let_go(self) -> None:
        await self._pool.execute(
            "UPDATE book_shards SET holder = NULL, epoch = epoch + 1 "
            "WHERE holder = $1 AND shard <> ALL($2)",
            *(self._id, list(self._epochs)),
        )
