"""The cases API."""

from datetime import datetime
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel
from starlette.responses import HTMLResponse, Response

from kyc_review import claims, decisions, dossier, history
from kyc_review.cases import Case, CaseStatus, CaseType, read_case
from kyc_review.export import export_case
from kyc_review.queue import Filters, View, read_queue
from kyc_review.summary import summarise
from kyc_shared.auth import Caller
from kyc_shared.events.cases import CaseOutcome
from kyc_shared.events.checks import CheckResult
from kyc_shared.hits import CaseHit, read_hits
from kyc_shared.http import platform_of, require

router = APIRouter(prefix="/v1/cases", tags=["cases"])

Reader = Annotated[Caller, Depends(require("analyst", "senior", "auditor", "admin"))]
Analyst = Annotated[Caller, Depends(require("analyst", "senior"))]


class CaseSummary(BaseModel):
    id: str
    kind: str
    reference: str
    status: CaseStatus
    outcome: CaseOutcome | None
    application_id: str
    reason_codes: list[str]
    types: list[str]
    priority: int
    opened_at: datetime
    due_at: datetime
    claimed_by: str | None
    claim_expires_at: datetime | None
    escalated_at: datetime | None
    assigned_to: str | None

    @classmethod
    def of(cls, case: Case, **more: object) -> Self:
        owner = {"application_id": case.snapshot.owner}
        return cls.model_validate(dict(case.snapshot) | dict(case) | owner | more)


class CaseDetail(CaseSummary):
    summary: str
    round: int
    evidence_digest: str
    checks: list[CheckResult]
    hits: list[CaseHit]


class CasePage(BaseModel):
    items: list[CaseSummary]
    next_cursor: str | None


class DecisionTaken(BaseModel):
    id: str
    status: CaseStatus


class NewNote(BaseModel):
    text: history.Words


class Timeline(BaseModel):
    items: list[history.Entry]


@router.get("")
async def list_cases(
    request: Request,
    caller: Reader,
    status: CaseStatus | None = None,
    kind: str | None = None,
    reference: str | None = None,
    view: View | None = None,
    case_type: Annotated[CaseType | None, Query(alias="type")] = None,
    reason: str | None = None,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
) -> CasePage:
    """The queue, most urgent first. Closed cases appear only by `status`, `view` or `reference`."""
    held_by = caller.person if view == "mine" else None
    filters = Filters(view, status, kind, case_type, reason, reference, held_by=held_by)
    cases, more = await read_queue(platform_of(request).pool, caller.tenant, filters, cursor, limit)
    return CasePage(items=[CaseSummary.of(case) for case in cases], next_cursor=more)


@router.post("/next", responses={404: {}})
async def take_next_case(
    request: Request,
    caller: Analyst,
    case_type: Annotated[CaseType | None, Query(alias="type")] = None,
    reason: str | None = None,
) -> CaseSummary:
    """Claim the most urgent case that you may decide. 404 if there is none."""
    wanted = Filters(case_type=case_type, reason=reason)
    return CaseSummary.of(await claims.take_next(platform_of(request), caller, wanted))


@router.get("/{case_id}")
async def get_case(request: Request, case_id: str, caller: Reader) -> CaseDetail:
    platform = platform_of(request)
    async with platform.transaction() as tx:
        case = await read_case(tx.db, caller.tenant, case_id)
        box = await platform.vault.open(case.tenant, case.snapshot.owner, db=tx.db)
        hits = await read_hits(box, case.snapshot.checks)
        tx.audit(case.tenant, box.owner, caller.person, "vault.read", case=case.id, what="hits")
    return CaseDetail.of(case, hits=hits, summary=summarise(case))


@router.post("/{case_id}/claim")
async def claim_case(request: Request, case_id: str, caller: Analyst) -> CaseSummary:
    return CaseSummary.of(await claims.claim(platform_of(request), caller, case_id))


@router.post("/{case_id}/decision", status_code=202)
async def decide_case(
    request: Request, case_id: str, decision: decisions.DecisionRequest, caller: Analyst
) -> DecisionTaken:
    """The case shows `pending` until its thread has accepted the decision."""
    status = await decisions.decide(platform_of(request), caller, case_id, decision)
    return DecisionTaken(id=case_id, status=status)


@router.post("/{case_id}/release")
async def release_case(request: Request, case_id: str, caller: Analyst) -> CaseSummary:
    return CaseSummary.of(await claims.release(platform_of(request), caller, case_id))


@router.post("/{case_id}/notes", status_code=204)
async def add_note(request: Request, case_id: str, note: NewNote, caller: Analyst) -> None:
    await history.add_note(platform_of(request), caller, case_id, note.text)


@router.get("/{case_id}/timeline")
async def get_timeline(request: Request, case_id: str, caller: Reader) -> Timeline:
    """Every step, note and justification, oldest first."""
    platform = platform_of(request)
    case = await read_case(platform.pool, caller.tenant, case_id)
    await dossier.audit_reading(platform, caller, case, "timeline")
    return Timeline(items=await history.read_history(platform, case, with_reads=False))


@router.get("/{case_id}/export", response_class=HTMLResponse)
async def get_export(request: Request, case_id: str, caller: Reader) -> Response:
    """The case with its evidence and documents, as one self-contained HTML file."""
    return await export_case(request, caller, case_id)
