"""A transaction that takes one round trip, for the path that every application follows."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import CONNECTION_WAIT_S, Platform

_PARAMETER = re.compile(r"\$(\d+)")


@cache
def _joined(statements: tuple[str, ...]) -> str:
    """The statements as the parts of one, with their parameters numbered in turn."""
    parts, used = [], 0
    for index, statement in enumerate(statements):
        pieces = _PARAMETER.split(statement)
        numbers = [used + int(number) for number in pieces[1::2]]
        pieces[1::2] = [f"${number}" for number in numbers]
        parts.append(f"part{index} AS ({''.join(pieces)})")
        used = max(numbers)
    return f"WITH {', '.join(parts)} SELECT"


class _OneStatement(Transaction):
    async def flush(self) -> None:
        buffered, self._rows = self._rows, {}
        columns = [
            list(column)
            for rows in buffered.values()
            for column in zip(*rows.values(), strict=True)
        ]
        await self.db.execute(_joined(tuple(buffered)), *columns)


@asynccontextmanager
async def one_statement(platform: Platform) -> AsyncIterator[Transaction]:
    """Like `Platform.transaction`, for a block that only buffers writes, each to its own table.

    A single statement is atomic by itself, so it needs no BEGIN and no COMMIT.
    """
    async with platform.pool.acquire(timeout=CONNECTION_WAIT_S) as connection:
        tx = _OneStatement(connection, platform.service, platform.settings.environment)
        yield tx
        await tx.flush()
        platform.publisher.offer(tx.outgoing)
