"""The customer book's pages."""

from typing import Annotated

from fastapi import Depends, Form, Request
from starlette.responses import Response

from kyc_review.console.shell import Staff, Supervisor
from kyc_review.history import Words
from kyc_review.monitoring.alerts import open_alerts
from kyc_review.monitoring.shell import pages
from kyc_shared import web
from kyc_shared.auth import Caller
from kyc_shared.http import platform_of
from kyc_shared.monitoring import customers

PAGE = 50
NOTICES = {
    "release": "The release is on its way to the bank.",
    "reopen": "The matches are going back to the queue.",
}

router = web.page_router()

Senior = Annotated[Caller, Depends(web.signed_in("senior"))]


@router.get("/customers")
async def show_customers(
    request: Request, caller: Staff, view: customers.View = "all", q: str = "", after: str = ""
) -> Response:
    pool = platform_of(request).pool
    rows = await customers.page(pool, caller.tenant, view, q.strip(), after, PAGE + 1)
    return pages.render(
        request,
        "customers.html",
        customers=rows[:PAGE],
        after=rows[PAGE - 1]["id"] if len(rows) > PAGE else None,
        alerts=await open_alerts(pool, caller, "restriction_"),
        views=customers.VIEWS,
        view=view,
        q=q,
    )


@router.get("/customers/{customer_id}")
async def show_customer(request: Request, customer_id: str, caller: Staff) -> Response:
    found = await customers.details(platform_of(request), caller.tenant, customer_id, caller.person)
    return pages.render(request, "customer.html", customer=found)


@router.post("/customers/{customer_id}/offboard")
async def offboard_customer(request: Request, customer_id: str, caller: Supervisor) -> Response:
    async with platform_of(request).transaction() as tx:
        customer = await customers.offboard(tx, caller.tenant, customer_id, caller.person)
    return web.redirect(f"/customers/{customer['id']}", "This customer is no longer monitored.")


@router.post("/customers/{customer_id}/restriction")
async def review_restriction(
    request: Request,
    customer_id: str,
    caller: Senior,
    action: Annotated[customers.Review, Form()],
    justification: Annotated[Words, Form()],
) -> Response:
    platform = platform_of(request)
    id_ = await customers.review_restriction(platform, caller, customer_id, action, justification)
    return web.redirect(f"/customers/{id_}", NOTICES[action])
