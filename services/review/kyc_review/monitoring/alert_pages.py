"""The page of open alerts."""

from fastapi import Request
from starlette.responses import Response

from kyc_review.console.shell import Staff, Supervisor
from kyc_review.monitoring import alerts
from kyc_review.monitoring.shell import pages
from kyc_shared import web
from kyc_shared.http import platform_of

router = web.page_router()


@router.get("/alerts")
async def show_alerts(request: Request, caller: Staff) -> Response:
    found = await alerts.open_alerts(platform_of(request).pool, caller)
    return pages.render(request, "alerts.html", alerts=found)


@router.post("/alerts/{alert_id}/dismiss")
async def dismiss_alert(request: Request, alert_id: str, caller: Supervisor) -> Response:
    await alerts.dismiss(platform_of(request), caller, alert_id)
    return web.redirect("/alerts", "Dismissed.")
