"""The coverage report, and rescreens of the whole book."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Query, Request
from starlette.responses import Response, StreamingResponse

from kyc_review.console.shell import Admin, Staff
from kyc_review.monitoring.shell import pages
from kyc_screening.spreadsheet import csv_text
from kyc_shared import web
from kyc_shared.http import platform_of
from kyc_shared.monitoring import coverage, runs

MISSING_SHOWN = 25
CSV_COLUMNS = ("list", "version", "id", "reference", "covered", "screened_at", "gap")

router = web.page_router()

ListName = Annotated[str | None, Query(alias="list")]


@router.get("/coverage")
async def show_coverage(
    request: Request, caller: Staff, name: ListName = None, version: str | None = None
) -> Response:
    pool, reports = platform_of(request).pool, []
    for each in await coverage.versions(pool, caller.tenant, name, version):
        totals, missing = await coverage.coverage_of(pool, caller.tenant, each), []
        if totals.not_covered:
            found = coverage.customers(
                pool, caller.tenant, each, everyone=False, page=MISSING_SHOWN
            )
            missing = await anext(found, list[dict[str, Any]]())
        reports.append((totals, missing))
    return pages.render(
        request,
        "coverage.html",
        reports=reports,
        gaps=coverage.GAPS,
        chosen=name,
        runs=await runs.recent(pool, caller.tenant),
    )


@router.get("/coverage.csv")
async def export_coverage(
    request: Request, caller: Staff, name: ListName = None, version: str | None = None
) -> Response:
    """A row for each active customer and list."""
    pool = platform_of(request).pool
    versions = await coverage.versions(pool, caller.tenant, name, version)

    async def lines() -> AsyncIterator[str]:
        yield "\ufeff" + ",".join(CSV_COLUMNS) + "\r\n"
        for each in versions:
            async for rows in coverage.customers(pool, caller.tenant, each, everyone=True):
                yield csv_text(map(row.get, CSV_COLUMNS) for row in rows)

    headers = {"Content-Disposition": 'attachment; filename="coverage.csv"'}
    return StreamingResponse(lines(), media_type="text/csv", headers=headers)


@router.post("/coverage/rescreens")
async def preview_rescreen(request: Request, caller: Admin) -> Response:
    await runs.request(platform_of(request), caller.tenant, caller.person, preview=True)
    return web.redirect("/coverage", "Screening everyone. No case opens until you release it.")


@router.post("/coverage/rescreens/{number}/release")
async def release_rescreen(request: Request, number: runs.Number, caller: Admin) -> Response:
    async with platform_of(request).transaction() as tx:
        await runs.release(tx, caller.tenant, number, caller.person)
    return web.redirect("/coverage", "Released. Its cases are opening.")
