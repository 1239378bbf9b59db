"""What Onfido's reports mean. Only `clear` passes, and only if the policy's own rules hold too."""

from collections.abc import Iterator
from datetime import UTC, date, datetime

from pydantic import BaseModel

from kyc_checks.address.claims import claim_of
from kyc_checks.documents import DocumentReport
from kyc_checks.identity.evidence import fields_of
from kyc_checks.identity.local import document_key_of, holder_of
from kyc_checks.identity.rules import Objection, Verdict, holder_objections
from kyc_checks.job import Job
from kyc_documents.address.verdict import judge_date, policy_reasons
from kyc_documents.identity import aadhaar
from kyc_documents.identity.model import DocumentType, Facts, Identity
from kyc_shared.events.applications import Part
from kyc_shared.evidence import DocumentEvidence, ReadField

SIDES: dict[Part, str] = {"identity_document": "front", "identity_document_back": "back"}

# Onfido's kinds of document, in the policy's words.
IDENTITY_TYPES: dict[str, DocumentType] = {
    "passport": "passport",
    "national_identity_card": "identity_card",
    "residence_permit": "residence_permit",
    "driving_licence": "driving_licence",
    "visa": "visa",
    "voter_id": "voter_id",
}
INDIAN_TYPES: dict[str, DocumentType] = {"national_identity_card": "aadhaar", "tax_id": "pan_card"}
ADDRESS_TYPES = {
    **{f"{each}_bill": "utility_bill" for each in ("electricity", "gas", "water", "phone")},
    **dict.fromkeys(("internet_bill", "mobile_phone_bill"), "utility_bill"),
    "bank_building_society_statement": "bank_statement",
    "council_tax": "tax_notice",
}


class Node(BaseModel):
    """A report is a tree of results."""

    result: str | None = None
    breakdown: dict[str, Node | None] | None = None

    def at(self, *path: str) -> str | None:
        """The result of a part, or None if Onfido did not test it."""
        if not path:
            return self.result
        part = (self.breakdown or {}).get(path[0])
        return part.at(*path[1:]) if part else None

    def flags(self, *above: str) -> Iterator[str]:
        """The innermost parts that are not clear."""
        for name, part in (self.breakdown or {}).items():
            if part and part.result not in ("clear", None):
                here = (*above, name.replace("_", " "))
                yield from list(part.flags(*here)) or [": ".join(here)]


class Number(BaseModel):
    type: str | None = None
    value: str | None = None


class Read(BaseModel):
    """What Onfido read, from an identity document or from a proof of address."""

    document_type: str | None = None
    issuing_country: str | None = None
    first_name: str | None = None
    middle_name: str | None = None
    last_name: str | None = None
    date_of_birth: date | None = None
    date_of_expiry: date | None = None
    nationality: str | None = None
    document_numbers: list[Number] | None = None
    first_names: str | None = None
    last_names: str | None = None
    address: str | None = None
    issuer: str | None = None
    issue_date: date | None = None
    summary_period_end: date | None = None


class Report(Node):
    name: str
    status: str
    sub_result: str | None = None
    properties: Read | None = None


def send_again(parts: dict[Part, str]) -> DocumentReport:
    return DocumentReport("inconclusive", list(dict.fromkeys(parts.values())), parts)


def judge_identity(job: Job, document: Report, face: Report) -> DocumentReport:
    person, identity = job.application.applicant, _identity(document.properties or Read())
    unreadable: dict[Part, str] = {}
    if document.sub_result == "rejected":
        unreadable["identity_document"] = "vendor_could_not_read"
    if face.at("image_integrity", "face_detected") == "consider":
        unreadable["selfie"] = "vendor_could_not_read"
    objections = [Objection(None, "inconclusive", code) for code in unreadable.values()]
    if "identity_document" not in unreadable:
        if document.sub_result == "suspected":
            objections.append(Objection(None, "fail", "vendor_suspects_forgery"))
        elif (document.result, document.sub_result or "clear") != ("clear", "clear"):
            objections.append(Objection(None, "inconclusive", "vendor_not_clear"))
        # A clear report says that the document is genuine, not that it is this applicant's.
        today = datetime.now(UTC).date()
        objections += holder_objections(identity, person, job.policy.identity, today)
    if "selfie" not in unreadable and not _all_clear(face.result, face.at("face_comparison")):
        objections.append(Objection("face", "inconclusive", "vendor_face_not_clear"))
    verdict = Verdict(objections)
    evidence = DocumentEvidence(
        document_type=identity.document_type,
        issuer=identity.issuer,
        fields=fields_of(identity, Facts(identity), verdict, person),
        notes=_notes(document, face),
        masked_parts=list(SIDES) if identity.document_type == "aadhaar" else [],
    )
    return DocumentReport(
        verdict.status,
        verdict.reason_codes,
        unreadable,
        evidence.model_dump(mode="json"),
        holder=holder_of(identity) if identity.name else None,
        liveness_tested=face.at("visual_authenticity", "spoofing_detection") == "clear",
        document_key=document_key_of(identity),
    )


def _identity(read: Read) -> Identity:
    kind = IDENTITY_TYPES.get(read.document_type or "")
    if read.issuing_country == "IND":
        kind = INDIAN_TYPES.get(read.document_type or "", kind)
    numbers = sorted(read.document_numbers or (), key=lambda each: each.type != "document_number")
    number = numbers[0].value if numbers else None
    return Identity(
        "vendor",
        kind,
        issuer=read.issuing_country,
        family_name=read.last_name or "",
        given_names=_joined(read.first_name, read.middle_name) or "",
        date_of_birth=read.date_of_birth,
        nationality=read.nationality,
        document_number=aadhaar.masked(number) if number and kind == "aadhaar" else number,
        expires_on=read.date_of_expiry,
        never_expires=kind in ("aadhaar", "pan_card", "voter_id"),
    )


def judge_address(job: Job, report: Report) -> DocumentReport:
    person, read = job.application.applicant, report.properties or Read()
    claim = claim_of(job.application, job.policy.address, datetime.now(UTC).date())
    assert person is not None and claim is not None
    issued = read.issue_date or read.summary_period_end
    names = [report.at("data_comparison", name) for name in ("first_name", "last_name")]
    address = report.at("data_comparison", "address")
    name_agrees, address_agrees = _all_clear(*names), _all_clear(address)
    recent = judge_date([issued], claim) is None if issued else None
    kind = ADDRESS_TYPES.get(read.document_type or "", read.document_type)
    unread = report.at("image_integrity") == "consider"
    faults = {
        "vendor_could_not_read": unread,
        "address_name_mismatch": name_agrees is False,
        "address_mismatch": address_agrees is False,
        # An account may have this comparison switched off, and still call the report clear.
        "vendor_comparison_missing": None in (name_agrees, address_agrees),
    }
    codes = [code for code, found in faults.items() if found]
    codes += policy_reasons(claim, [issued] if issued else [], kind)
    if report.result != "clear" and not codes:
        codes = ["vendor_not_clear"]
    declared = ", ".join([*person.address.lines, person.address.city])
    fields = [
        _field("name", _joined(read.first_names, read.last_names), person.name, name_agrees),
        _field("address", read.address, declared, address_agrees),
        _field("issued_on", issued.isoformat() if issued else None, None, recent),
    ]
    evidence = DocumentEvidence(
        document_type=kind, issuer=read.issuer, fields=fields, notes=_notes(report)
    )
    return DocumentReport(
        "inconclusive" if codes else "pass",
        codes,
        {"proof_of_address": "vendor_could_not_read"} if unread else {},
        evidence.model_dump(mode="json"),
    )


def _all_clear(*results: str | None) -> bool | None:
    if any(result not in ("clear", None) for result in results):
        return False
    return None if None in results else True


def _joined(*words: str | None) -> str | None:
    return " ".join(filter(None, words)) or None


def _field(name: str, read: str | None, declared: str | None, agrees: bool | None) -> ReadField:
    return ReadField(name=name, read=read, declared=declared, agrees=agrees, source="vendor")


def _notes(*reports: Report) -> list[str]:
    return [
        f"Onfido's {report.name.replace('_', ' ')} report is {report.sub_result or report.result}."
        + "".join(f" It flagged {flag}." for flag in report.flags())
        for report in reports
    ]
