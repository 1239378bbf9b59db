"""The applicant's pages.

The token in the address is the only credential, so there is no session to forge a request in.
Links get forwarded, so no page shows anything that the vault holds.
"""

import calendar
import re
import secrets
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from asyncpg import Record
from fastapi import Depends, FastAPI, Request
from starlette.responses import Response

from kyc_documents.limits import MAX_FILE_BYTES
from kyc_intake import invitations
from kyc_intake.amendments import amend
from kyc_intake.page.consent import Organisation, PageSettings, record_consent
from kyc_intake.page.forms import ASK, Form, countries_by_name
from kyc_intake.statuses import ApplicationStatus, read_status
from kyc_intake.submissions import REQUIRED_OF_A_PERSON, Submissions
from kyc_intake.uploads import Upload, read_parts
from kyc_shared import web
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict
from kyc_shared.http import platform_of, problem
from kyc_shared.ids import digest
from kyc_shared.platform import Platform
from kyc_shared.rate_limits import RateLimiter, TooManyRequests
from kyc_shared.web.sessions import is_https

HERE = Path(__file__).parent
REQUESTS_PER_S = 20
DEVICE_COOKIE = "kyc_device"
DEVICE_COOKIE_S = 90 * 24 * 3600

router = web.page_router("/apply/{token}")
pages = web.Pages(HERE / "templates")
pages.env.globals.update(
    countries=countries_by_name,
    months={str(number): calendar.month_name[number] for number in range(1, 13)},
    ask=ASK,
    max_file_bytes=MAX_FILE_BYTES,
)


def install(app: FastAPI, platform: Platform | None) -> None:
    if platform:
        app.state.organisations = PageSettings.load().organisations
    app.state.link_limiter = RateLimiter(REQUESTS_PER_S)
    app.state.links_uploading = set()
    app.include_router(router)
    web.mount_static(app, "/applicant", HERE / "static")
    web.install(app)


async def _link(request: Request, token: str) -> Record:
    link = await invitations.for_token(platform_of(request).pool, token)
    request.app.state.link_limiter.admit(link["id"])
    return link


Link = Annotated[Record, Depends(_link)]


async def _form(request: Request, link: Link) -> AsyncIterator[Form]:
    """A link has two uploads in hand at most: one, and its retry after a dropped connection."""
    uploading: set[tuple[str, int]] = request.app.state.links_uploading
    slot = next((slot for n in range(2) if (slot := (link["id"], n)) not in uploading), None)
    if slot is None:
        raise TooManyRequests("Your files are still being sent. Wait a moment.", "load")
    uploading.add(slot)
    try:
        yield Form(await read_parts(request))
    finally:
        uploading.remove(slot)


Posted = Annotated[Form, Depends(_form)]


def _organisation(request: Request, link: Record) -> Organisation:
    return request.app.state.organisations.get(link["tenant"]) or Organisation()


def _caller(link: Record, person: str) -> Caller:
    """Whoever has seen the link could be using it, and so can never decide its case."""
    return Caller(link["tenant"], person, "client", link["id"], tuple(link["seen_by"]))


def _home(request: Request) -> str:
    return f"/apply/{request.path_params['token']}"


async def _status(request: Request, link: Record) -> ApplicationStatus:
    return await read_status(platform_of(request), link["tenant"], link["application_id"] or "")


def _stage(status: ApplicationStatus) -> str:
    """Changes whenever the page would."""
    return digest([status.status, status.replaceable_documents, status.replacements_left])


def _render(
    request: Request, link: Record, template: str, form: Form | None = None, **context: Any
) -> Response:
    faults = form.faults if form else {}
    # The page's script sends the form itself, so that a fault does not lose the chosen files.
    if faults and "x-background" in request.headers:
        errors = [{"field": field, "detail": detail} for field, detail in faults.items()]
        return problem(422, "Some answers need another look.", errors=errors)
    context |= {
        "home": _home(request),
        "organisation": _organisation(request, link),
        "renewal": link["renews"] is not None,
        "person": link["kind"] != "company",
        "typed": form.typed if form else {},
        "faults": faults,
    }
    return pages.render(request, template, 422 if faults else 200, **context)


def _sent(request: Request) -> Response:
    return (
        Response(status_code=204)
        if "x-background" in request.headers
        else web.redirect(_home(request))
    )


def _device(request: Request) -> str | None:
    device = request.cookies.get(DEVICE_COOKIE, "")
    return device if re.fullmatch(r"[0-9a-f]{32}", device) else None


async def _progress(request: Request, link: Record, form: Form | None = None) -> Response:
    status = await _status(request, link)
    return _render(request, link, "progress.html", form, status=status, stage=_stage(status))


@router.get("")
async def show(request: Request, link: Link) -> Response:
    if link["application_id"]:
        return await _progress(request, link)
    response = _render(request, link, "apply.html")
    # Monitoring counts the applications that come from one browser.
    response.set_cookie(
        DEVICE_COOKIE,
        _device(request) or secrets.token_hex(16),
        max_age=DEVICE_COOKIE_S,
        path="/apply",
        httponly=True,
        secure=is_https(platform_of(request).settings),
    )
    return response


@router.post("")
async def apply(request: Request, link: Link, form: Posted) -> Response:
    asker = _organisation(request, link)
    known = {"reference": link["reference"], "renews": link["renews"]}
    application = form.application(known | {"device_id": _device(request)})
    documents = form.documents(REQUIRED_OF_A_PERSON)
    form.require_consent(asker.version)
    if form.faults:
        return _render(request, link, "apply.html", form)
    submissions: Submissions = request.app.state.submissions
    issuer = _caller(link, link["issued_by"])
    consent = partial(record_consent, link["id"], asker)
    try:
        await submissions.submit(issuer, Upload(application, documents), consent)
    except Conflict:
        raise Conflict("You have already applied. Open your link again to follow it.") from None
    return _sent(request)


@router.get("/stage")
async def stage(request: Request, link: Link, seen: str = "") -> Response:
    """What the progress page polls. It reloads itself when the stage is not the one it shows."""
    changed = _stage(await _status(request, link)) != seen
    return Response(
        f'<div id="stage" {"data-reload" if changed else "data-live"}></div>',
        media_type="text/html",
    )


@router.post("/documents")
async def replace(request: Request, link: Link, form: Posted) -> Response:
    documents = form.documents()
    if not documents and not form.faults:
        form.faults["form"] = "Add at least one new file."
    if form.faults:
        return await _progress(request, link, form)
    await _amend(request, link, Upload(None, documents))
    return _sent(request)


@router.get("/details")
async def show_correction(request: Request, link: Link) -> Response:
    if link["kind"] != "person" or not (await _status(request, link)).correctable:
        return web.redirect(_home(request))
    return _render(request, link, "correct.html")


@router.post("/details")
async def correct(request: Request, link: Link, form: Posted) -> Response:
    platform, status = platform_of(request), await _status(request, link)
    if link["kind"] != "person" or not status.correctable:
        return _sent(request)
    if not any(form.typed.values()):
        form.faults["form"] = "Fill in whatever you want to correct."
    box = await platform.vault.open(link["tenant"], status.id, link["details"])
    application = form.application(await box.record(link["details"]))
    if form.faults:
        return _render(request, link, "correct.html", form)
    await _amend(request, link, Upload(application, {}))
    return _sent(request)


async def _amend(request: Request, link: Record, upload: Upload) -> None:
    applicant = _caller(link, "applicant")
    try:
        await amend(platform_of(request), applicant, link["application_id"] or "", upload)
    except Conflict:
        raise Conflict("This can no longer be changed. Open your link again to see why.") from None
