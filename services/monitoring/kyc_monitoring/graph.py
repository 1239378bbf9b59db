"""The monitoring graph. One thread for each case, with the case's ID as the thread ID.

No node does I/O: each returns its events and conclusions as `effects`.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from kyc_shared.approval import hits_of, refusal
from kyc_shared.events.applications import Inputs
from kyc_shared.events.cases import CaseOpened, CaseSnapshot, CaseUpdated, Decision
from kyc_shared.events.checks import CheckResult, HitRef
from kyc_shared.events.envelope import Compact
from kyc_shared.graphs.runner import Effects, Graph, inline
from kyc_shared.ids import digest

GRAPH_VERSION = 1
OUTCOMES = {"approve": "approved", "reject": "rejected", "expire": "expired"}


class Evidence(Compact):
    """What a case puts before an analyst."""

    reason_codes: list[str]
    checks: list[CheckResult] = []
    delisted: list[str] = []  # the hits whose entries have left their lists
    inputs: Inputs
    reference: str | None = None

    @property
    def digest(self) -> str:
        """A rescreen that finds the same hits leaves this unchanged."""
        hits = sorted(hit.id for hit in hits_of(self.checks))
        linked = [result.linked for result in self.checks]
        return digest([self.reason_codes, hits, self.delisted, linked])


class State(TypedDict, total=False):
    case_id: str
    graph_version: int
    kind: str
    owner: str
    evidence: dict[str, Any]  # an Evidence
    round: int
    decision: dict[str, Any]  # the last Decision that was accepted
    outcome: str  # set if the case ended with no decision
    next: str  # where the answer leads
    effects: Effects


@dataclass(frozen=True)
class Ruling:
    """An effect: a decision stands, with what it means for the hits."""

    decision: Decision
    cleared: list[HitRef]
    confirmed: list[HitRef]


@dataclass(frozen=True)
class Refused:
    """An effect: a decision does not stand."""

    decision: Decision
    cause: str


def open_case(state: State) -> State:
    update: State = {"round": state.get("round", 0) + 1}
    return update | {"effects": [CaseOpened(case=_snapshot(state | update, "open"))]}


def review(state: State) -> State:
    """Waits for a decision, for new evidence, or for the cause to go away by itself."""
    answer = interrupt({"kind": "review", "round": state["round"]})
    if "evidence" in answer:
        return {"evidence": answer["evidence"], "next": "new_evidence"}
    if "outcome" in answer:
        return {"next": "settled", "outcome": answer["outcome"]}
    decision = Decision.model_validate(answer["decision"])
    evidence = Evidence.model_validate(state["evidence"])
    if (decision.round, decision.evidence_digest) != (state["round"], evidence.digest):
        return {"next": "refused", "effects": [Refused(decision, "other_evidence")]}
    if cause := refusal(decision, evidence.checks, state["kind"]):
        return {"next": "refused", "effects": [Refused(decision, cause)]}
    if decision.decision == "expire" and state["kind"] == "renewal":
        return {"next": "refused", "effects": [Refused(decision, "renewal_still_due")]}
    effects = [_ruling(decision, hits_of(evidence.checks))]
    return {"next": decision.decision, "decision": answer["decision"], "effects": effects}


def _ruling(decision: Decision, hits: list[HitRef]) -> Ruling:
    """Only an approval clears a hit, because only an approval has had a second person.

    A hit that a rejection marks as false is therefore neither, and comes back in a new case.
    """
    false = [hit for hit in hits if decision.hit_verdicts.get(hit.id) == "false_match"]
    true = [hit for hit in hits if hit not in false]
    return Ruling(
        decision,
        cleared=false if decision.decision == "approve" else [],
        confirmed=true if decision.decision in ("approve", "reject") else [],
    )


def close(state: State) -> State:
    snapshot = _snapshot(state, "closed", state.get("outcome") or OUTCOMES[state["next"]])
    return {"effects": [CaseUpdated(case=snapshot)]}


def _snapshot(state: State, status: str, outcome: str | None = None) -> CaseSnapshot:
    evidence = Evidence.model_validate(state["evidence"])
    return CaseSnapshot.model_validate(
        {
            **dict(evidence),
            "id": state["case_id"],
            "kind": state["kind"],
            "owner": state["owner"],
            "round": state["round"],
            "version": state["round"] + (status == "closed"),
            "status": status,
            "outcome": outcome,
            "evidence_digest": evidence.digest,
        }
    )


AFTER_REVIEW: dict[Hashable, str] = {
    "new_evidence": "open_case",
    "request_more": "open_case",
    "refused": "open_case",
    "settled": "close",
    **dict.fromkeys(OUTCOMES, "close"),
}


def _answered(state: State) -> str:
    return state["next"]


def build() -> Graph:
    graph: StateGraph[Any, Any, Any, Any] = StateGraph(State)
    for node in (open_case, review, close):
        graph.add_node(node.__name__, inline(node))
    graph.add_edge(START, "open_case").add_edge("open_case", "review").add_edge("close", END)
    graph.add_conditional_edges("review", inline(_answered), AFTER_REVIEW)
    return graph.compile(name="monitoring")
