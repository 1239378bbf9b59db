"""The pages of lists in force, their versions and the quarantine."""

from fastapi import Request
from starlette.responses import Response

from kyc_review.console.shell import Admin, Staff
from kyc_review.monitoring.alerts import open_alerts
from kyc_review.monitoring.shell import governed_by, pages
from kyc_shared import web
from kyc_shared.http import platform_of
from kyc_shared.monitoring import deliveries, list_reports

ENTRIES_SHOWN = 300

router = web.page_router()


@router.get("/lists")
async def show_lists(request: Request, caller: Staff) -> Response:
    platform = platform_of(request)
    in_force = await list_reports.lists_in_force(platform, caller.tenant)
    required = (await platform.policies.in_force(caller.tenant)).sanctions.required_lists
    return pages.render(
        request,
        "lists.html",
        in_force=in_force,
        missing=sorted(set(required) - {each["list"] for each in in_force}),
        deliveries=await list_reports.deliveries(platform, caller.tenant),
        alerts=await open_alerts(platform.pool, caller, "list_fetch"),
        governed=governed_by(caller),
    )


@router.get("/lists/deliveries/{delivery_id}")
async def show_delivery(request: Request, delivery_id: str, caller: Staff) -> Response:
    platform = platform_of(request)
    delivery, changes = await list_reports.delivery_changes(platform, caller.tenant, delivery_id)
    shown = {
        change: (len(entries), [entry.describe() for entry in entries[:ENTRIES_SHOWN]])
        for change, entries in reversed(changes._asdict().items())
        if entries
    }
    context = {"delivery": delivery, "changes": shown, "governed": governed_by(caller)}
    return pages.render(request, "delivery.html", 200, **context)


@router.post("/lists/deliveries/{delivery_id}/accept")
async def accept_delivery(request: Request, delivery_id: str, caller: Admin) -> Response:
    platform = platform_of(request)
    accepted = await deliveries.accept(platform, delivery_id, caller.person, governed_by(caller))
    return web.redirect("/lists", f"This version of {accepted.list} is now in force.")


@router.post("/lists/deliveries/{delivery_id}/discard")
async def discard_delivery(request: Request, delivery_id: str, caller: Admin) -> Response:
    await deliveries.discard(platform_of(request), delivery_id, caller.person, governed_by(caller))
    return web.redirect("/lists", "Discarded. The version in force goes on serving.")
