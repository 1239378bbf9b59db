"""Which results still count, and what an analyst is shown."""

from kyc_orchestrator.state import Result, State
from kyc_orchestrator.versions import REQUIRED_CHECKS
from kyc_shared.events.checks import DOCUMENTS, Check
from kyc_shared.hits import HIT_REASONS
from kyc_shared.ids import digest


def inputs_digest(state: State, check: Check) -> str:
    """A digest of all that a check reads. Vault references never change their meaning."""
    inputs = state["inputs"]
    documents = [inputs["documents"].get(part) for part in DOCUMENTS[check]]
    holders = sorted(state.get("holders", [])) if check == "sanctions" else []
    return digest([inputs["details"], documents, holders])


def due_checks(state: State) -> list[Check]:
    """The checks that have not been requested on today's inputs, or that must run again."""
    requests = state.get("requests", {})
    return [
        check
        for check in REQUIRED_CHECKS[state["graph_version"]]
        if check == state.get("rerun")
        or check not in requests
        or requests[check]["inputs_digest"] != inputs_digest(state, check)
    ]


def current_results(state: State) -> list[Result]:
    """The results that answer the latest requests: a new request voids the old result at once."""
    requests = state.get("requests", {})
    return [r for r in state["checks"] if answers(r, requests.get(r["check"]))]


def answers(result: Result, request: object) -> bool:
    return request == {"attempt": result["attempt"], "inputs_digest": result["inputs_digest"]}


def with_standing_hits(state: State, result: Result) -> Result:
    """A screening that did not complete clears nothing, so it keeps the hits of the one before."""
    before = next((r for r in state.get("checks", []) if r["check"] == result["check"]), None)
    if result["screening"] or not before or not before["hits"]:
        return result
    codes = [code for code in before["reason_codes"] if code in HIT_REASONS.values()]
    return result | {
        "hits": before["hits"],
        "reason_codes": [*codes, *result["reason_codes"]],
        "evidence": before["evidence"] | result["evidence"],
    }


def evidence_digest(state: State) -> str:
    """A digest of what a decision rests on. A rescreen with the same hits leaves it unchanged."""
    seen = [
        [result["status"], bool(result["screening"]), sorted(hit["id"] for hit in result["hits"])]
        if result["check"] == "sanctions"
        else result
        for result in current_results(state)
    ]
    return digest([state["inputs"], seen])


def review_reasons(state: State) -> list[str]:
    """Why an analyst is needed."""
    reasons = ["company_application"] if state["inputs"]["kind"] == "company" else []
    for result in current_results(state):
        if result["status"] != "pass" or result["hits"]:
            reasons += result["reason_codes"] or ["check_not_passed"]
    return list(dict.fromkeys(reasons)) or ["checks_run_again"]
