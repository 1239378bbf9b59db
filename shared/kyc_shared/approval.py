"""Which decisions may stand. Review applies this, and the case's own thread applies it again."""

from collections.abc import Sequence

from kyc_shared.events.cases import Decision
from kyc_shared.events.checks import CheckResult, HitRef

REFUSALS = {
    "screening_incomplete": "Nobody can approve without a completed screening. "
    "Request the sanctions check again.",
    "verdict_missing": "Approving over a hit needs a verdict on every hit.",
    "true_sanctions_match": "A true sanctions match can never be approved.",
    "second_approval_missing": "Approving over a hit needs a second person, who is a senior.",
    "unresolved_hit": "A case with an unresolved hit never expires.",
    "check_missing": "Name the check to run again.",
    "decider_missing": "A decision needs a person.",
}


def hits_of(results: Sequence[CheckResult]) -> list[HitRef]:
    return [hit for result in results for hit in result.hits]


def refusal(
    decision: Decision, results: Sequence[CheckResult], kind: str = "onboarding"
) -> str | None:
    """The key in `REFUSALS` that forbids this decision on these results, if any does."""
    if not decision.deciders:
        return "decider_missing"
    if decision.decision == "approve":
        # Other kinds of case open no account, and those without hits rest on no screening.
        needs_screening = kind == "onboarding" or hits_of(results)
        return _approval_refusal(decision, results) if needs_screening else None
    if decision.decision == "expire" and hits_of(results):
        return "unresolved_hit"
    if decision.decision == "request_more" and decision.check is None:
        return "check_missing"
    return None


def _approval_refusal(decision: Decision, results: Sequence[CheckResult]) -> str | None:
    if not any(result.check == "sanctions" and result.screening for result in results):
        return "screening_incomplete"
    hits, verdicts = hits_of(results), decision.hit_verdicts
    if any(hit.id not in verdicts for hit in hits):
        return "verdict_missing"
    if any(hit.kind != "pep" and verdicts[hit.id] != "false_match" for hit in hits):
        return "true_sanctions_match"
    first, last = decision.deciders[0], decision.deciders[-1]
    if hits and (first.person.casefold() == last.person.casefold() or last.role != "senior"):
        return "second_approval_missing"
    return None
