"""A case in a few plain sentences, made by code from its compact results."""

from collections import Counter

from kyc_review.cases import Case
from kyc_shared.approval import hits_of
from kyc_shared.events.checks import CheckResult

CHECK_NAMES = {"identity": "identity check", "address": "address check", "sanctions": "screening"}
ENDINGS = {
    "fail": "failed",
    "inconclusive": "was inconclusive",
    "vendor_error": "could not be completed",
}
HIT_KINDS = {"sanction": "sanctions", "pep": "PEP"}


def summarise(case: Case) -> str:
    snapshot = case.snapshot
    sentences = [_hits(snapshot.checks)]
    if case.kind == "onboarding":
        sentences += _checks(snapshot.checks, snapshot.inputs.kind == "company")
    elif "entry_delisted" in snapshot.reason_codes:
        sentences.append("An entry that matched this customer has left its list.")
    elif case.kind == "renewal":
        sentences.append("This customer's verification must be renewed.")
    if others := len(set(case.linked) - {snapshot.inputs.renews}):
        sentences.append(f"It is linked to {others} other application{'s' * (others > 1)}.")
    if snapshot.inputs.renews and case.kind == "onboarding":
        sentences.append("It renews a customer's verification, and opens no account.")
    if snapshot.round > 1:
        sentences.append(f"This is review round {snapshot.round}.")
    return " ".join(filter(None, sentences)) or "The checks are running."


def _hits(results: list[CheckResult]) -> str:
    counts = Counter(HIT_KINDS[hit.kind] for hit in hits_of(results))
    found = [f"{n} possible {kind} match{'es' * (n > 1)}" for kind, n in counts.items()]
    return f"Screening found {' and '.join(found)}." if found else ""


def _checks(results: list[CheckResult], is_company: bool) -> list[str]:
    sentences = ["This is a company, which always needs an analyst."] if is_company else []
    hitless = [result for result in results if not result.hits]
    for result in results:
        if result.status != "pass" and not (result.hits and result.screening):
            ending = ENDINGS.get(result.status, "gave a result that is not known")
            sentences.append(f"The {CHECK_NAMES[result.check]} {ending}.")
    passed = [result.check for result in hitless if result.status == "pass"]
    if documents := [check for check in passed if check != "sanctions"]:
        sentences.append(f"The {' and '.join(documents)} check{'s' * (len(documents) > 1)} passed.")
    if "sanctions" in passed:
        sentences.append("Screening found no match.")
    return sentences
