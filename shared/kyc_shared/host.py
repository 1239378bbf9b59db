"""Runs services in one process, beside their health and metrics endpoints."""

import asyncio
import gc
import signal
from collections.abc import Callable, Coroutine
from typing import Any

import structlog
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kyc_shared import http
from kyc_shared.platform import Platform, open_platform
from kyc_shared.settings import Settings

Service = Callable[[Platform], Coroutine[Any, Any, None]]

DRAIN_S = 15

log = structlog.get_logger()


def _operator_app(platform: Platform) -> Starlette:
    def report(faults: list[str]) -> Response:
        return JSONResponse({"ok": not faults, "waiting_for": faults}, 503 if faults else 200)

    async def live(request: Request) -> Response:
        return report(platform.health.stalled())

    async def ready(request: Request) -> Response:
        return report(platform.health.unready())

    async def metrics(request: Request) -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    routes = [Route("/healthz", live), Route("/readyz", ready), Route("/metrics", metrics)]
    return Starlette(routes=routes)


async def host(settings: Settings, services: dict[str, Service]) -> None:
    """Run until a signal, then give the work in hand `DRAIN_S` to finish."""
    async with open_platform(settings, "+".join(services)) as platform:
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
