"""Auditors' read-only search and export of their tenant's audit trail."""

from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Annotated, Literal

import orjson
from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field
from starlette.responses import Response, StreamingResponse

from kyc_review.moments import Moment
from kyc_screening.spreadsheet import csv_text
from kyc_shared import audit_search
from kyc_shared.audit_search import AuditQuery, AuditRecord
from kyc_shared.auth import Caller
from kyc_shared.http import platform_of, require
from kyc_shared.platform import Platform

router = APIRouter(prefix="/v1/audit", tags=["audit"])

Auditor = Annotated[Caller, Depends(require("auditor", "admin"))]
Format = Literal["jsonl", "csv"]
Position = Annotated[int, Field(ge=0, lt=2**63)]

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}


class Search(BaseModel):
    subject: str | None = Field(default=None, description="The ID of an application, or the like.")
    actor: str | None = None
    action: str | None = Field(default=None, description="`decision` finds `decision.taken` too.")
    since: Moment | None = Field(default=None, description="Inclusive. UTC, if it has no zone.")
    until: Moment | None = Field(default=None, description="Exclusive.")

    def query(self, tenant: str) -> AuditQuery:
        return AuditQuery(tenant, self.subject, self.actor, self.action, self.since, self.until)


class PagedSearch(Search):
    cursor: Position | None = None
    limit: int = Field(default=100, ge=1, le=1000)


class ExportedSearch(Search):
    format: Format = "jsonl"


class AuditPage(BaseModel):
    items: list[AuditRecord]
    next_cursor: int | None


async def read_page(
    platform: Platform, query: AuditQuery, cursor: int | None, limit: int
) -> AuditPage:
    found = await audit_search.search(
        platform.pool, query, after=cursor, limit=limit + 1, newest_first=True
    )
    more = found[limit - 1].position if len(found) > limit else None
    return AuditPage(items=found[:limit], next_cursor=more)


async def download(platform: Platform, caller: Caller, query: AuditQuery, form: Format) -> Response:
    async with platform.transaction() as tx:
        # Which filters were used, but not what was typed into them: it could be a name.
        filters = [name for name, value in asdict(query).items() if value and name != "tenant"]
        period = {"since": query.since, "until": query.until}
        tx.audit(caller.tenant, "audit", caller.person, "audit.exported", filters=filters, **period)

    async def pieces() -> AsyncIterator[str]:
        if form == "csv":
            yield "\ufeff" + ",".join(AuditRecord.model_fields) + "\r\n"
        async for page in audit_search.export(platform.pool, query):
            yield _csv(page) if form == "csv" else "".join(f"{r.model_dump_json()}\n" for r in page)

    headers = {"Content-Disposition": f'attachment; filename="audit-trail.{form}"'}
    return StreamingResponse(pieces(), media_type=MEDIA_TYPES[form], headers=headers)


def _csv(records: list[AuditRecord]) -> str:
    return csv_text(
        dict(each, at=each.at.isoformat(), detail=orjson.dumps(each.detail).decode()).values()
        for each in records
    )


@router.get("")
async def search_audit(
    request: Request, caller: Auditor, search: Annotated[PagedSearch, Query()]
) -> AuditPage:
    """Sealed records, newest first."""
    query = search.query(caller.tenant)
    return await read_page(platform_of(request), query, search.cursor, search.limit)


@router.get("/export", response_class=StreamingResponse)
async def export_audit(
    request: Request, caller: Auditor, search: Annotated[ExportedSearch, Query()]
) -> Response:
    """Every matching record, oldest first, with its position and hash on the chain."""
    return await download(platform_of(request), caller, search.query(caller.tenant), search.format)
