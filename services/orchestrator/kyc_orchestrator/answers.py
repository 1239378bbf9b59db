"""Whether an event answers the question at which a thread waits. If not, it changes nothing."""

from dataclasses import dataclass, field
from typing import Any

from kyc_orchestrator.evidence import answers
from kyc_orchestrator.state import Result
from kyc_shared.events import Payload
from kyc_shared.events.accounts import AccountCreated, OpeningResolved, opening_key
from kyc_shared.events.applications import ApplicationSubmitted
from kyc_shared.events.cases import CaseDecided
from kyc_shared.events.checks import CheckCompleted

Answer = dict[str, Any]

DECISIONS_BY_QUESTION = {
    "review": ("approve", "reject", "request_more", "expire"),
    "documents": ("reject", "expire"),
}


@dataclass
class Waiting:
    """A paused thread. Results collect here, so that the graph resumes once, after the last."""

    interrupt_id: str
    question: dict[str, Any]
    arrived: list[Result] = field(default_factory=list)


class Unwanted(Exception):
    """The event is late, repeated, or for another question."""


def answer_from(data: Payload, waiting: Waiting, thread_id: str, revision: int) -> Answer | None:
    """The answer to resume with, or None if the event was kept and more are awaited."""
    question = waiting.question
    match data, question["kind"]:
        case CheckCompleted(result=completed), "checks":
            result = completed.model_dump(mode="json")
            repeated = any(each["check"] == completed.check for each in waiting.arrived)
            if repeated or not answers(result, question["awaited"].get(completed.check)):
                raise Unwanted
            waiting.arrived.append(result)
            complete = len(waiting.arrived) == len(question["awaited"])
            return {"results": waiting.arrived} if complete else None
        case ApplicationSubmitted(inputs=inputs), "checks" | "review" | "documents" if (
            inputs.revision > revision
        ):
            return {"inputs": inputs.model_dump(mode="json"), "results": waiting.arrived}
        case CaseDecided(decision=decision), kind if (
            decision.decision in DECISIONS_BY_QUESTION.get(kind, ())
            and decision.round == question["round"]
            and decision.evidence_digest == question["evidence_digest"]
        ):
            return {"decision": decision.model_dump(mode="json")}
        case AccountCreated() as reply, "bank" if reply.idempotency_key == opening_key(thread_id):
            return {"resolution": "opened", "account_number": reply.account_number}
        case OpeningResolved() as staff, "bank" if (
            staff.resolution != "opened" or staff.account_number
        ):
            return staff.model_dump()
    raise Unwanted
