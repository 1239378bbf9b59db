"""The console's words for the codes that cases carry. A pair is a label and its tone."""

from kyc_review.cases import Case
from kyc_shared.application import countries

STATUSES = {
    "open": ("Open", "info"),
    "awaiting_second_approval": ("Needs second approval", "warn"),
    "pending": ("Applying the decision", ""),
    "checking": ("Checking again", ""),
    "waiting_for_applicant": ("With the applicant", ""),
    "approved": ("Approved", "good"),
    "rejected": ("Rejected", "bad"),
    "expired": ("Expired", ""),
}
# Outside onboarding, a decision is about a concern and not about an applicant.
OUTCOMES = {
    "monitoring": {"approved": ("Cleared", "good"), "rejected": ("Confirmed", "bad")},
    "renewal": {"approved": ("Verified", "good"), "rejected": ("Not verified", "bad")},
}

RESULTS = {
    "pass": ("Passed", "good"),
    "fail": ("Failed", "bad"),
    "inconclusive": ("Inconclusive", "warn"),
    "vendor_error": ("Not completed", "warn"),
}
PRIORITIES = (("Sanctions", "bad"), ("PEP", "warn"), ("Standard", ""))
VERDICTS = {"false_match": ("False match", "good"), "true_match": ("True match", "bad")}

CASE_TYPES = {
    "onboarding": "Onboarding",
    "monitoring": "Monitoring",
    "renewal": "Renewal",
    "sanction": "Sanctions hit",
    "pep": "PEP hit",
    "company": "Company",
}
VIEWS = {
    "review": "To review",
    "mine": "Mine",
    "second": "Second approval",
    "overdue": "Overdue",
    "waiting": "Waiting",
    "closed": "Closed",
}
SOURCES = {
    "mrz": "MRZ",
    "barcode": "Barcode",
    "signed_qr": "Signed QR",
    "pdf_text": "PDF text",
    "ocr": "OCR",
}


def status_of(case: Case) -> tuple[str, str]:
    code = (case.snapshot.outcome if case.status == "closed" else None) or case.status
    return (STATUSES | OUTCOMES.get(case.kind, {})).get(code, ("Closed", ""))


def hits_first(codes: list[str]) -> list[str]:
    return sorted(codes, key=lambda code: (code != "sanctions_hit", code != "pep_hit"))


def choices_for(case: Case) -> dict[str, tuple[str, str]]:
    """Each decision's label, and what follows from it."""
    if case.kind == "onboarding":
        renews = case.snapshot.inputs.renews
        choices = {
            "approve": ("Approve", "Renews the verification." if renews else "Opens the account."),
            "reject": ("Reject", "Ends the application. The applicant is given no reason."),
            "request_more": ("Request more", "Runs a check again, and then the case returns."),
        }
        return choices if case.decidable else {"reject": choices["reject"]}
    if case.kind == "renewal":
        return {
            "approve": ("Verified", "Vouches for the customer, as an approved renewal would."),
            "reject": ("Not verified", "Raises the risk tier and an alert. It restricts nothing."),
        }
    if case.priority < 2:
        return {
            "approve": ("Clear", "False matches are not raised again unless the details change."),
            "reject": (
                "Confirm",
                "Confirms each hit that is not marked false. A sanctions match restricts the "
                "account.",
            ),
            "request_more": ("Request more", "The case stays in the queue meanwhile."),
        }
    return {
        "approve": ("Clear", "Closes the case: there is an innocent explanation."),
        "reject": ("Confirm", "Closes the case with the concern on record. It restricts nothing."),
    }


def requests_for(case: Case) -> dict[str, str]:
    """What "request more" can ask for: a check, with `:new` if it needs a new document."""
    if case.kind != "onboarding":
        return {"identity": "Invite the customer to verify again", "sanctions": "Screen again"}
    return {
        "identity:new": "A new identity document or selfie",
        "address:new": "A new proof of address",
        "identity": "Run the identity check again",
        "address": "Run the address check again",
        "sanctions": "Screen again",
    }


def country(code: str | None) -> str:
    return countries().get(code, code) if code else ""
