"""What the identity and address subgraphs share: a provider's report, and how it is concluded."""

from dataclasses import dataclass, field
from typing import Any

from kyc_checks import sandbox
from kyc_checks.job import Job
from kyc_shared.application import DocumentHolder
from kyc_shared.events.applications import Part
from kyc_shared.events.checks import CheckStatus
from kyc_shared.platform import Platform


@dataclass(frozen=True)
class DocumentReport:
    """What a provider made of the documents. Only its codes and references leave the vault."""

    status: CheckStatus
    reason_codes: list[str] = field(default_factory=list)
    unreadable: dict[Part, str] = field(default_factory=dict)
    evidence: dict[str, Any] | None = None  # JSON for the analyst
    vendor_reference: str | None = None
    holder: DocumentHolder | None = None
    liveness_tested: bool = False
    # What tells this document from others, where the holder's number is masked and cannot.
    document_key: str | None = None

    def compact(self, job: Job, provider: str) -> dict[str, Any]:
        """Seal the evidence, and return the fields of a `Finding`."""
        check = job.request.check
        return {
            "status": self.status,
            "reason_codes": self.reason_codes,
            "unreadable": self.unreadable,
            "evidence": {check: job.box.add(check, self.evidence)} if self.evidence else {},
            "provider": provider,
            "vendor_reference": self.vendor_reference,
        }


class SandboxDocuments:
    concurrency = sandbox.CONCURRENCY

    def __init__(self, platform: Platform) -> None:
        pass

    async def examine(self, job: Job) -> DocumentReport:
        word = sandbox.scripted(job)
        if word == "unreadable" and job.request.inputs.revision == 1:
            identity = job.request.check == "identity"
            part: Part = "identity_document" if identity else "proof_of_address"
            return DocumentReport("inconclusive", ["image_blurred"], {part: "image_blurred"})
        if word == "fail":
            return DocumentReport("fail", ["sandbox_scripted"])
        if word == "inconclusive":
            return DocumentReport("inconclusive", ["sandbox_scripted"])
        return DocumentReport("pass", liveness_tested=True)
