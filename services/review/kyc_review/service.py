"""The review service."""

import asyncio
from functools import partial

from fastapi import FastAPI

from kyc_review import api, monitoring, operations_api
from kyc_review.console import sign_in
from kyc_review.console.shell import STATIC
from kyc_review.oidc import OidcSettings, Provider
from kyc_review.projection import apply_snapshots
from kyc_shared import http, web
from kyc_shared.events import topics
from kyc_shared.events.cases import CaseOpened
from kyc_shared.messaging.consumer import consume
from kyc_shared.platform import Platform


def create_app(platform: Platform | None, provider: Provider | None = None) -> FastAPI:
    app = http.new_app(platform, "kycflow review")
    app.state.provider = provider
    web.install(app)
    web.mount_static(app, "/console", STATIC)
    for module in (api, operations_api, monitoring, sign_in):
        app.include_router(module.router)
    return app


async def run(platform: Platform) -> None:
    settings, oidc = platform.settings, OidcSettings.load()
    provider = Provider(oidc, f"{settings.review_url}/login/callback") if oidc.oidc_issuer else None
    await asyncio.gather(
        http.serve(platform, create_app(platform, provider), settings.review_port),
        consume(
            platform, "review", [topics.CASES], [CaseOpened], partial(apply_snapshots, platform)
        ),
    )
