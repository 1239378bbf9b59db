"""The briefs API, for analysts' keys."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.responses import StreamingResponse

from kyc_briefing import briefs, reports, review, views
from kyc_briefing.briefs import Focus, Id, NewBrief, Strict, Team
from kyc_briefing.views import BriefDetail, BriefSummary, Opened, open_brief
from kyc_briefing.worker import Worker
from kyc_briefing.writing.export import as_html, as_markdown
from kyc_shared.auth import Caller
from kyc_shared.http import platform_of, require

POLL_S = 0.25
KEEP_ALIVE_POLLS = 60

router = APIRouter(prefix="/v1", tags=["briefs"])
Analyst = Annotated[Caller, Depends(require(*briefs.ROLES))]
VersionNumber = Annotated[int | None, Query(ge=1, description="The newest, if not given.")]
Format = Annotated[Literal["md", "html"], Query(alias="format")]

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_UPLOAD = {"schema": {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}}


class Uploaded(BaseModel):
    id: str
    name: str


class Uploads(BaseModel):
    items: list[Uploaded]


class BriefPage(BaseModel):
    items: list[BriefSummary]
    next_cursor: str | None


class Figures(BaseModel):
    items: list[dict[str, Any]]


class Approval(Strict):
    version: int = Field(ge=1, description="The version that you read, which must be the newest.")


class Edit(Approval):
    markdown: str


class NewFocus(Strict):
    focus: Focus


class Replacement(Strict):
    report: Id


class NewTeam(Strict):
    team: Team


def worker_of(request: Request) -> Worker:
    worker: Worker = request.app.state.worker
    return worker


async def _opened(
    request: Request, caller: Analyst, brief_id: str, version: VersionNumber = None
) -> Opened:
    return await open_brief(platform_of(request), caller, brief_id, version)


Reading = Annotated[Opened, Depends(_opened)]


async def _newest(request: Request, caller: Caller, brief_id: str) -> BriefDetail:
    return await (await open_brief(platform_of(request), caller, brief_id)).detail()


async def exported(opened: Opened, kind: str) -> Response:
    export, media = (as_html, "text/html") if kind == "html" else (as_markdown, "text/markdown")
    name = f"{opened.brief.id}-v{opened.version.number}.{kind}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(export(await opened.draft(), opened.version.standing), 200, headers, media)


@router.post(
    "/reports",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": _UPLOAD}}},
)
async def upload_reports(request: Request, caller: Analyst) -> Uploads:
    """Upload reports, each as a part named `files`, for briefs to use."""
    files = await reports.files_in(request)
    ids = await reports.upload(platform_of(request), caller, files)
    return Uploads(
        items=[Uploaded(id=i, name=name) for i, (name, _) in zip(ids, files, strict=True)]
    )


@router.post("/briefs", status_code=202, responses={200: {"model": BriefDetail}})
async def start_brief(
    request: Request, response: Response, caller: Analyst, new: NewBrief
) -> BriefDetail:
    """Start a brief. A report that you may not read is listed in its coverage as refused."""
    brief_id, is_new = await briefs.start(platform_of(request), caller, new)
    response.status_code = 202 if is_new else 200
    return await _newest(request, caller, brief_id)


@router.get("/briefs")
async def list_briefs(
    request: Request, caller: Analyst, case: str | None = None, cursor: str | None = None
) -> BriefPage:
    """Your own and your teams' briefs, newest first."""
    items, more = await views.list_briefs(platform_of(request), caller, case, cursor)
    return BriefPage(items=items, next_cursor=more)


@router.get("/briefs/{brief_id}")
async def read_brief(opened: Reading) -> BriefDetail:
    return await opened.detail()


@router.get(
    "/briefs/{brief_id}/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_brief(request: Request, caller: Analyst, brief_id: str) -> StreamingResponse:
    """Server-sent `progress` events, then one `done`. They hold stages and counts, never text."""
    platform = platform_of(request)
    first = await briefs.find(platform.pool, caller, brief_id)

    def event(name: str, data: object) -> bytes:
        return b"event: %s\ndata: %s\n\n" % (name.encode(), orjson.dumps(data))

    async def events() -> AsyncIterator[bytes]:
        brief, sent, quiet = first, None, 0
        while brief.status == "working":
            if brief.progress != sent or (quiet := quiet + 1) % KEEP_ALIVE_POLLS == 0:
                yield event("progress", sent := brief.progress)
            await platform.pause(POLL_S)
            if platform.stopping.is_set():
                return
            brief = await briefs.find(platform.pool, caller, brief_id)
        yield event("done", {"status": brief.status, "version": brief.version or None})

    return StreamingResponse(events(), 200, {"X-Accel-Buffering": "no"}, "text/event-stream")


@router.get(
    "/briefs/{brief_id}/export",
    response_class=Response,
    responses={200: {"content": {"text/markdown": {}, "text/html": {}}}},
)
async def export_brief(opened: Reading, kind: Format = "md") -> Response:
    """Markdown, or one HTML file that needs nothing else. Both end with each figure's source."""
    return await exported(opened, kind)


@router.get("/briefs/{brief_id}/documents/{doc_id}/figures")
async def list_figures(opened: Reading, doc_id: str, q: str = "") -> Figures:
    """A document's ledger, or those of its figures that have all the words in `q`."""
    return Figures(
        items=[each.as_json() for each in views.matching(await opened.document(doc_id), q)]
    )


@router.get("/briefs/{brief_id}/figures/{figure_id}")
async def read_figure(opened: Reading, figure_id: str) -> dict[str, Any]:
    """A figure. In a PDF, `box` is its left, top, right and bottom, as shares of its page."""
    cited, _ = await opened.figure(figure_id)
    return {**cited.as_json(), "page": cited.figure.page, "box": cited.figure.box}


@router.get(
    "/briefs/{brief_id}/figures/{figure_id}/page",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}},
)
async def figure_page(request: Request, opened: Reading, figure_id: str) -> Response:
    """A picture of the PDF page that a figure is on."""
    picture = await opened.page_picture(figure_id, worker_of(request).painters)
    return Response(picture, media_type="image/jpeg")


@router.post("/briefs/{brief_id}/edits", status_code=201)
async def edit_brief(request: Request, caller: Analyst, brief_id: str, edit: Edit) -> BriefDetail:
    """Save an edit as a new version. It cannot be approved while it has `findings`."""
    await review.edit(
        await open_brief(platform_of(request), caller, brief_id, edit.version), edit.markdown
    )
    return await _newest(request, caller, brief_id)


@router.post("/briefs/{brief_id}/approval")
async def approve_brief(
    request: Request, caller: Analyst, brief_id: str, body: Approval
) -> BriefDetail:
    opened = await open_brief(platform_of(request), caller, brief_id, body.version)
    await review.approve(opened, worker_of(request))
    return await _newest(request, caller, brief_id)


@router.post("/briefs/{brief_id}/focus", status_code=202)
async def refocus_brief(
    request: Request, caller: Analyst, brief_id: str, body: NewFocus
) -> BriefDetail:
    """Write a new draft from the summaries that exist."""
    await briefs.redraft(platform_of(request), caller, brief_id, focus=body.focus)
    return await _newest(request, caller, brief_id)


@router.post("/briefs/{brief_id}/retry", status_code=202)
async def retry_brief(request: Request, caller: Analyst, brief_id: str) -> BriefDetail:
    """Write a new draft, doing only what failed before."""
    await briefs.redraft(platform_of(request), caller, brief_id)
    return await _newest(request, caller, brief_id)


@router.put("/briefs/{brief_id}/documents/{doc_id}", status_code=202)
async def replace_document(
    request: Request, caller: Analyst, brief_id: str, doc_id: str, body: Replacement
) -> BriefDetail:
    """Put another report in a document's place. The others are not read or summarised again."""
    change = briefs.replacing(doc_id, body.report)
    await briefs.redraft(platform_of(request), caller, brief_id, change=change)
    return await _newest(request, caller, brief_id)


@router.put("/briefs/{brief_id}/team")
async def share_brief(
    request: Request, caller: Analyst, brief_id: str, body: NewTeam
) -> BriefDetail:
    await briefs.share(platform_of(request), caller, brief_id, body.team)
    return await _newest(request, caller, brief_id)
