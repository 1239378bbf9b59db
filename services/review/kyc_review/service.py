"""The review service."""

import asyncio
from functools import partial

from fastapi import FastAPI

from kyc_review import api, monitoring, operations_api
from kyc_review.projection import apply_snapshots
from kyc_shared import http
from kyc_shared.events import topics
from kyc_shared.events.cases import CaseOpened
from kyc_shared.messaging.consumer import consume
from kyc_shared.platform import Platform


def create_app(platform: Platform | None) -> FastAPI:
    app = http.new_app(platform, "kycflow review")
    for module in (api, operations_api, monitoring):
        app.include_router(module.router)
    return app


async def run(platform: Platform) -> None:
    await asyncio.gather(
        http.serve(platform, create_app(platform), platform.settings.review_port),
        consume(
            platform, "review", [topics.CASES], [CaseOpened], partial(apply_snapshots, platform)
        ),
    )
