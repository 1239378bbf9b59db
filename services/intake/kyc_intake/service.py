"""The intake service."""

import asyncio
import copy
from functools import partial

from fastapi import FastAPI

from kyc_intake import api, feed, invitations, screenings, vendor_hooks
from kyc_intake.page import routes as page
from kyc_intake.submissions import Submissions
from kyc_intake.uploads import MAX_REQUEST_BYTES
from kyc_intake.webhooks import api as webhooks_api
from kyc_intake.webhooks.settings import WebhookSettings
from kyc_shared import http
from kyc_shared.events import topics
from kyc_shared.events.customers import RenewalDue
from kyc_shared.health import Health
from kyc_shared.messaging.consumer import consume
from kyc_shared.platform import Platform

# These check the caller before reading the body, so no stranger can use up the room for uploads.
UPLOAD_PATHS = r"/v1/applications(/.*)?|/apply/.*"


def create_app(platform: Platform | None) -> FastAPI:
    app = http.new_app(platform, "kycflow intake", MAX_REQUEST_BYTES, UPLOAD_PATHS)
    if platform:
        app.state.submissions = Submissions(platform)
        app.state.webhook_settings = WebhookSettings.load()
    for module in (api, feed, invitations, webhooks_api, screenings, vendor_hooks):
        app.include_router(module.router)
    app.webhooks.include_router(webhooks_api.outgoing)
    page.install(app, platform)
    return app


async def run(platform: Platform) -> None:
    invite = partial(invitations.invite_for_renewals, platform)
    # Intake accepts applications while Kafka is away, so its consumer has no say in its health.
    aside = copy.copy(platform)
    aside.health = Health()
    await asyncio.gather(
        http.serve(platform, create_app(platform), platform.settings.intake_port),
        consume(aside, "intake", [topics.INVITATIONS], [RenewalDue], invite),
    )
