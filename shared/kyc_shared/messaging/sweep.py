"""Keeps the outbox's promise: every event reaches each of its consumers, whatever Kafka loses.

Any number of sweeps may run at once; the worst that two can do is to send an event twice.
"""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from kyc_shared.loops import repeat
from kyc_shared.messaging import kafka
from kyc_shared.messaging.publisher import Outgoing
from kyc_shared.platform import Platform

SEND_EVERY_S = 0.5
TIDY_EVERY_S = 2.0
PAGE = 2000

# The first two seconds belong to the process that wrote the row.
FIND_UNSENT = """
SELECT id, topic, subject, body FROM outbox
WHERE sent_at IS NULL AND due_at < now() - interval '2 seconds'
ORDER BY due_at LIMIT $1
"""

DELETE_DELIVERED = """
DELETE FROM outbox WHERE id IN (
    SELECT id FROM outbox o
    WHERE sent_at IS NOT NULL AND cardinality(consumers) = (
        SELECT count(*) FROM inbox WHERE event_id = o.id AND consumer = ANY(o.consumers))
    FOR UPDATE SKIP LOCKED)
"""

FIND_AWAITED = """
SELECT DISTINCT unnest(consumers) AS consumer, topic FROM outbox
WHERE sent_at < now() - interval '4 seconds'
"""

RESEND_UNSEEN = """
UPDATE outbox SET sent_at = NULL WHERE id IN (
    SELECT id FROM outbox o
    WHERE topic = $2 AND $1 = ANY(consumers) AND sent_at < $3
      AND NOT EXISTS (SELECT FROM inbox WHERE event_id = o.id AND consumer = $1)
      AND NOT EXISTS (
          SELECT FROM leases WHERE event_id = o.id AND consumer = $1 AND expires_at > now())
    FOR UPDATE SKIP LOCKED)
"""

# Long past Kafka's own retention, so that no redelivery can find its inbox row gone.
FORGET_OLD = """
WITH lapsed AS (DELETE FROM leases WHERE expires_at < now() - interval '1 day')
DELETE FROM inbox WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM inbox WHERE handled_at < now() - make_interval(days => $1) LIMIT $2))
"""


@dataclass(frozen=True)
class Mark:
    """Where a topic's partitions ended at one moment."""

    at: datetime
    ends: dict[TopicPartition, int]


class Sweep:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._marks: dict[tuple[str, str], Mark] = {}

    async def run(self) -> None:
        stopping = self._platform.stopping
        await asyncio.gather(
            self._platform.keep_doing("sweep", self._send_unsent, SEND_EVERY_S),
            repeat(self._watch_kafka, 1, stopping),
            repeat(self._forget_old, 60, stopping),
        )

    async def _send_unsent(self) -> None:
        publisher = self._platform.publisher
        while rows := await self._platform.pool.fetch(FIND_UNSENT, PAGE):
            if not await publisher.send([Outgoing(*row) for row in rows]):
                return
            await publisher.mark_sent()
            if len(rows) < PAGE:
                return

    async def _forget_old(self) -> None:
        days = 2 * self._platform.settings.event_retention_days
        while await self._platform.pool.execute(FORGET_OLD, days, PAGE) == f"DELETE {PAGE}":
            pass

    async def _watch_kafka(self) -> None:
        """Hold one admin connection; any fault ends it, and the next call makes a new one."""
        settings, pool = self._platform.settings, self._platform.pool
        self._marks.clear()
        async with kafka.admin(settings) as admin, kafka.new_consumer(settings, None) as reader:
            while not self._platform.stopping.is_set():
                await pool.execute(DELETE_DELIVERED)
                awaited = [(row[0], row[1]) for row in await pool.fetch(FIND_AWAITED)]
                self._marks = {key: self._marks[key] for key in awaited if key in self._marks}
                async with asyncio.timeout(20):
                    await kafka.create_topics(admin, settings)
                    for consumer, topic in awaited:
                        await self._resend_unseen(admin, reader, consumer, topic)
                await self._platform.pause(TIDY_EVERY_S)

    async def _resend_unseen(
        self, admin: AIOKafkaAdminClient, reader: AIOKafkaConsumer, consumer: str, topic: str
    ) -> None:
        """Resend what was sent before a mark that the consumer has passed, yet was not handled.

        A backlog keeps the consumer short of the mark, so it causes no duplicates.
        """
        pool = self._platform.pool
        now = await pool.fetchval("SELECT now()")
        (described,) = await admin.describe_topics([topic])
        partitions = [TopicPartition(topic, each["partition"]) for each in described["partitions"]]
        ends = await reader.end_offsets(partitions)
        mark = self._marks.setdefault((consumer, topic), Mark(now, ends))
        starts = await reader.beginning_offsets(partitions)
        committed = await admin.list_consumer_group_offsets(kafka.group_id(consumer))
        # A partition that Kafka emptied or lost has nothing left to read up to the mark.
        if all(
            max(committed[each].offset if each in committed else 0, starts[each])
            >= min(mark.ends.get(each, 0), ends[each])
            for each in partitions
        ):
            await pool.execute(RESEND_UNSEEN, consumer, topic, mark.at)
            del self._marks[consumer, topic]
