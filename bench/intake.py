"""What intake costs, what a burst does to its memory, and how fast events go out."""

import asyncio
import json
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import uvloop
from aiohttp import web

from bench.onboarding import load, meter
from tests.support.stack import JPEG, PDF, Stack, application

BURSTS = {"2,560 uploads of 1 MB": (2560, 1), "107 uploads of 24 MB": (107, 24)}
EVENTS, OTHER_RECORDS = 5000, 200_000

ADD_RECORDS = """
INSERT INTO audit_chain
SELECT last + n, n, 'events', now(), 'app_' || n, 'bench', %s, '{}', sha256(n::text::bytea)
FROM generate_series(1, %s) n, (SELECT coalesce(max(position), 0) AS last FROM audit_chain) chain
"""


def submissions(stack: Stack) -> None:
    url, keys, pids = stack.info["intake_url"], load.client_keys(stack), stack.info["pids"]
    load.submit(url, keys, 200)
    for per_s in (100, None):
        with meter.cpu_ms_each({n: pids[n] for n in ("intake", "postgres")}, 1000) as spent:
            assert load.submit(url, keys, 1000, per_s) == {202: 1000}
        print(f"CPU ms a submission, at {per_s or 'as many as possible'} a second: {spent}")


async def burst(stack: Stack, count: int, size_mb: int) -> tuple[Counter[int], int]:
    """Send every upload at once. Returns the statuses, and intake's peak memory in MB."""
    key, port = stack.key("client"), urlsplit(stack.info["intake_url"]).port
    intake, padding = psutil.Process(stack.info["pids"]["intake"]), os.urandom(2**15).hex().encode()

    async def upload() -> int:
        parts = {"application": json.dumps(application()).encode(), "proof_of_address": PDF}
        start = b"".join(
            b'\r\n--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s'
            % (name.encode(), data)
            for name, data in (parts | {"selfie": JPEG, "identity_document": JPEG}).items()
        )
        pieces = [start, *[padding] * (16 * size_mb), b"\r\n--b--"]
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(
            f"POST /v1/applications HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {key}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\n"
            f"Content-Length: {sum(map(len, pieces))}\r\n\r\n".encode()
        )
        for piece in pieces:
            writer.write(piece)
            await writer.drain()
            await asyncio.sleep(0)
        status = int((await reader.readline()).split()[1])
        writer.close()
        return status

    uploads, peak = asyncio.gather(*(upload() for _ in range(count))), 0
    while not uploads.done():
        peak = max(peak, intake.memory_info().rss)
        await asyncio.sleep(0.01)
    return Counter(await uploads), peak // 2**20


async def events(stack: Stack) -> None:
    seen, client = set(), stack.http("intake", "client", tenant="events")

    async def receive(request: web.BaseRequest) -> web.Response:
        seen.add(request.headers["webhook-id"])
        return web.Response(status=204)

    server = await asyncio.get_running_loop().create_server(web.Server(receive), "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    client.post("/v1/webhooks", json={"url": url}).raise_for_status()
    stack.sql(ADD_RECORDS, "checks.requested", OTHER_RECORDS)
    pids = {name: stack.info["pids"][name] for name in ("webhooks", "postgres")}
    with meter.cpu_ms_each(pids, EVENTS) as spent:
        started = time.monotonic()
        stack.sql(ADD_RECORDS, "application.approved", EVENTS)
        while len(seen) < EVENTS:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        per_s = EVENTS / (time.monotonic() - started)
    print(f"Webhooks to one endpoint: {per_s:.0f} a second; CPU ms each: {spent}")
    times_ms = []
    for _ in range(21):
        started = time.monotonic()
        client.get("/v1/events").raise_for_status()
        times_ms.append(1000 * (time.monotonic() - started))
    print(f"A page of the feed behind {OTHER_RECORDS:,} records: {sorted(times_ms)[10]:.1f} ms")


def main() -> None:
    env, services = {"KYC_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1/32"}, ("intake", "webhooks")
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder), "--sandbox", services=services, env=env) as stack,
    ):
        submissions(stack)
        print(f"Memory at rest: {meter.memory_mb(stack.info['pids']['intake']):.0f} MB")
        for name, shape in BURSTS.items():
            statuses, peak_mb = uvloop.run(burst(stack, *shape))
            print(f"{name} at once: {dict(statuses)}, peak memory {peak_mb} MB")
        uvloop.run(events(stack))


if __name__ == "__main__":
    main()
