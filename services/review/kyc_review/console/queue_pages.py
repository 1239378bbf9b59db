"""The queue."""

from datetime import UTC, datetime
from urllib.parse import urlencode

from fastapi import Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from kyc_review import claims
from kyc_review.cases import CaseType
from kyc_review.console.shell import Analyst, Form, Staff, pages, parse
from kyc_review.queue import Filters, View, count_mine, read_queue
from kyc_shared import reasons, web
from kyc_shared.application import Text
from kyc_shared.errors import NotFound
from kyc_shared.http import platform_of

PAGE = 50

APPLICATION = """
SELECT reference, status FROM application_statuses
WHERE tenant = $1 AND (reference = $2 OR id = $2)
"""

router = web.page_router("/cases")


class Wanted(BaseModel):
    view: View = "review"
    type: CaseType | None = None
    reason: Text | None = None
    q: Text | None = None
    cursor: str | None = Field(default=None, exclude=True)

    def filters(self, person: str) -> Filters:
        """A search looks in every view, so that a case is found wherever it is."""
        view = None if self.q else self.view
        held_by = person if view == "mine" else None
        return Filters(
            view, case_type=self.type, reason=self.reason, search=self.q, held_by=held_by
        )

    def address(self, **changes: str | None) -> str:
        fields = self.model_dump() | changes
        return f"/cases?{urlencode({name: value for name, value in fields.items() if value})}"


@router.get("")
async def queue(request: Request, caller: Staff) -> Response:
    pool, tenant = platform_of(request).pool, caller.tenant
    wanted = parse(Wanted, request.query_params)
    cases, more = await read_queue(pool, tenant, wanted.filters(caller.person), wanted.cursor, PAGE)
    caseless = (
        await pool.fetchrow(APPLICATION, tenant, wanted.q) if wanted.q and not cases else None
    )
    return pages.render(
        request,
        "queue.html",
        wanted=wanted,
        cases=cases,
        more=more,
        caseless=caseless,
        counts=await request.app.state.counts.get(tenant),
        mine=await count_mine(pool, tenant, caller.person),
        alerts=await pool.fetchval(
            "SELECT count(*) FROM open_alerts WHERE tenant IN ($1, '*')", tenant
        ),
        reasons=sorted(c for c, each in reasons.catalogue().items() if each.source != "decisions"),
        now=datetime.now(UTC),
    )


@router.post("/next")
async def take_next(request: Request, caller: Analyst, form: Form) -> Response:
    wanted = parse(Wanted, form)
    try:
        case = await claims.take_next(platform_of(request), caller, wanted.filters(caller.person))
    except NotFound as none:
        return web.redirect(wanted.address(), str(none))
    return web.redirect(f"/cases/{case.id}")
