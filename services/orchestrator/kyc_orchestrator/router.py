"""The whole approval rule. Nothing else leads to an account."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from kyc_orchestrator.evidence import current_results, due_checks, evidence_digest
from kyc_orchestrator.state import Result, State
from kyc_orchestrator.versions import REQUIRED_CHECKS
from kyc_shared.events.checks import CHECKS

Route = Literal["open_account", "review"]
NextStep = Literal["check_again", "request_document", "rescreen", "review", "open_account", "renew"]


def route(results: Sequence[Result], required: Sequence[str] = CHECKS) -> Route:
    """Open on exactly one `pass` from each check, with no hit. All else goes to review."""
    one_each = sorted(str(result.get("check")) for result in results) == sorted(required)
    clean = all(result.get("status") == "pass" and result.get("hits") == [] for result in results)
    return "open_account" if one_each and clean and screening_of(results) else "review"


def next_step(state: State) -> NextStep:
    if due_checks(state):
        return "check_again"
    if state.get("awaited_document"):
        return "request_document"
    if not (passes_by_itself(state) or approval_stands(state)):
        return "review"
    if not screening_is_current(state):
        return "rescreen"
    return "renew" if state["inputs"].get("renews") else "open_account"


def passes_by_itself(state: State) -> bool:
    """A company always needs an analyst, and so does whatever has once been in review."""
    if state["inputs"]["kind"] != "person" or "case" in state:
        return False
    return route(current_results(state), REQUIRED_CHECKS[state["graph_version"]]) == "open_account"


def approval_stands(state: State) -> bool:
    """An approval covers the evidence that its analysts saw, and no other."""
    decision = state.get("decision")
    return (
        decision is not None
        and decision["decision"] == "approve"
        and decision["evidence_digest"] == evidence_digest(state)
    )


def screening_is_current(state: State) -> bool:
    """No list or policy has changed since the screening, and no list has gone stale."""
    world = state["world"]
    same_policy = [
        r for r in current_results(state) if r["policy_version"] == world["policy_version"]
    ]
    screening = screening_of(same_policy)
    if screening is None or screening["list_seq"] < world["list_seq"]:
        return False
    until = screening["valid_until"]
    return until is None or datetime.fromisoformat(world["now"]) < datetime.fromisoformat(until)


def screening_of(results: Sequence[Result]) -> Result | None:
    """The proof that the sanctions check ran to its end."""
    return next((r.get("screening") for r in results if r.get("check") == "sanctions"), None)
