"""What each member of staff may decide."""

from urllib.parse import urlencode

from fastapi import Request
from starlette.responses import Response

from kyc_review import staff
from kyc_review.cases import CASE_TYPES
from kyc_review.console.shell import Admin, Form, pages, parse
from kyc_review.staff_api import About, CaseTypes, Link, Unlink
from kyc_shared import web
from kyc_shared.auth import person_name
from kyc_shared.http import platform_of
from kyc_shared.web import sessions

router = web.page_router("/staff")


def _back(person: str, notice: str) -> Response:
    return web.redirect(f"/staff/member?{urlencode({'person': person})}", notice)


@router.get("")
async def members(request: Request, caller: Admin) -> Response:
    found = await staff.list_staff(platform_of(request).pool, caller.tenant)
    return pages.render(request, "staff_list.html", members=found)


@router.get("/member")
async def member(request: Request, person: str, caller: Admin) -> Response:
    found = await staff.read_member(platform_of(request).pool, caller.tenant, person)
    return pages.render(request, "staff_member.html", member=found)


@router.post("/case-types")
async def set_case_types(request: Request, caller: Admin, form: Form) -> Response:
    ticked = form.getlist("case_types")
    given = parse(CaseTypes, form, case_types=None if ticked == list(CASE_TYPES) else ticked)
    await staff.set_case_types(platform_of(request), caller, given.person, given.case_types)
    return _back(given.person, "The case types are saved.")


@router.post("/link")
async def link(request: Request, caller: Admin, form: Form) -> Response:
    given = parse(Link, form)
    await staff.link(platform_of(request), caller, given.person, given.applicant)
    return _back(given.person, "The link is recorded.")


@router.post("/unlink")
async def unlink(request: Request, caller: Admin, form: Form) -> Response:
    given = parse(Unlink, form)
    await staff.unlink(platform_of(request), caller, given.person, given.id)
    return _back(given.person, "The link is removed.")


@router.post("/sign-out")
async def sign_out(request: Request, caller: Admin, form: Form) -> Response:
    person = person_name(parse(About, form).person)
    async with platform_of(request).transaction() as tx:
        await sessions.end_all(tx, caller.tenant, person, caller.person)
    return _back(person, "Their sessions have ended.")
