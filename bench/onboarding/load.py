"""A load generator that is cheap enough to share two cores with what it measures."""

import asyncio
import json
import os
import time
from collections import Counter
from collections.abc import Callable
from urllib.parse import urlsplit

import uvloop

from tests.support.stack import DOCUMENTS, Stack, application, eventually

DOCUMENT_BYTES = 50_000
_FILES = b"".join(
    f'--b\r\nContent-Disposition: form-data; name="{part}"; filename="f"\r\n\r\n'.encode()
    + start
    + os.urandom(DOCUMENT_BYTES // 2).hex().encode()
    + b"\r\n"
    for part, start in DOCUMENTS.items()
)


def _request(key: str) -> bytes:
    declared = json.dumps(application())
    field = f'--b\r\nContent-Disposition: form-data; name="application"\r\n\r\n{declared}\r\n'
    body = field.encode() + _FILES + b"--b--\r\n"
    head = (
        f"POST /v1/applications HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def submit(
    url: str,
    keys: list[str],
    count: int,
    per_s: float | None = None,
    connections: int = 32,
    on_sent: Callable[[], None] = lambda: None,
) -> Counter[int]:
    """Submit applications, at a rate or as fast as the connections can. Counts the statuses."""
    statuses, numbers, started = Counter[int](), iter(range(count)), time.monotonic()

    async def connection() -> None:
        writer = None
        for number in numbers:
            if per_s:
                await asyncio.sleep(started + number / per_s - time.monotonic())
            if writer is None:
                reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
            writer.write(_request(keys[number % len(keys)]))
            on_sent()
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            statuses[int(head.split()[1])] += 1
            if b"connection: close" in head:
                writer.close()
                writer = None
        if writer:
            writer.close()

    async def run() -> None:
        await asyncio.gather(*(connection() for _ in range(connections)))

    uvloop.run(run())
    return statuses


def client_keys(stack: Stack) -> list[str]:
    """Enough keys that no per-key rate limit is what gets measured."""
    return [stack.key("client", f"client-{n}") for n in range(10)]


def accounts_opened(stack: Stack) -> int:
    return stack.sql(
        "SELECT coalesce(last_value, 0) AS n FROM pg_sequences "
        "WHERE sequencename = 'sandbox_accounts_number_seq'"
    )[0]["n"]


def onboard(stack: Stack, url: str, count: int, per_s: float | None = None) -> float:
    """Submit applications and wait for all their accounts. Returns the seconds that it took."""
    keys, before, started = client_keys(stack), accounts_opened(stack), time.monotonic()
    statuses = submit(url, keys, count, per_s)
    assert statuses == {202: count}, statuses
    await_accounts(stack, before + count)
    return time.monotonic() - started


def await_accounts(stack: Stack, total: int) -> None:
    eventually(lambda: accounts_opened(stack) >= total, 900, 0.5)
    eventually(lambda: not stack.sql(_UNANSWERED), 900, 0.2)


_UNANSWERED = "SELECT FROM account_openings WHERE reply_due_at IS NOT NULL LIMIT 1"
