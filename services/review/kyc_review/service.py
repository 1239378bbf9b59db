"""The review service."""

import asyncio
from functools import partial

from fastapi import FastAPI

from kyc_review import api, audit_api, monitoring, operations_api, scheduler, staff_api
from kyc_review.console import (
    audit_pages,
    case_pages,
    key_pages,
    operations_pages,
    overview_pages,
    playbook_pages,
    queue_pages,
    sign_in,
    staff_pages,
)
from kyc_review.console.shell import STATIC, warm_up
from kyc_review.drafts import Drafter
from kyc_review.figures import READY_EVERY_S, compute, keep_ready
from kyc_review.oidc import OidcSettings, Provider
from kyc_review.playbook import open_playbook
from kyc_review.projection import apply_snapshots
from kyc_review.queue import count_queue
from kyc_review.reuse import Reuse
from kyc_shared import http, llm, web
from kyc_shared.events import topics
from kyc_shared.events.cases import CaseOpened
from kyc_shared.loops import repeat
from kyc_shared.messaging.consumer import consume
from kyc_shared.platform import Platform

APIS = (api, operations_api, staff_api, audit_api, monitoring)
PAGES = (
    *(sign_in, queue_pages, case_pages, overview_pages, operations_pages, playbook_pages),
    *(audit_pages, staff_pages, key_pages),
)


def create_app(platform: Platform | None) -> FastAPI:
    app = http.new_app(platform, "kycflow review")
    web.install(app)
    web.mount_static(app, "/console", STATIC)
    for module in (*APIS, *PAGES):
        app.include_router(module.router)
    return app


async def run(platform: Platform) -> None:
    settings, oidc, model = platform.settings, OidcSettings.load(), llm.configured("case_brief")
    callback = f"{settings.review_url}/login/callback"
    async with open_playbook(platform) as playbook:
        app = create_app(platform)
        app.state.provider = Provider(oidc, callback) if oidc.oidc_issuer else None
        app.state.playbook = playbook
        app.state.drafter = Drafter(platform, playbook, model) if model else None
        app.state.overview = Reuse(partial(compute, platform.pool), factor=100)
        app.state.counts = Reuse(partial(count_queue, platform.pool), factor=30)
        project = partial(apply_snapshots, platform)
        count = partial(keep_ready, platform.pool, app.state.overview)
        await asyncio.gather(
            http.serve(platform, app, settings.review_port),
            consume(platform, "review", [topics.CASES], [CaseOpened], project),
            scheduler.run(platform),
            repeat(count, READY_EVERY_S, platform.stopping),
            asyncio.to_thread(warm_up),
        )
