"""Lets concurrent callers share one round trip or one commit."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from kyc_shared.db import is_outage


class Batcher[Item, Result]:
    """Runs `work` on whatever is waiting, and never waits to fill a batch.

    A batch that fails is run again item by item, so that a fault reaches only its own caller.
    """

    def __init__(
        self, work: Callable[[list[Item]], Awaitable[Sequence[Result]]], limit: int = 100
    ) -> None:
        self._work, self._limit = work, limit
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._task: asyncio.Task[None] | None = None

    async def submit(self, item: Item) -> Result:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[: self._limit], self._waiting[self._limit :]
            await self._run(batch)

    async def _run(self, batch: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            results = await self._work([item for item, _ in batch])
        except Exception as error:
            for entry in batch:
                if len(batch) > 1 and not is_outage(error):
                    await self._run([entry])
                elif not entry[1].done():
                    entry[1].set_exception(error)
        else:
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():
                    future.set_result(result)
