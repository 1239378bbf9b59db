"""The console's pages for briefs."""

import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Form, Request, Response
from markupsafe import Markup

from kyc_briefing import briefs, reports, review, views
from kyc_briefing.api import Format, VersionNumber, exported, worker_of
from kyc_briefing.briefs import Focus, NewBrief
from kyc_briefing.ledger.figure import Passage
from kyc_briefing.views import Opened, open_brief
from kyc_briefing.writing.export import body_html
from kyc_shared import web
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict, NotFound
from kyc_shared.http import as_request_fault, platform_of

STATIC = Path(__file__).parent / "static"
MAX_FOUND = 40
ROWS_AROUND = 25

router = web.page_router("/briefs")
pages = web.Pages(Path(__file__).parent / "templates")
Analyst = Annotated[Caller, Depends(web.signed_in(*briefs.ROLES))]
Version = Annotated[int, Form(ge=1)]


async def _opened(
    request: Request, caller: Analyst, brief_id: str, version: VersionNumber = None
) -> Opened:
    return await open_brief(platform_of(request), caller, brief_id, version)


Reading = Annotated[Opened, Depends(_opened)]


def _people(text: str) -> list[str]:
    return [name for name in re.split(r"[,;\n]", text) if name.strip()]


def _drawn(passage: Passage, down: int, across: int) -> list[list[tuple[str, int, bool]]]:
    """A table's top rows and those around one cell: text, span, and whether it is that one."""
    near = [n for n in range(len(passage.edges)) if n < 4 or abs(n - down) <= ROWS_AROUND]
    lines = sorted({edge for n in near for pair in passage.edges[n] for edge in pair})
    rows = []
    for n in near:
        cells, at = [], 0
        for index, (text, pair) in enumerate(zip(passage.rows[n], passage.edges[n], strict=True)):
            first, stop = map(lines.index, pair)
            cells += [("", first - at, False)] * (first > at)
            cells.append((text, max(stop - first, 1), (n, index) == (down, across)))
            at = stop
        rows.append(cells)
    return rows


@router.get("")
async def list_page(
    request: Request, caller: Analyst, case: str | None = None, cursor: str | None = None
) -> Response:
    items, more = await views.list_briefs(platform_of(request), caller, case, cursor)
    return pages.render(request, "briefs.html", items=items, more=more, case=case)


@router.get("/new")
async def new_page(request: Request, caller: Analyst, case: str = "") -> Response:
    earlier: list[views.BriefSummary] = []
    if case:
        await briefs.case_owner(platform_of(request).pool, caller, case)
        earlier, _ = await views.list_briefs(platform_of(request), caller, case)
    context: dict[str, Any] = {"case": case, "earlier": earlier, "reference": secrets.token_hex(16)}
    return pages.render(request, "new_brief.html", **context)


@router.post("/new")
async def start(request: Request, caller: Analyst) -> Response:
    platform, files = platform_of(request), await reports.files_in(request)
    form = {name: value for name, value in (await request.form()).items() if isinstance(value, str)}
    with as_request_fault():
        new = NewBrief(
            reports=["pending"],
            focus=form.get("focus", ""),
            case=form.get("case") or None,
            team=_people(form.get("team", "")),
        )
    # The same form with the same files, sent twice, starts one brief.
    sent = [form, [(name, len(content)) for name, content in files]]
    new.reference = platform.keyring.hash("brief-form", sent)
    brief_id = briefs.id_for(platform, caller, new.reference)
    try:
        await briefs.find(platform.pool, caller, brief_id)
    except NotFound:
        new.reports = await reports.upload(platform, caller, files)
        with suppress(Conflict):
            await briefs.start(platform, caller, new)
    return web.redirect(f"/briefs/{brief_id}")


@router.get("/{brief_id}")
async def brief_page(request: Request, opened: Reading) -> Response:
    if "x-background" in request.headers:  # only the progress, which needs nothing from the vault
        return pages.render(request, "progress.html", brief=opened.brief)
    brief = await opened.detail()
    body = body_html(
        brief.markdown or "",
        lambda each: f"/briefs/{brief.id}/figures/{each}?version={brief.version}",
    )
    context: dict[str, Any] = {
        "brief": brief,
        "body": Markup(body),
        "caller": opened.caller,
        "shown": opened.chosen,
    }
    return pages.render(request, "brief.html", **context)


@router.get("/{brief_id}/figures/{figure_id}")
async def figure_page(request: Request, opened: Reading, figure_id: str) -> Response:
    cited, passage = await opened.figure(figure_id)
    rows = _drawn(passage, cited.figure.at[0], cited.figure.at[1])
    context: dict[str, Any] = {
        "cited": cited,
        "passage": passage,
        "rows": rows,
        "version": opened.version.number,
    }
    return pages.render(request, "figure.html", brief=opened.brief, **context)


@router.get("/{brief_id}/figures/{figure_id}/page")
async def page_picture(request: Request, opened: Reading, figure_id: str) -> Response:
    picture = await opened.page_picture(figure_id, worker_of(request).painters)
    return Response(picture, media_type="image/jpeg")


@router.get("/{brief_id}/figures")
async def search_page(request: Request, opened: Reading, doc: str = "D1", q: str = "") -> Response:
    found = views.matching(await opened.document(doc), q)
    context: dict[str, Any] = {
        "found": found[:MAX_FOUND],
        "count": len(found),
        "version": opened.version.number,
    }
    return pages.render(request, "found.html", brief=opened.brief, **context)


@router.get("/{brief_id}/export")
async def export(opened: Reading, kind: Format = "md") -> Response:
    return await exported(opened, kind)


@router.get("/{brief_id}/edit")
async def edit_page(request: Request, opened: Reading) -> Response:
    if opened.chosen is None:
        raise Conflict("The brief has no draft yet.")
    return pages.render(request, "edit_brief.html", brief=await opened.detail(), clash=None)


@router.post("/{brief_id}/edit")
async def edit(
    request: Request,
    caller: Analyst,
    brief_id: str,
    version: Version,
    markdown: Annotated[str, Form()],
) -> Response:
    try:
        await review.edit(
            await open_brief(platform_of(request), caller, brief_id, version), markdown
        )
    except Conflict as clash:  # give the text back, so that it is not lost
        newest = await (await open_brief(platform_of(request), caller, brief_id)).detail()
        newest.markdown, newest.findings = markdown, []
        return pages.render(request, "edit_brief.html", 409, brief=newest, clash=str(clash))
    return web.redirect(f"/briefs/{brief_id}", "Your edit is saved as a new version.")


@router.post("/{brief_id}/approve")
async def approve(request: Request, caller: Analyst, brief_id: str, version: Version) -> Response:
    await review.approve(
        await open_brief(platform_of(request), caller, brief_id, version), worker_of(request)
    )
    return web.redirect(f"/briefs/{brief_id}", "Approved.")


@router.post("/{brief_id}/focus")
async def refocus(
    request: Request, caller: Analyst, brief_id: str, focus: Annotated[Focus, Form()] = ""
) -> Response:
    await briefs.redraft(platform_of(request), caller, brief_id, focus=focus)
    return web.redirect(f"/briefs/{brief_id}")


@router.post("/{brief_id}/retry")
async def retry(request: Request, caller: Analyst, brief_id: str) -> Response:
    await briefs.redraft(platform_of(request), caller, brief_id)
    return web.redirect(f"/briefs/{brief_id}")


@router.post("/{brief_id}/documents/{doc_id}")
async def replace(request: Request, opened: Reading, doc_id: str) -> Response:
    files = await reports.files_in(request)
    (report_id,) = await reports.upload(opened.platform, opened.caller, files[:1])
    change = briefs.replacing(doc_id, report_id)
    await briefs.redraft(opened.platform, opened.caller, opened.brief.id, change=change)
    return web.redirect(f"/briefs/{opened.brief.id}")


@router.post("/{brief_id}/team")
async def share(
    request: Request,
    caller: Analyst,
    brief_id: str,
    team: Annotated[str, Form(max_length=2000)] = "",
) -> Response:
    await briefs.share(platform_of(request), caller, brief_id, _people(team))
    return web.redirect(f"/briefs/{brief_id}", "The team is saved.")
