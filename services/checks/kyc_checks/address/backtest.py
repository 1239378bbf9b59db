"""Judges a past address result again under another policy, from its stored evidence."""

from datetime import date

from kyc_checks.address.claims import claim_of
from kyc_checks.job import Job
from kyc_documents.address.names import match_name
from kyc_documents.address.verdict import initials_reasons, policy_reasons, status_of
from kyc_shared.events.checks import CheckResult
from kyc_shared.evidence import DocumentEvidence

# Every other reason would have been given under any policy.
DEPENDS_ON_POLICY = {
    "address_name_initials_only",
    "proof_of_address_date_ambiguous",
    "proof_of_address_dated_in_future",
    "proof_of_address_too_old",
    "proof_of_address_type_not_accepted",
}


async def rejudge(job: Job, result: CheckResult) -> str:
    claim = claim_of(job.application, job.policy.address, result.completed_at.date())
    ref = result.evidence.get("address")
    if result.provider != "local" or claim is None or ref is None or result.unreadable:
        return result.status
    evidence = DocumentEvidence(**await job.box.record(ref))
    fields = {field.name: field for field in evidence.fields}
    issued_on = [date.fromisoformat(day) for day in (fields["issued_on"].read or "").split(" or ")]
    name = fields["name"]
    match = match_name(claim.name, name.read or "", claim.address.country, name.source == "ocr")
    return status_of(
        [
            *(code for code in result.reason_codes if code not in DEPENDS_ON_POLICY),
            *policy_reasons(claim, issued_on, evidence.document_type),
            *initials_reasons(claim, match),
        ]
    )
