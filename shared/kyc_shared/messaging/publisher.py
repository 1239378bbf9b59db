"""Sends committed outbox rows to Kafka. It may drop any of them: the sweep sends them again."""

import asyncio
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import structlog
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from kyc_shared.db import Pool, is_outage
from kyc_shared.messaging import kafka
from kyc_shared.messaging.signing import Signer
from kyc_shared.settings import Settings

MAX_WAITING = 10_000
SEND_TIMEOUT_S = 10
MARK_EVERY_S = 0.5

log = structlog.get_logger()

# Rows that the sweep holds are skipped, not waited for; at worst they are sent twice.
MARK_SENT = """
UPDATE outbox SET sent_at = now()
WHERE id IN (SELECT id FROM outbox WHERE id = ANY($1) FOR UPDATE SKIP LOCKED)
"""


class Outgoing(NamedTuple):
    id: str
    topic: str
    subject: str
    body: bytes


class Publisher:
    def __init__(self, settings: Settings, signer: Signer, pool: Pool) -> None:
        self._settings, self._signer, self._pool = settings, signer, pool
        self._waiting: deque[Outgoing] = deque(maxlen=MAX_WAITING)
        self._wake = asyncio.Event()
        self._sent: list[str] = []
        self._producer: AIOKafkaProducer | None = None
        self._connecting = asyncio.Lock()

    def offer(self, rows: Iterable[Outgoing]) -> None:
        """Queue rows without waiting, so that a caller never depends on Kafka being up."""
        self._waiting.extend(rows)
        if self._waiting:
            self._wake.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._mark_forever())
            while True:
                await self._wake.wait()
                self._wake.clear()
                rows = list(self._waiting)
                self._waiting.clear()
                if not await self.send(rows):
                    await asyncio.sleep(1)

    async def send(self, rows: list[Outgoing]) -> bool:
        """Whether the broker acknowledged every row."""
        try:
            async with asyncio.timeout(SEND_TIMEOUT_S):
                producer = await self._connected()
                acknowledgements = [
                    await producer.send(
                        row.topic,
                        row.body,
                        key=row.subject.encode(),
                        headers=self._signer.headers(row.topic, row.body),
                    )
                    for row in rows
                ]
                await asyncio.gather(*acknowledgements)
        except (KafkaError, OSError) as error:
            log.warning("publish_failed", events=len(rows), error=type(error).__name__)
            await self.close()
            return False
        self._sent.extend(row.id for row in rows)
        return True

    async def mark_sent(self) -> None:
        sent, self._sent = self._sent, []
        if sent:
            await self._pool.execute(MARK_SENT, sent)

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            with suppress(KafkaError, OSError):
                await asyncio.wait_for(producer.stop(), 2)
            await producer.client.close()

    async def _connected(self) -> AIOKafkaProducer:
        async with self._connecting:
            if self._producer is None:
                self._producer = producer = kafka.new_producer(self._settings)
                await producer.start()
            return self._producer

    async def _mark_forever(self) -> None:
        while True:
            await asyncio.sleep(MARK_EVERY_S)
            try:
                await self.mark_sent()
            except Exception as error:
                if not is_outage(error):
                    raise
