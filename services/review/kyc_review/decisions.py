"""Takes an analyst's decision, and passes it to the thread that owns the case."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StringConstraints, model_validator

from kyc_review.cases import Case, CaseStatus, read_case
from kyc_review.history import Words
from kyc_review.permits import read_permit
from kyc_shared import reasons
from kyc_shared.approval import REFUSALS, refusal
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict, Forbidden, Invalid
from kyc_shared.events.cases import CaseDecided, Decider, Decision, Verdict
from kyc_shared.events.checks import Check
from kyc_shared.hits import CaseHit, read_hits
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

ReasonCode = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]


class DecisionRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    decision: Literal["approve", "reject", "request_more"]
    justification: Words
    reason_codes: list[ReasonCode] = Field(default=[], max_length=20)
    check: Check | None = None
    new_document: StrictBool = Field(
        default=False, description="With request_more: wait for a new document for that check."
    )
    hit_verdicts: dict[str, Verdict | StrictBool] = Field(
        default={}, description="By the hit's `id` or `entry_id`. `true` is a true match."
    )
    evidence_digest: str | None = Field(
        default=None, description="If given, the decision is refused unless it is still the case's."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.decision == "reject" and not self.reason_codes:
            raise ValueError("a rejection needs reason_codes")
        if (self.decision == "request_more") != (self.check is not None):
            raise ValueError("request_more needs a check, and no other decision takes one")
        if self.new_document and self.check not in ("identity", "address"):
            raise ValueError("new_document goes with request_more for identity or address")
        return self


async def decide(
    platform: Platform, caller: Caller, case_id: str, request: DecisionRequest
) -> CaseStatus:
    """Return the case's new status. A decision that is refused is audited too."""
    async with platform.transaction() as tx:
        case = await read_case(tx.db, caller.tenant, case_id, lock=True)
        try:
            return await _take(platform, tx, caller, case, request)
        except (Conflict, Forbidden, Invalid) as error:
            refused = error
        detail = {"case": case.id, "decision": request.decision, "status": case.status}
        cause = type(refused).__name__.lower()
        tx.audit(
            case.tenant, case.subject, caller.person, "decision.declined", cause=cause, **detail
        )
    raise refused


async def _take(
    platform: Platform, tx: Transaction, caller: Caller, case: Case, request: DecisionRequest
) -> CaseStatus:
    snapshot = case.snapshot
    if not case.claimable:
        raise Conflict(f"This case is {case.status.replace('_', ' ')}, and takes no decision.")
    if not case.decidable and request.decision != "reject":
        raise Conflict("This case is waiting for the applicant, and can only be rejected.")
    if request.evidence_digest not in (None, snapshot.evidence_digest):
        raise Conflict("The evidence has changed since you read the case.")
    if case.claimed_by != caller.person:
        raise Conflict("Only the holder of the claim decides. Claim the case first.")
    (await read_permit(tx.db, caller)).check(case)
    if request.new_document and case.kind == "onboarding":
        policy = await platform.policies.in_force(case.tenant, tx.db)
        if snapshot.inputs.revision > policy.onboarding.max_replacements:
            raise Conflict("The applicant has no replacements left, so cannot send a new document.")
    box = await platform.vault.open(case.tenant, snapshot.owner, db=tx.db)
    verdicts = _verdicts_by_id(request, await read_hits(box, snapshot.checks))
    # A code outside the catalogue is free text, so it stays in the vault with the justification.
    known = reasons.catalogue()
    codes = [code if code in known else "other" for code in map(str.lower, request.reason_codes)]
    words = box.add("justification", request.model_dump(include={"justification", "reason_codes"}))
    decider = Decider(person=caller.person, role=caller.role, at=tx.now, justification=words)
    first = case.first_approval if request.decision == "approve" else None
    if first and verdicts and first.hit_verdicts != verdicts:
        raise Conflict("Your verdicts differ from the first approval's. Reject, or request more.")
    decision = Decision(
        decision=request.decision,
        round=snapshot.round,
        evidence_digest=snapshot.evidence_digest,
        deciders=[*(first.deciders if first else []), decider],
        reason_codes=list(dict.fromkeys(codes)),
        check=request.check,
        new_document=request.new_document,
        hit_verdicts=verdicts,
    )
    cause = refusal(decision, snapshot.checks, case.kind)
    needs_second = cause == "second_approval_missing" and first is None
    if cause and not needs_second:
        raise (Invalid if cause == "verdict_missing" else Conflict)(REFUSALS[cause])
    box.store(tx)
    return await record(tx, case, decision, needs_second)


async def record(tx: Transaction, case: Case, decision: Decision, needs_second: bool) -> CaseStatus:
    """Send a decision on a locked case to its thread, or hold it for a second person."""
    status: CaseStatus = "awaiting_second_approval" if needs_second else "pending"
    detail = decision.model_dump(mode="json")
    await tx.db.execute(
        "UPDATE cases SET status = $2, first_approval = $3, claimed_by = NULL, "
        "claim_expires_at = NULL, assigned_to = NULL, escalated_at = NULL, updated_at = now() "
        "WHERE id = $1",
        *(case.id, status, detail if needs_second else None),
    )
    if not needs_second:
        decided = CaseDecided(case_id=case.id, kind=case.kind, decision=decision)
        tx.emit(case.tenant, case.subject, decided)
    action = "decision.first_approval" if needs_second else "decision.taken"
    tx.audit(
        case.tenant, case.subject, decision.deciders[-1].person, action, case=case.id, **detail
    )
    return status


def _verdicts_by_id(request: DecisionRequest, hits: list[CaseHit]) -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = {}
    for key, given in request.hit_verdicts.items():
        named = [hit for hit in hits if key in (hit.id, hit.entry_id)]
        if not named:
            raise Invalid(f"hit_verdicts: this case has no hit {key}.")
        if len({hit.list for hit in named}) > 1:
            raise Invalid(f"hit_verdicts: several lists have an entry {key}. Use each hit's id.")
        verdict: Verdict = "true_match" if given in (True, "true_match") else "false_match"
        for hit in named:
            if verdicts.setdefault(hit.id, verdict) != verdict:
                raise Invalid(f"hit_verdicts: {hit.id} has two different verdicts.")
    return verdicts
