"""Runs services in one process, beside their health and metrics endpoints."""

import asyncio
import gc
import signal
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Any

import structlog
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kyc_shared import http, tracing
from kyc_shared.platform import Platform, open_platform
from kyc_shared.settings import Settings

Service = Callable[[Platform], Coroutine[Any, Any, None]]

DRAIN_S = 15
DATABASE_PATIENCE_S = 3

log = structlog.get_logger()


def _operator_app(platform: Platform) -> Starlette:
    own = f"http:{platform.settings.metrics_port}"

    async def live(request: Request) -> Response:
        stalled = platform.health.stalled()
        return JSONResponse({"stalled": stalled}, 503 if stalled else 200)

    async def ready(request: Request) -> Response:
        waiting = platform.health.unready()
        try:
            await asyncio.wait_for(platform.pool.execute("SELECT 1"), DATABASE_PATIENCE_S)
        except Exception:
            waiting.append("database")
        # A service with an API can answer without Kafka, so its consumers do not hold it back.
        apis = {loop for loop in platform.health.loops() if loop.startswith("http:")} - {own}
        blocking = [each for each in waiting if not apis or each in (*apis, "database")]
        return JSONResponse({"waiting_for": waiting}, 503 if blocking else 200)

    async def metrics(request: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    routes = [Route("/healthz", live), Route("/readyz", ready), Route("/metrics", metrics)]
    return Starlette(routes=routes)


async def host(settings: Settings, services: dict[str, Service]) -> None:
    """Run until a signal, then give the work in hand `DRAIN_S` to finish."""
    name = "+".join(services)
    async with AsyncExitStack() as stack:
        stack.enter_context(tracing.exporting(name))
        platform = await stack.enter_async_context(open_platform(settings, name))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, platform.stopping.set)
        # Libraries leave hundreds of thousands of objects that the collector need not revisit.
        gc.freeze()
        gc.set_threshold(20_000, 20, 20)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(run(platform)) for run in services.values()]
            operator = http.serve(platform, _operator_app(platform), settings.metrics_port)
            tasks.append(group.create_task(operator))
            log.info("started", environment=settings.environment)
            await platform.stopping.wait()
            _, unfinished = await asyncio.wait(tasks, timeout=DRAIN_S)
            for task in unfinished:
                task.cancel()
        log.info("stopped")
