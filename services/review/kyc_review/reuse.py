"""Keeps figures that are costly to count from slowing pages, however many people watch them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass

QUICK_S = 0.03


@dataclass(frozen=True)
class _Known[Value]:
    value: Value
    at: float
    cost_s: float


class Reuse[Value]:
    """What is quick to count is always fresh. The rest is reused for `factor` times as long as it
    took, and is then counted again behind the page."""

    def __init__(self, count: Callable[..., Awaitable[Value]], factor: int) -> None:
        self._count, self._factor = count, factor
        self._known: dict[Hashable, _Known[Value]] = {}
        self._counting: dict[Hashable, asyncio.Task[Value]] = {}

    async def get(self, *key: Hashable) -> Value:
        known = self._known.get(key)
        if known and known.cost_s > QUICK_S:
            lives = (time.monotonic() - known.at) / (self._factor * known.cost_s)
            if lives > 1:
                self._renew(key)
            if lives < 5:  # past that the value is too old to show
                return known.value
        return await asyncio.shield(self._renew(key))

    async def keep_ready(self, *key: Hashable) -> None:
        """Count before anyone asks, and again before the value is too old to show."""
        known = self._known.get(key)
        if not known or time.monotonic() - known.at > 3 * self._factor * max(known.cost_s, QUICK_S):
            await asyncio.shield(self._renew(key))

    def _renew(self, key: tuple[Hashable, ...]) -> asyncio.Task[Value]:
        async def timed() -> Value:
            started = time.monotonic()
            value = await self._count(*key)
            self._known[key] = _Known(value, time.monotonic(), time.monotonic() - started)
            return value

        if key not in self._counting or self._counting[key].done():
            self._counting[key] = asyncio.create_task(timed())
        return self._counting[key]
