"""The parent graph's state. It holds JSON only: IDs, codes and vault references."""

from dataclasses import dataclass, field
from typing import Annotated, Any, TypedDict

from kyc_shared.graphs.runner import Effects

Result = dict[str, Any]  # a CheckResult, as JSON


def latest_by_check(known: list[Result], new: list[Result]) -> list[Result]:
    """Keep one result for each check: that of the highest attempt, and of those the first."""
    kept: dict[str, Result] = {}
    for result in (*known, *new):
        if result["check"] not in kept or result["attempt"] > kept[result["check"]]["attempt"]:
            kept[result["check"]] = result
    return [kept[check] for check in sorted(kept)]


class World(TypedDict):
    """What was true when the thread last woke. Nodes read this, so a replay decides the same."""

    now: str
    list_seq: int
    policy_version: str
    upgrade: bool  # whether the policy moves undecided threads to the latest graph version


class Request(TypedDict):
    attempt: int
    inputs_digest: str


class Case(TypedDict):
    round: int
    version: int


class State(TypedDict, total=False):
    application_id: str
    graph_version: int
    started_at: str
    world: World
    inputs: dict[str, Any]  # an Inputs
    holders: list[str]
    requests: dict[str, Request]  # the latest for each check
    checks: Annotated[list[Result], latest_by_check]
    rerun: str | None  # a check to run again although its inputs are unchanged
    awaited_document: str | None  # a check whose requested document an amendment did not bring
    case: Case  # present once an analyst has been asked
    decision: dict[str, Any] | None  # the last Decision that was accepted
    account_number: str
    next: str  # where a waiting node's answer leads
    effects: Effects


@dataclass(frozen=True)
class Audit:
    """An effect: add this to the audit trail."""

    action: str
    detail: dict[str, Any] = field(default_factory=dict)
    actor: str = "orchestrator"
