"""The nodes that act. None does I/O: each returns its events and audit records as `effects`."""

from datetime import datetime
from typing import Any

from kyc_orchestrator import versions
from kyc_orchestrator.evidence import (
    current_results,
    due_checks,
    evidence_digest,
    inputs_digest,
    review_reasons,
)
from kyc_orchestrator.router import approval_stands, next_step, screening_of
from kyc_orchestrator.state import Audit, Case, State
from kyc_shared.events.accounts import (
    AccountOpened,
    AccountRequested,
    Outcome,
    RiskTier,
    opening_key,
)
from kyc_shared.events.cases import CaseOpened, CaseSnapshot, CaseUpdated
from kyc_shared.events.checks import CheckRequested
from kyc_shared.events.customers import CustomerApproved, RenewalRejected
from kyc_shared.ids import digest

ENDINGS = {"reject": "rejected", "not_opened": "rejected", "expire": "expired"}


def intake(state: State) -> State:
    return {"graph_version": versions.latest(), "started_at": state["world"]["now"]}


def request_checks(state: State) -> State:
    requests, world = dict(state.get("requests", {})), state["world"]
    attempts, effects = {}, list[Any]()
    for check in due_checks(state):
        attempts[check] = attempt = requests[check]["attempt"] + 1 if check in requests else 1
        requests[check] = {"attempt": attempt, "inputs_digest": inputs_digest(state, check)}
        effects.append(
            CheckRequested(
                check=check,
                **requests[check],
                inputs=state["inputs"],
                policy_version=world["policy_version"],
                list_seq=world["list_seq"],
                holders=state.get("holders", []) if check == "sanctions" else [],
            )
        )
    detail = {"attempts": attempts, "graph_version": state["graph_version"]}
    update: State = {"requests": requests, "rerun": None}
    update["effects"] = [*effects, Audit("checks.requested", detail)]
    # While an approval waits for its rescreen, the case stays pending.
    if "case" in state and not approval_stands(state):
        return _with_case(state, update, "checking")
    return update


def merge(state: State) -> State:
    """Results are merged by the state's reducer. This records what the router sees and says."""
    detail = {
        "results": {result["check"]: result["status"] for result in current_results(state)},
        "next": next_step(state),
        "list_seq": state["world"]["list_seq"],
    }
    return {"effects": [Audit("application.routed", detail)]}


def rescreen(state: State) -> State:
    return {"rerun": "sanctions"}


def open_case(state: State) -> State:
    case = state.get("case", {"round": 0, "version": 0})
    opened: Case = {"round": case["round"] + 1, "version": case["version"] + 1}
    snapshot = _snapshot(state, opened, "open")
    detail = snapshot.model_dump(include={"id", "round", "reason_codes", "evidence_digest"})
    effects = [CaseOpened(case=snapshot), Audit("case.opened", detail)]
    return {"case": opened, "decision": None, "effects": effects}


def ask_applicant(state: State) -> State:
    check = state["rerun"] or state["awaited_document"]
    effects = [Audit("document.requested", {"check": check})]
    update: State = {"rerun": check, "awaited_document": None, "effects": effects}
    return _with_case(state, update, "waiting_for_applicant")


def open_account(state: State) -> State:
    application_id = state["application_id"]
    request = AccountRequested(
        application_id=application_id,
        idempotency_key=opening_key(application_id),
        kind=state["inputs"]["kind"],
        risk_tier=_risk_tier(state),
    )
    detail = {
        "idempotency_key": request.idempotency_key,
        "automatic": "case" not in state,
        "screening": screening_of(current_results(state)),
        "evidence_digest": evidence_digest(state),
    }
    update: State = {"effects": [request, Audit("account.requested", detail)]}
    return _with_case(state, update, "closed", "approved") if "case" in state else update


def close(state: State) -> State:
    status = ENDINGS.get(state["next"], "approved")
    screening = screening_of(current_results(state))
    outcome = Outcome.model_validate(
        {
            "status": status,
            "at": state["world"]["now"],
            "automatic": "case" not in state,
            "inputs": state["inputs"],
            "policy_version": state["world"]["policy_version"],
            "account_number": state.get("account_number"),
            "holders": state.get("holders", []),
            "screened_through": screening["list_seq"] if screening else 0,
            "hit_verdicts": (state.get("decision") or {}).get("hit_verdicts", {}),
            "risk_tier": _risk_tier(state),
        }
    )
    number = outcome.account_number
    took = outcome.at - datetime.fromisoformat(state["started_at"])
    detail = {
        "account_number": number,
        "automatic": outcome.automatic,
        "took_s": took.total_seconds(),
    }
    effects: list[Any] = [outcome, Audit(f"application.{status}", detail)]
    if number:
        effects.append(AccountOpened(application_id=state["application_id"], account_number=number))
    if status == "approved":
        effects.append(CustomerApproved(outcome=outcome))
    elif status == "rejected" and outcome.inputs.renews:
        had_hits = any(result["hits"] for result in current_results(state))
        effects.append(RenewalRejected(outcome=outcome, had_hits=had_hits))
    if "case" in state and not number:
        return _with_case(state, {"effects": effects}, "closed", status)
    return {"effects": effects}


def _risk_tier(state: State) -> RiskTier | None:
    verdicts = (state.get("decision") or {}).get("hit_verdicts", {})
    return "high" if "true_match" in verdicts.values() else None


def _with_case(state: State, update: State, status: str, outcome: str | None = None) -> State:
    """Add to a node's update the news that the case's status changed."""
    case: Case = {"round": state["case"]["round"], "version": state["case"]["version"] + 1}
    news = CaseUpdated(case=_snapshot(state | update, case, status, outcome))
    return {**update, "case": case, "effects": [*update["effects"], news]}


def _snapshot(state: State, case: Case, status: str, outcome: str | None = None) -> CaseSnapshot:
    return CaseSnapshot.model_validate(
        {
            "id": f"case_{digest(state['application_id'])}",
            "kind": "onboarding",
            **case,
            "status": status,
            "outcome": outcome,
            "evidence_digest": evidence_digest(state),
            "reason_codes": review_reasons(state),
            "checks": current_results(state),
            "inputs": state["inputs"],
            "owner": state["application_id"],
        }
    )
