"""The address provider that reads the document on this machine."""

from dataclasses import replace
from datetime import UTC, datetime

from kyc_checks.address.claims import address_fault, claim_of
from kyc_checks.address.evidence import PART, evidence_of
from kyc_checks.documents import DocumentReport
from kyc_checks.job import Job
from kyc_documents.address.reader import Examined, examine
from kyc_documents.address.verdict import Claim, status_of
from kyc_documents.decoders import Decoders
from kyc_documents.errors import Unreadable
from kyc_shared.platform import Platform

# What another copy of the same document could cure.
UNREAD = ("address_not_found", "proof_of_address_undated")


class LocalAddress:
    def __init__(self, platform: Platform) -> None:
        self.decoders = Decoders()
        self.concurrency = self.decoders.size

    async def examine(self, job: Job) -> DocumentReport:
        claim = claim_of(job.application, job.policy.address, datetime.now(UTC).date())
        if claim is None:
            return DocumentReport("inconclusive", ["address_not_declared"])
        content = await job.document(PART)
        if content is None:
            return _send_again("proof_of_address_missing")
        try:
            examined = await self.decoders.run(examine, content, claim)
        except Unreadable as fault:
            return _send_again(fault.reason_code)
        evidence = await evidence_of(examined, claim, job.box)
        return replace(conclude(examined, claim), evidence=evidence.model_dump(mode="json"))


def conclude(examined: Examined, claim: Claim) -> DocumentReport:
    codes = examined.verdict.reason_codes + (["address_invalid"] if address_fault(claim) else [])
    if examined.fault:
        # What a poor photo seems to say is not held against the applicant.
        return _send_again(examined.fault)
    unread = [code for code in UNREAD if code in codes]
    return DocumentReport(status_of(codes), codes, {PART: unread[0]} if unread else {})


def _send_again(code: str) -> DocumentReport:
    return DocumentReport("inconclusive", [code], {PART: code})
