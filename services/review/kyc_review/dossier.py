"""Opens the vault for a case: what was declared, what was read, and who may have matched."""

from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel, ValidationError

from kyc_review.cases import Case, read_case, read_rounds
from kyc_shared.application import Application, DocumentHolder
from kyc_shared.auth import Caller
from kyc_shared.errors import NotFound
from kyc_shared.events.applications import Part
from kyc_shared.events.cases import CaseSnapshot
from kyc_shared.events.checks import DOCUMENTS, CheckResult
from kyc_shared.evidence import DocumentEvidence
from kyc_shared.hits import CaseHit, read_hits
from kyc_shared.monitoring.customers import read_subjects
from kyc_shared.parties import Party, parties_of
from kyc_shared.platform import Platform
from kyc_shared.vault import Box, Erased

SUBJECTS = "subjects_"  # how the reference of a customer's screened subjects starts

RELATED = """
SELECT owner AS id, coalesce(a.reference, c.reference) AS reference,
       coalesce(a.status, c.status) AS status, a.submitted_at, c.id IS NOT NULL AS is_customer,
       ARRAY(SELECT id FROM cases WHERE subject = owner AND tenant = $1 AND id <> $3
             ORDER BY opened_at DESC) AS case_ids
FROM unnest($2::text[]) owner
LEFT JOIN application_statuses a ON a.id = owner AND a.tenant = $1
LEFT JOIN customer_statuses c ON c.id = owner AND c.tenant = $1
WHERE a.id IS NOT NULL OR c.id IS NOT NULL
"""


@dataclass(frozen=True)
class Examined:
    """A document check, with what it read and the uploads that may be shown as they came."""

    result: CheckResult
    evidence: DocumentEvidence
    originals: dict[Part, str]
    # Not searched throughout, and may be an Aadhaar: shown only on request, and never exported.
    withheld: dict[Part, str] = field(default_factory=dict)

    @property
    def has_uploads(self) -> bool:
        return bool(self.originals or self.withheld or self.evidence.masked_parts)


@dataclass(frozen=True)
class Dossier:
    snapshot: CaseSnapshot
    erased: bool = False
    application: Application | None = None  # an imported customer has none
    parties: list[Party] = field(default_factory=list)
    hits: list[CaseHit] = field(default_factory=list)
    examined: list[Examined] = field(default_factory=list)

    @property
    def name(self) -> str | None:
        if self.application:
            return self.application.name
        return self.parties[0].subject.name if self.parties else None

    @property
    def originals(self) -> list[str]:
        return [ref for each in self.examined for ref in each.originals.values()]

    @property
    def files(self) -> set[str]:
        return {*self.originals, *(ref for each in self.examined for ref in each.evidence.files)}

    def party_of(self, hit: CaseHit) -> Party | None:
        """Who was screened, unless two parties share the name and role."""
        named = (hit.subject_role, hit.subject_name)
        found = [party for party in self.parties if (party.role, party.subject.name) == named]
        return found[0] if len(found) == 1 else None


class Related(BaseModel):
    id: str
    reference: str
    status: str
    submitted_at: datetime | None
    is_customer: bool
    case_ids: list[str]


async def read_dossier(platform: Platform, tenant: str, snapshot: CaseSnapshot) -> Dossier:
    """The caller audits the reading."""
    details = snapshot.inputs.details
    try:
        box = await platform.vault.open(tenant, snapshot.owner, details)
    except Erased:
        return Dossier(snapshot, erased=True)
    hits = await read_hits(box, snapshot.checks)
    if details.startswith(SUBJECTS):
        return Dossier(snapshot, parties=await read_subjects(box, details), hits=hits)
    application = Application.model_validate(await box.record(details))
    results = {result.check: result for result in snapshot.checks}
    if snapshot.kind != "onboarding":
        # Monitoring reads no document, and names the subjects that it screened as its inputs.
        screened = results["sanctions"].inputs_digest if hits else ""
        parties = await read_subjects(box, screened) if screened.startswith(SUBJECTS) else []
        return Dossier(snapshot, application=application, parties=parties, hits=hits)
    holders = [DocumentHolder(**await box.record(r.holder)) for r in snapshot.checks if r.holder]
    earlier = [Application(**await box.record(ref)) for ref in snapshot.inputs.earlier_details]
    wary = _may_send_aadhaar(application)
    read = [results[check] for check, parts in DOCUMENTS.items() if parts and check in results]
    return Dossier(
        snapshot,
        application=application,
        parties=parties_of(application, holders, earlier),
        hits=hits,
        examined=[await _examined(box, snapshot, result, wary) for result in read],
    )


async def read_all_rounds(platform: Platform, case: Case) -> tuple[list[Dossier], set[str]]:
    """Each round's dossier, latest first, and the files that may be shown.

    An upload that any round found must stay masked is masked in them all.
    """
    snapshots = await read_rounds(platform.pool, case)
    rounds = [await read_dossier(platform, case.tenant, snapshot) for snapshot in snapshots]
    return rounds, {ref for dossier in rounds for ref in dossier.files} - _masked(rounds)


def _masked(rounds: list[Dossier]) -> set[str | None]:
    return {
        dossier.snapshot.inputs.documents.get(part)
        for dossier in rounds
        for examined in dossier.examined
        for part in examined.evidence.masked_parts
    }


def _may_send_aadhaar(application: Application) -> bool:
    person, company = application.applicant, application.company
    countries = [person.nationality, person.address.country] if person else []
    countries += [company.address.country] if company and company.address else []
    return "IN" in (*countries, company and company.country)


async def _examined(box: Box, snapshot: CaseSnapshot, result: CheckResult, wary: bool) -> Examined:
    ref = result.evidence.get(result.check)
    try:
        evidence = DocumentEvidence.model_validate(await box.record(ref) if ref else {})
    except ValidationError:
        # Which uploads must stay masked is then unknown, so none is shown.
        return Examined(result, DocumentEvidence(notes=["This evidence cannot be shown."]), {})
    uploads = snapshot.inputs.documents
    examined = Examined(result, evidence, {})
    for part in DOCUMENTS[result.check]:
        if part in uploads and part not in evidence.masked_parts:
            is_safe = part in evidence.cleared_parts or not wary
            (examined.originals if is_safe else examined.withheld)[part] = uploads[part]
    return examined


async def read_related(platform: Platform, case: Case) -> list[Related]:
    """The case's own application or customer, and those linked to it."""
    owners = [case.snapshot.owner, *case.linked]
    rows = await platform.pool.fetch(RELATED, case.tenant, owners, case.id)
    return [Related(**row) for row in rows]


async def read_file(platform: Platform, caller: Caller, case_id: str, ref: str) -> bytes:
    """A document or image of a case. The view is on record before a byte is read."""
    case = await read_case(platform.pool, caller.tenant, case_id)
    _, files = await read_all_rounds(platform, case)
    if ref not in files:
        raise NotFound("This case has no such file.")
    await audit_reading(platform, caller, case, "document", file=ref)
    return await (await platform.vault.open(case.tenant, case.snapshot.owner)).file(ref)


async def reveal_file(platform: Platform, caller: Caller, case_id: str, ref: str) -> bytes:
    """A withheld upload, on record as revealed. One that is known to need a mask never is."""
    case = await read_case(platform.pool, caller.tenant, case_id)
    rounds, _ = await read_all_rounds(platform, case)
    withheld = (examined.withheld for dossier in rounds for examined in dossier.examined)
    if ref in _masked(rounds) or not any(ref in each.values() for each in withheld):
        raise NotFound("This case withholds no such file.")
    await audit_reading(platform, caller, case, "reveal", file=ref)
    return await (await platform.vault.open(case.tenant, case.snapshot.owner)).file(ref)


async def audit_reading(
    platform: Platform, caller: Caller, case: Case, what: str, **detail: str
) -> None:
    async with platform.transaction() as tx:
        detail |= {"case": case.id, "what": what}
        tx.audit(case.tenant, case.snapshot.owner, caller.person, "vault.read", **detail)
