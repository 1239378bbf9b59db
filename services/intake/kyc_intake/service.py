"""The intake service."""

from fastapi import FastAPI

from kyc_intake import api, screenings, vendor_hooks
from kyc_intake.submissions import Submissions
from kyc_intake.uploads import MAX_REQUEST_BYTES
from kyc_shared import http
from kyc_shared.platform import Platform


def create_app(platform: Platform | None) -> FastAPI:
    app = http.new_app(platform, "kycflow intake", MAX_REQUEST_BYTES)
    app.state.submissions = platform and Submissions(platform)
    for module in (api, screenings, vendor_hooks):
        app.include_router(module.router)
    return app


async def run(platform: Platform) -> None:
    await http.serve(platform, create_app(platform), platform.settings.intake_port)
