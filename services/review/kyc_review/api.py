"""The cases API."""

from datetime import datetime
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel

from kyc_review import claims, decisions
from kyc_review.cases import Case, CaseStatus, read_case, read_queue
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
    priority: int
    opened_at: datetime
    due_at: datetime
    claimed_by: str | None
    claim_expires_at: datetime | None

    @classmethod
    def of(cls, case: Case, **more: object) -> Self:
        owner = {"application_id": case.snapshot.owner}
        return cls.model_validate(dict(case.snapshot) | dict(case) | owner | more)


class CaseDetail(CaseSummary):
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


@router.get("")
async def list_cases(
    request: Request,
    caller: Reader,
    status: CaseStatus | None = None,
    kind: str | None = None,
    reference: str | None = None,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
) -> CasePage:
    """The queue, most urgent first. Closed cases appear only by `status` or `reference`."""
    filters = {"status": status, "kind": kind, "reference": reference}
    cases, more = await read_queue(platform_of(request).pool, caller.tenant, filters, cursor, limit)
    return CasePage(items=[CaseSummary.of(case) for case in cases], next_cursor=more)


@router.get("/{case_id}")
async def get_case(request: Request, case_id: str, caller: Reader) -> CaseDetail:
    platform = platform_of(request)
    async with platform.transaction() as tx:
        case = await read_case(tx.db, caller.tenant, case_id)
        box = await platform.vault.open(case.tenant, case.snapshot.owner, db=tx.db)
        hits = await read_hits(box, case.snapshot.checks)
        tx.audit(case.tenant, box.owner, caller.person, "vault.read", case=case.id, what="hits")
    return CaseDetail.of(case, hits=hits)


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
