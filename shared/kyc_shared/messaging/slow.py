"""Slow work (OCR, vendors, models): run outside any transaction, under a lease.

Offsets are committed once the lease is taken. If the worker then dies, the lease lapses and the
sweep publishes the event again, because it never reached the inbox. So slow work consumes only
our own events, and only as one of the consumers that their type names.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import structlog

from kyc_shared import operations, tracing
from kyc_shared.errors import KycError
from kyc_shared.events import Event, Payload
from kyc_shared.ids import new_id
from kyc_shared.loops import repeat, through_outages
from kyc_shared.messaging.batcher import Batcher
from kyc_shared.messaging.consumer import apply
from kyc_shared.messaging.subscription import Subscription
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

# What the work leaves to be written. It runs in the batch's transaction, and may run twice.
Commit = Callable[[Transaction], Awaitable[None]]
Work = Callable[[Event[Any]], Awaitable[Commit]]
GiveUp = Callable[[Event[Any], Exception], Commit]

LEASE_S = 12
MAX_STARTS = 6

log = structlog.get_logger()

TAKE_LEASES = """
INSERT INTO leases AS l (event_id, tenant, consumer, holder, expires_at)
SELECT id, tenant, $3, $4, now() + make_interval(secs => $5)
FROM unnest($1::text[], $2::text[]) AS t(id, tenant)
WHERE NOT EXISTS (SELECT FROM inbox WHERE event_id = id AND consumer = $3)
ORDER BY id
ON CONFLICT (event_id, consumer) DO UPDATE
SET holder = excluded.holder, expires_at = excluded.expires_at, starts = l.starts + 1
WHERE l.expires_at < now()
RETURNING event_id, starts
"""

RENEW_LEASES = """
UPDATE leases SET expires_at = now() + make_interval(secs => $3)
WHERE (event_id, consumer) IN (
    SELECT event_id, consumer FROM leases
    WHERE event_id = ANY($1) AND holder = $2 FOR UPDATE SKIP LOCKED)
"""

DROP_LEASES = """
DELETE FROM leases USING unnest($1::text[], $2::text[]) AS t(id, name)
WHERE event_id = id AND consumer = name
"""


class KeptCrashing(KycError):
    """Every worker that started this event died before it finished."""


class SlowConsumer:
    """Runs `work` on each event, at most `concurrency` at once.

    `give_up` says what to write when the work raises or keeps killing its worker. Without it the
    event becomes a dead letter.
    """

    def __init__(
        self,
        platform: Platform,
        name: str,
        work: Work,
        *,
        concurrency: int,
        give_up: GiveUp | None = None,
    ) -> None:
        self._platform, self._name, self._work = platform, name, work
        self._concurrency, self._give_up = concurrency, give_up or self._bury
        self._holder = new_id("worker")
        self._running: dict[str, asyncio.Task[None]] = {}
        self._freed = asyncio.Event()
        self._committer = Batcher(self._commit, limit=concurrency)

    async def run(self, sources: Sequence[str], types: Sequence[type[Payload]]) -> None:
        renewer = asyncio.create_task(repeat(self._renew, LEASE_S / 4))
        try:
            subscription = Subscription(self._platform, self._name, sources, types)
            await subscription.run(self._take, self._room)
            await asyncio.gather(*self._running.values())
        finally:
            for task in (renewer, *self._running.values()):
                task.cancel()

    async def _room(self) -> int:
        while len(self._running) >= self._concurrency:
            self._freed.clear()
            await self._freed.wait()
        return self._concurrency - len(self._running)

    async def _take(self, events: list[Event[Any]]) -> None:
        unique = {event.id: event for event in events if event.id not in self._running}
        tenants = [event.tenant for event in unique.values()]
        arguments = (list(unique), tenants, self._name, self._holder, LEASE_S)
        leases = await through_outages(lambda: self._platform.pool.fetch(TAKE_LEASES, *arguments))
        for event_id, starts in leases:
            self._running[event_id] = asyncio.create_task(self._finish(unique[event_id], starts))

    async def _finish(self, event: Event[Any], starts: int) -> None:
        try:
            try:
                if starts > MAX_STARTS:
                    raise KeptCrashing
                with tracing.span(f"work on {event.data.type}", event.subject, event.traceparent):
                    commit = await through_outages(self._work, event)
            except Exception as error:
                log.error("work_failed", consumer=self._name, event_id=event.id, **describe(error))
                commit = self._give_up(event, error)
            await self._committer.submit((event, commit))
        finally:
            del self._running[event.id]
            self._freed.set()

    async def _commit(self, finished: list[tuple[Event[Any], Commit]]) -> list[None]:
        commits = {event.id: commit for event, commit in finished}

        async def handle(tx: Transaction, events: list[Event[Any]]) -> None:
            for event in events:
                await commits[event.id](tx)
                tx.write(DROP_LEASES, event.id, self._name)

        await apply(self._platform, self._name, [event for event, _ in finished], handle)
        return [None] * len(finished)

    async def _renew(self) -> None:
        if self._running:
            running = list(self._running)
            await self._platform.pool.execute(RENEW_LEASES, running, self._holder, LEASE_S)
            self._platform.health.beat(self._name, ready=None)

    def _bury(self, event: Event[Any], error: Exception) -> Commit:
        async def commit(tx: Transaction) -> None:
            operations.add_dead_letter(tx, self._name, event, describe(error))

        return commit
