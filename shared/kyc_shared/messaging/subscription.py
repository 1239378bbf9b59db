"""Reads a consumer group's topics, and hands on only the events whose signatures hold."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from kyc_shared import metrics, operations
from kyc_shared.events import Event, Payload, topics
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.loops import through_outages
from kyc_shared.messaging import kafka
from kyc_shared.messaging.signing import Rejected, load_senders
from kyc_shared.platform import Platform

MAX_BATCH = 200
POLL_MS = 500
# Offsets only save rereading, because the inbox decides what is new; so they can trail a little.
COMMIT_EVERY_S = 1.0
FIND_TOPICS_EVERY_S = 1.0
SILENT_AFTER_S = 15

log = structlog.get_logger()


class _Membership(ConsumerRebalanceListener):  # type: ignore[misc]
    """Whether the group has admitted us, even if it had no partition left to give."""

    joined = False

    def on_partitions_revoked(self, revoked: object) -> None:
        self.joined = False

    def on_partitions_assigned(self, assigned: object) -> None:
        self.joined = True


class Subscription:
    def __init__(
        self, platform: Platform, name: str, sources: Sequence[str], types: Sequence[type[Payload]]
    ) -> None:
        self._platform, self._name = platform, name
        self._sources, self._types = sources, tuple(types)

    async def run(
        self,
        take: Callable[[list[Event[Any]]], Awaitable[None]],
        room: Callable[[], Awaitable[int]] | None = None,
    ) -> None:
        """Pass batches to `take` until the service stops. `room` waits until more are wanted."""
        self._platform.health.expect(self._name)
        while not self._platform.stopping.is_set():
            consumer = kafka.new_consumer(self._platform.settings, self._name)
            try:
                await consumer.start()
                if set(self._sources) <= await consumer.topics():
                    await self._poll(consumer, take, room)
            except (KafkaError, OSError) as error:
                log.warning("kafka_away", consumer=self._name, error=type(error).__name__)
            finally:
                with suppress(KafkaError, OSError):
                    await asyncio.wait_for(consumer.stop(), 5)
            self._platform.health.beat(self._name, ready=False)
            await self._platform.pause(FIND_TOPICS_EVERY_S)

    async def _poll(
        self,
        consumer: AIOKafkaConsumer,
        take: Callable[[list[Event[Any]]], Awaitable[None]],
        room: Callable[[], Awaitable[int]] | None,
    ) -> None:
        membership = _Membership()
        consumer.subscribe(self._sources, listener=membership)
        positions: dict[TopicPartition, int] = {}
        offsets: dict[TopicPartition, int] = {}  # the positions that are not yet committed
        committed_at = time.monotonic()
        while not self._platform.stopping.is_set():
            wanted = await room() if room else MAX_BATCH
            batches = await consumer.getmany(timeout_ms=POLL_MS, max_records=wanted)
            records = [record for batch in batches.values() for record in batch]
            if records and (events := await through_outages(self._open, records)):
                await take(events)
            reached = {partition: batch[-1].offset + 1 for partition, batch in batches.items()}
            offsets |= reached
            positions |= reached
            self._platform.health.beat(self._name, ready=membership.joined and _in_touch(consumer))
            if time.monotonic() - committed_at > COMMIT_EVERY_S:
                await _commit(consumer, offsets)
                committed_at = time.monotonic()
                metrics.CONSUMER_LAG.labels(self._name).set(_lag(consumer, positions))
        await _commit(consumer, offsets)

    async def _open(self, records: list[ConsumerRecord]) -> list[Event[Any]]:
        signer = self._platform.signer
        foreign = any(r.topic in topics.INBOUND and not signer.is_ours(r.headers) for r in records)
        senders = await load_senders(self._platform.pool) if foreign else {}
        events, rejected = [], Counter[tuple[str, str]]()
        for record in records:
            try:
                event = signer.open(record.topic, record.value or b"", record.headers, senders)
            except Rejected as cause:
                rejected[record.topic, str(cause)] += 1
            else:
                if event and isinstance(event.data, self._types):
                    events.append(event)
        if rejected:
            await self._report(rejected)
        return events

    async def _report(self, rejected: Counter[tuple[str, str]]) -> None:
        """Count rejections by cause. Their bodies are not ours, so they are never stored."""
        async with self._platform.transaction() as tx:
            for (topic, cause), count in rejected.items():
                log.warning("events_rejected", topic=topic, cause=cause, count=count)
                operations.open_item(
                    tx, ALL_TENANTS, "rejected_event", topic, {"cause": cause}, key=cause
                )


async def _commit(consumer: AIOKafkaConsumer, offsets: dict[TopicPartition, int]) -> None:
    assigned = consumer.assignment()
    ours = {partition: offset for partition, offset in offsets.items() if partition in assigned}
    try:
        if ours:
            await asyncio.wait_for(consumer.commit(ours), 5)
    except (KafkaError, TimeoutError) as error:
        # A rebalance in mid-batch: keep the offsets, in case the partitions come back to us.
        log.info("offsets_not_committed", error=type(error).__name__)
    else:
        offsets.clear()


def _in_touch(consumer: AIOKafkaConsumer) -> bool:
    """Whether a broker has answered a fetch lately. With none there, polling is merely silent."""
    answers = [consumer.last_poll_timestamp(each) for each in consumer.assignment()]
    latest_ms = max(filter(None, answers), default=None)
    return latest_ms is None or time.time() - latest_ms / 1000 < SILENT_AFTER_S


def _lag(consumer: AIOKafkaConsumer, positions: dict[TopicPartition, int]) -> int:
    assigned = consumer.assignment() & positions.keys()
    return sum(max(0, (consumer.highwater(each) or 0) - positions[each]) for each in assigned)
