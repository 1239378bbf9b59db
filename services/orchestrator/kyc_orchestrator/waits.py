"""The nodes that wait. A resumed node runs again from its top, so each interrupts first.

`answers.py` decides which events answer which question.
"""

from typing import Any

from langgraph.types import interrupt

from kyc_orchestrator import versions
from kyc_orchestrator.evidence import current_results, evidence_digest, with_standing_hits
from kyc_orchestrator.state import Audit, State
from kyc_shared.approval import refusal
from kyc_shared.events.cases import Decision
from kyc_shared.events.checks import CHECKS, DOCUMENTS, CheckResult


def wait_for_checks(state: State) -> State:
    answered = {result["check"] for result in current_results(state)}
    awaited = {check: asked for check, asked in state["requests"].items() if check not in answered}
    answer = interrupt({"kind": "checks", "awaited": awaited})
    results = [with_standing_hits(state, result) for result in answer["results"]]
    update: State = {"world": answer["world"], "checks": results, "next": "results"}
    for result in results:
        # Whoever a document has ever named stays a subject, even if that document is replaced.
        if holder := result["holder"]:
            earlier = (each for each in state.get("holders", []) if each != holder)
            update["holders"] = [*earlier, holder]
    if "inputs" in answer:
        return _upgraded(state, update | _amended(state, answer, state.get("awaited_document")))
    # A thread that waits here under an approval is only being rescreened: it is decided.
    decided = (state.get("decision") or {}).get("decision") == "approve"
    return update if decided else _upgraded(state, update)


def review(state: State) -> State:
    unreadable = {p: why for r in current_results(state) for p, why in r["unreadable"].items()}
    answer = interrupt(_case_question("review", state, unreadable))
    if "inputs" in answer:
        return _upgraded(state, _amended(state, answer, None))
    return _upgraded(state, _decided(state, answer))


def wait_for_documents(state: State) -> State:
    wanted = dict.fromkeys(_parts(state["rerun"]), "requested")
    answer = interrupt(_case_question("documents", state, wanted))
    if "inputs" in answer:
        return _upgraded(state, _amended(state, answer, state["rerun"]))
    return _upgraded(state, _decided(state, answer))


def wait_for_bank(state: State) -> State:
    answer = interrupt({"kind": "bank"})
    update: State = {"world": answer["world"], "next": answer["resolution"]}
    if answer["resolution"] == "opened":
        update["account_number"] = answer["account_number"]
    return update


def _case_question(kind: str, state: State, replaceable: dict[Any, str]) -> dict[str, Any]:
    return {
        "kind": kind,
        "round": state["case"]["round"],
        "evidence_digest": evidence_digest(state),
        "replaceable": replaceable,
    }


def _upgraded(state: State, update: State) -> State:
    """Move an undecided thread to the latest version's checks, if the policy says so."""
    old, new = state["graph_version"], versions.latest()
    if old == new or not update["world"]["upgrade"] or update["next"] in ("reject", "expire"):
        return update
    effects = [*update.get("effects", []), Audit("thread.upgraded", {"from": old, "to": new})]
    return {**update, "graph_version": new, "effects": effects}


def _parts(wanted: str | None) -> list[str]:
    return [part for check in CHECKS if check == wanted for part in DOCUMENTS[check]]


def _amended(state: State, answer: dict[str, Any], awaited: str | None) -> State:
    """A request for the `awaited` check's document stands until one of its parts is new."""
    old, new = state["inputs"]["documents"], answer["inputs"]["documents"]
    arrived = any(old.get(part) != new.get(part) for part in _parts(awaited))
    return {
        "awaited_document": None if arrived else awaited,
        "world": answer["world"],
        "inputs": answer["inputs"],
        "decision": None,
        "next": "amended",
    }


def _decided(state: State, answer: dict[str, Any]) -> State:
    decision = Decision.model_validate(answer["decision"])
    results = [CheckResult.model_validate(result) for result in current_results(state)]
    if cause := refusal(decision, results):
        effects = [Audit("decision.refused", {"cause": cause, **answer["decision"]})]
        return {"world": answer["world"], "rerun": None, "next": "refused", "effects": effects}
    more = decision.decision == "request_more"
    return {
        "world": answer["world"],
        "decision": answer["decision"],
        "rerun": decision.check if more else None,
        "next": "request_document" if more and decision.new_document else decision.decision,
        "effects": [Audit("decision.accepted", answer["decision"], decision.deciders[-1].person)],
    }
