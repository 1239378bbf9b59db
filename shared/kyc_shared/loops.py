"""Two ways to keep going: retrying through an outage, and repeating a chore."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog

from kyc_shared.db import is_outage
from kyc_shared.telemetry import describe

MAX_PAUSE_S = 2.0

log = structlog.get_logger()


async def through_outages[**Arguments, Result](
    call: Callable[Arguments, Awaitable[Result]], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call until the database or object store is back. Other faults are raised."""
    pause_s = 0.05
    while True:
        try:
            return await call(*args, **kwargs)
        except Exception as error:
            if not is_outage(error):
                raise
            log.warning("storage_away", **describe(error))
        await asyncio.sleep(pause_s)
        pause_s = min(2 * pause_s, MAX_PAUSE_S)


async def pause(stopping: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(stopping.wait(), seconds)


async def repeat(
    chore: Callable[[], Awaitable[object]], every_s: float, stopping: asyncio.Event | None = None
) -> None:
    """Run a chore until `stopping` is set. A fault is logged, and the next turn tries again."""
    stopping = stopping or asyncio.Event()
    while not stopping.is_set():
        try:
            await chore()
        except Exception as error:
            log.warning("chore_failed", **describe(error))
        await pause(stopping, every_s)
