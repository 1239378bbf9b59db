"""The operations queue."""

from fastapi import Request
from starlette.responses import Response

from kyc_review import operations_api
from kyc_review.console.shell import Form, Supervisor, pages, parse
from kyc_review.operations_api import RESOLUTIONS, Resolution
from kyc_shared import web
from kyc_shared.http import platform_of

PAGE = 100

router = web.page_router("/operations")


@router.get("")
async def items(request: Request, caller: Supervisor) -> Response:
    found = await operations_api.open_items(platform_of(request).pool, caller.tenant, PAGE + 1)
    return pages.render(
        request, "operations.html", items=found[:PAGE], more=found[PAGE:], allowed=RESOLUTIONS
    )


@router.post("/{item_id}")
async def resolve(request: Request, item_id: str, caller: Supervisor, form: Form) -> Response:
    given = parse(Resolution, form)
    await operations_api.resolve(platform_of(request), caller, item_id, given)
    return web.redirect(
        "/operations", "Sent again." if given.resolution == "resend" else "Recorded."
    )
