"""The case page, and what an analyst does on it."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Any

import orjson
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import Response, StreamingResponse

from kyc_review import claims, decisions, dossier, history
from kyc_review.api import NewNote
from kyc_review.cases import Case, read_case
from kyc_review.console.shell import Analyst, Form, Staff, filled, pages, parse
from kyc_review.decisions import DecisionRequest
from kyc_review.drafts import Drafter
from kyc_review.export import File, export_case
from kyc_review.permits import read_permit
from kyc_review.summary import summarise
from kyc_shared import reasons, web
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict, Forbidden, Invalid, NotFound
from kyc_shared.http import STATUSES, field_faults, platform_of

VERDICT = "verdict:"

router = web.page_router("/cases/{case_id}")


@router.get("")
async def case_page(request: Request, case_id: str, caller: Staff) -> Response:
    return await _show(request, caller, case_id)


async def _show(
    request: Request,
    caller: Caller,
    case_id: str,
    typed: ImmutableMultiDict[str, Any] | None = None,
    fault: str = "",
    status_code: int = 200,
) -> Response:
    """With `typed`, a refused decision comes back as it was written."""
    platform = platform_of(request)
    case = await read_case(platform.pool, caller.tenant, case_id)
    await dossier.audit_reading(platform, caller, case, "case")
    bar = (await read_permit(platform.pool, caller)).bar(case)
    mine = case.claimed_by == caller.person
    codes = case.snapshot.reason_codes if case.decidable else case.reason_codes
    return pages.render(
        request,
        "case.html",
        status_code,
        case=case,
        state=_state(case),
        summary=summarise(case),
        codes=codes,
        playbook=await request.app.state.playbook.notes(case.tenant, codes),
        drafts=request.app.state.drafter is not None,
        dossier=await dossier.read_dossier(platform, case.tenant, case.snapshot),
        related=await dossier.read_related(platform, case),
        history=await history.read_history(platform, case, with_reads=False),
        bar=bar,
        mine=mine,
        may_reveal=not {"analyst", "senior"}.isdisjoint(web.session_of(request).roles),
        deciding=case.claimable and not bar and (mine or typed is not None),
        grounds=[each for each in reasons.catalogue().values() if each.source == "decisions"],
        typed=typed or ImmutableMultiDict(),
        fault=fault,
        now=datetime.now(UTC),
    )


def _state(case: Case) -> str:
    return f"{case.status}.{case.snapshot.version}"


@router.get("/changes")
async def changes(request: Request, case_id: str, seen: str, caller: Staff) -> Response:
    """Tells an open page that its case has moved on. It reads nothing from the vault."""
    case = await read_case(platform_of(request).pool, caller.tenant, case_id)
    return pages.render(request, "case_changes.html", case=case, state=_state(case), seen=seen)


@router.post("/claim")
async def claim(request: Request, case_id: str, caller: Analyst) -> Response:
    try:
        await claims.claim(platform_of(request), caller, case_id)
    except Conflict as error:
        return await _show(request, caller, case_id, fault=str(error), status_code=409)
    return web.redirect(f"/cases/{case_id}")


@router.post("/release")
async def release(request: Request, case_id: str, caller: Analyst) -> Response:
    await claims.release(platform_of(request), caller, case_id)
    return web.redirect(f"/cases/{case_id}", "The case is back in the queue.")


@router.post("/notes")
async def add_note(request: Request, case_id: str, caller: Analyst, form: Form) -> Response:
    await history.add_note(platform_of(request), caller, case_id, parse(NewNote, form).text)
    return web.redirect(f"/cases/{case_id}#activity")


@router.post("/decision")
async def decide(request: Request, case_id: str, caller: Analyst, form: Form) -> Response:
    try:
        status = await decisions.decide(platform_of(request), caller, case_id, _decision(form))
    except RequestValidationError as error:
        faults = (f"{f['field']}: {f['detail']}".lstrip(": ") for f in field_faults(error.errors()))
        fault = "; ".join(faults).replace("_", " ").capitalize() + "."
        return await _show(request, caller, case_id, form, fault, 422)
    except (Conflict, Forbidden, Invalid) as error:
        return await _show(request, caller, case_id, form, str(error), STATUSES[type(error)])
    held = "Your approval is recorded. The case now waits for a senior."
    return web.redirect(
        f"/cases/{case_id}", "Your decision is recorded." if status == "pending" else held
    )


def _decision(form: ImmutableMultiDict[str, Any]) -> DecisionRequest:
    """The form has fields for every decision, and only the chosen one's count."""
    fields = filled(form)
    chosen = fields.get("decision")
    check, _, new_document = fields.get("ask", "").partition(":")
    only_for: dict[str | None, dict[str, object]] = {
        "reject": {"reason_codes": form.getlist("reason_codes")},
        "request_more": {"check": check or None, "new_document": bool(new_document)},
    }
    return parse(
        DecisionRequest,
        {name: fields.get(name) for name in ("decision", "justification")},
        evidence_digest=fields.get("evidence_digest", ""),
        hit_verdicts={k[len(VERDICT) :]: v for k, v in fields.items() if k.startswith(VERDICT)},
        **only_for.get(chosen, {}),
    )


@router.get("/files/{ref}")
async def file(request: Request, case_id: str, ref: str, caller: Staff) -> Response:
    content = await dossier.read_file(platform_of(request), caller, case_id, ref)
    return File(content).response(ref.rpartition("_")[0])


@router.post("/files/{ref}/reveal")
async def reveal(request: Request, case_id: str, ref: str, caller: Analyst) -> Response:
    content = await dossier.reveal_file(platform_of(request), caller, case_id, ref)
    return File(content).response(ref.rpartition("_")[0])


@router.get("/export")
async def export(request: Request, case_id: str, caller: Staff) -> Response:
    return await export_case(request, caller, case_id)


@router.get("/draft")
async def draft(request: Request, case_id: str, caller: Staff) -> Response:
    """The drafted brief as server-sent events."""
    platform = platform_of(request)
    case = await read_case(platform.pool, caller.tenant, case_id)
    drafter: Drafter | None = request.app.state.drafter
    if drafter is None:
        raise NotFound("No language model is configured.")
    await dossier.audit_reading(platform, caller, case, "draft")

    async def events() -> AsyncIterator[bytes]:
        async for name, data in drafter.follow(case):
            yield b"event: %s\ndata: %s\n\n" % (name.encode(), orjson.dumps(data))

    unbuffered = {"X-Accel-Buffering": "no"}
    return StreamingResponse(events(), media_type="text/event-stream", headers=unbuffered)
