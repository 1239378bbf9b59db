"""What a thread tells the review queue, and the decisions that come back."""

from datetime import datetime
from typing import Literal

from kyc_shared.events import topics
from kyc_shared.events.applications import Inputs
from kyc_shared.events.checks import Check, CheckResult
from kyc_shared.events.envelope import Code, Compact, Payload, Token

Verdict = Literal["true_match", "false_match"]
CaseOutcome = Literal["approved", "rejected", "expired"]


class CaseSnapshot(Compact):
    """All that review knows of a case. The highest version wins, so order cannot matter."""

    id: Token
    kind: Code  # `onboarding` cases belong to the orchestrator, all others to monitoring
    version: int
    status: Literal["open", "checking", "waiting_for_applicant", "closed"]
    outcome: CaseOutcome | None = None
    round: int
    evidence_digest: Token
    reason_codes: list[Code]
    checks: list[CheckResult]
    inputs: Inputs
    # The application or customer whose vault key opens the references above.
    owner: Token
    # The client's ID for an owner who has no application.
    reference: str | None = None


class CaseOpened(Payload):
    """A review round began. The subject is the thread that waits for the decision."""

    type = "case.opened"
    topic = topics.CASES
    consumers = ("review",)

    case: CaseSnapshot


class CaseUpdated(CaseOpened):
    """A case left the queue for a while, or closed."""

    type = "case.updated"


class Decider(Compact):
    person: str
    role: Code
    at: datetime
    justification: Token | None = None  # a vault reference; the scheduler gives none


class Decision(Compact):
    decision: Literal["approve", "reject", "request_more", "expire"]
    round: int
    evidence_digest: Token
    deciders: list[Decider]
    reason_codes: list[Code] = []
    check: Check | None = None
    new_document: bool = False
    hit_verdicts: dict[Token, Verdict] = {}


class CaseDecided(Payload):
    """Review took a decision. It stands only once the subject's thread accepts it."""

    type = "case.decided"

    case_id: Token
    kind: Code
    decision: Decision

    def route(self) -> tuple[str, tuple[str, ...]]:
        if self.kind == "onboarding":
            return topics.DECISIONS, ("orchestrator",)
        return topics.MONITORING, ("monitoring",)
