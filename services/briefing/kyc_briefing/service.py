"""The briefing service: the API, the pages, the optional MCP endpoint, and the worker."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

from fastapi import FastAPI
from starlette.routing import Route

from kyc_briefing import api, pages
from kyc_briefing.reports import MAX_REQUEST_BYTES
from kyc_briefing.settings import BriefSettings
from kyc_briefing.worker import Worker, tidy
from kyc_shared import http, web
from kyc_shared.events import topics
from kyc_shared.events.briefs import BriefRequested
from kyc_shared.loops import repeat
from kyc_shared.messaging.slow import SlowConsumer
from kyc_shared.platform import Platform

BRIEFS_AT_ONCE = 4
TIDY_EVERY_S = 600


def create_app(platform: Platform | None) -> FastAPI:
    app = http.new_app(platform, "kycflow briefing", MAX_REQUEST_BYTES)
    web.install(app)
    web.mount_static(app, "/briefs/static", pages.STATIC)
    app.include_router(api.router)
    app.include_router(pages.router)
    return app


async def run(platform: Platform) -> None:
    app = create_app(platform)
    app.state.worker = worker = Worker(platform)
    consumer = SlowConsumer(
        platform, "briefing", worker.draft, concurrency=BRIEFS_AT_ONCE, give_up=worker.give_up
    )
    async with AsyncExitStack() as stack:
        stack.push_async_callback(worker.close)
        if BriefSettings.load().brief_mcp:
            from kyc_briefing.mcp_tools import Endpoint

            endpoint = Endpoint(platform)
            app.router.routes.append(Route("/mcp", endpoint, methods=["POST"]))
            await stack.enter_async_context(endpoint.running())
        await asyncio.gather(
            http.serve(platform, app, platform.settings.briefing_port),
            consumer.run([topics.BRIEFS], [BriefRequested]),
            repeat(partial(tidy, platform), TIDY_EVERY_S, platform.stopping),
        )
