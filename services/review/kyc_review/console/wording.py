"""The console's words for the codes that cases carry. A pair is a label and its tone."""

import pycountry

from kyc_review.cases import Case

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
CONCERN_OUTCOMES = {"approved": ("Cleared", "good"), "rejected": ("Confirmed", "bad")}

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
    known = STATUSES if case.kind == "onboarding" else STATUSES | CONCERN_OUTCOMES
    return known.get(code, ("Closed", ""))


def choices_for(case: Case) -> dict[str, tuple[str, str]]:
    """Each decision's label, and what follows from it."""
    if case.kind == "onboarding":
        renews = case.snapshot.inputs.renews
        return {
            "approve": ("Approve", "Renews the verification." if renews else "Opens the account."),
            "reject": ("Reject", "Ends the application. The applicant is given no reason."),
            "request_more": ("Request more", "Runs a check again, and then the case returns."),
        }
    if case.priority < 2:
        return {
            "approve": ("Clear the hits", "They are not raised again unless the details change."),
            "reject": ("Confirm the match", "A true sanctions match restricts the account."),
        }
    return {
        "approve": ("Clear", "Closes the case: there is nothing more to do."),
        "reject": ("Confirm", "Closes the case, with the concern on record."),
    }


def country(code: str | None) -> str:
    found = pycountry.countries.get(alpha_2=code) if code else None
    return str(getattr(found, "common_name", found.name)) if found else code or ""
