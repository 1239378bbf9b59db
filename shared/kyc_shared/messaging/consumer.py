"""The loop that every consumer uses: a batch of events is one transaction."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from typing import Any

import structlog

from kyc_shared import metrics, operations, tracing
from kyc_shared.events import Event, Payload
from kyc_shared.loops import through_outages
from kyc_shared.messaging.subscription import Subscription
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

Handler = Callable[[Transaction, list[Event[Any]]], Awaitable[None]]

TRIES_ALONE = 3
RETRY_PAUSE_S = 0.1

log = structlog.get_logger()

ADD_TO_INBOX = """
INSERT INTO inbox (event_id, tenant, consumer)
SELECT *, $3 FROM unnest($1::text[], $2::text[])
ON CONFLICT DO NOTHING RETURNING event_id
"""


async def consume(
    platform: Platform,
    name: str,
    sources: Sequence[str],
    types: Sequence[type[Payload]],
    handle: Handler,
) -> None:
    """Apply each event of these types exactly once, until the service stops.

    `handle` gets only new events, with their subjects locked. It may be run again on the same
    events, so it must have no effect outside its transaction.
    """

    async def take(events: list[Event[Any]]) -> None:
        await apply(platform, name, events, handle)

    await Subscription(platform, name, sources, types).run(take)


async def apply(platform: Platform, name: str, events: list[Event[Any]], handle: Handler) -> None:
    """Return once every event is committed, or is a dead letter."""
    for _ in range(TRIES_ALONE if len(events) == 1 else 1):
        try:
            return await through_outages(_commit, platform, name, events, handle)
        except Exception as error:
            fault = describe(error)
            log.warning("batch_failed", consumer=name, events=len(events), **fault)
            await asyncio.sleep(RETRY_PAUSE_S)
    if len(events) > 1:
        for event in events:
            await apply(platform, name, [event], handle)
        return None

    async def bury(tx: Transaction, fresh: list[Event[Any]]) -> None:
        operations.add_dead_letter(tx, name, fresh[0], fault)

    return await through_outages(_commit, platform, name, events, bury)


async def _commit(platform: Platform, name: str, events: list[Event[Any]], handle: Handler) -> None:
    unique = {event.id: event for event in events}
    tenants = [event.tenant for event in unique.values()]
    with ExitStack() as spans:
        async with platform.transaction() as tx:
            await tx.lock(f"{name}/{event.subject}" for event in events)
            new = {row[0] for row in await tx.db.fetch(ADD_TO_INBOX, list(unique), tenants, name)}
            if fresh := [event for event in unique.values() if event.id in new]:
                for event in fresh:
                    span = tracing.span(
                        f"handle {event.data.type}", event.subject, event.traceparent
                    )
                    tx.traces[event.subject] = spans.enter_context(span)
                await handle(tx, fresh)
            handled_at = time.monotonic()
    metrics.CHECKPOINT_SECONDS.labels(name).observe(time.monotonic() - handled_at)
    metrics.EVENTS_HANDLED.labels(name).inc(len(fresh))
