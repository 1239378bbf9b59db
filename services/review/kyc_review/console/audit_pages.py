"""The audit trail."""

from dataclasses import replace

from fastapi import Request
from starlette.responses import Response

from kyc_review import audit_api
from kyc_review.audit_api import ExportedSearch, PagedSearch, Search
from kyc_review.console.shell import Auditor, filled, pages, parse
from kyc_review.staff import FIND_OWNERS
from kyc_shared import web
from kyc_shared.audit_search import AuditQuery
from kyc_shared.http import platform_of

router = web.page_router("/audit")


async def _query(request: Request, tenant: str, search: Search) -> AuditQuery:
    """People know an application by its reference, and the trail knows it by its ID."""
    owner = await platform_of(request).pool.fetchval(FIND_OWNERS, tenant, search.subject)
    return replace(search.query(tenant), subject=owner or search.subject)


@router.get("")
async def trail(request: Request, caller: Auditor) -> Response:
    search = parse(PagedSearch, request.query_params)
    query = await _query(request, caller.tenant, search)
    page = await audit_api.read_page(platform_of(request), query, search.cursor, search.limit)
    asked = {k: v for k, v in filled(request.query_params).items() if k in Search.model_fields}
    return pages.render(request, "audit.html", page=page, asked=asked)


@router.get("/export")
async def export(request: Request, caller: Auditor) -> Response:
    search = parse(ExportedSearch, request.query_params)
    query = await _query(request, caller.tenant, search)
    return await audit_api.download(platform_of(request), caller, query, search.format)
