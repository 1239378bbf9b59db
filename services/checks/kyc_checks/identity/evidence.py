"""Lays out an examination for the analyst, and stores its pictures in the vault."""

from typing import cast

from kyc_checks.identity.rules import Verdict
from kyc_documents.identity.examiner import Examination
from kyc_documents.identity.model import Facts, Identity
from kyc_documents.mrz.countries import codes
from kyc_shared.application import Applicant
from kyc_shared.events.applications import Part
from kyc_shared.evidence import Crop, DocumentEvidence, Place, Preview, ReadField, Score
from kyc_shared.policy.identity import IdentityPolicy
from kyc_shared.vault import Box


class IdentityEvidence(DocumentEvidence):
    facts: Facts  # so that another policy can be tried on them


async def evidence_of(
    examined: Examination,
    verdict: Verdict,
    applicant: Applicant | None,
    policy: IdentityPolicy,
    box: Box,
) -> IdentityEvidence:
    facts, identity = examined.facts, examined.facts.identity
    pages = {f"preview_{n}": each for n, each in enumerate(examined.previews)}
    pictures = examined.crops | {name: each.jpeg for name, each in pages.items()}
    files = await box.put_files(pictures) if pictures else {}
    places = {
        name: Place(part=cast(Part, spot.part), page=spot.page, box=spot.box)
        for name, spot in examined.spots.items()
    }
    evidence = IdentityEvidence(
        facts=facts,
        crops=[
            Crop(name=name, file=files[name], place=places.get(name)) for name in examined.crops
        ],
        masked_parts=cast(list[Part], sorted(examined.masked_parts)),
        cleared_parts=cast(list[Part], sorted(examined.cleared_parts)),
    )
    for name, page in pages.items():
        size = {"width": page.width, "height": page.height}
        part = cast(Part, page.part)
        evidence.previews.append(Preview(part=part, page=page.page, file=files[name], **size))
    if identity:
        evidence.document_type, evidence.issuer = identity.document_type, identity.issuer
        evidence.fields = fields_of(identity, facts, verdict, applicant)
    if zone := examined.zone:
        failed = zone.failed_checks
        note = f"Wrong check digits: {', '.join(failed)}." if failed else None
        if zone.repaired:
            note = f"A check digit chose between two readings of {len(zone.repaired)} character(s)."
        lines = "\n".join(zone.lines)
        evidence.fields.append(
            ReadField(name="mrz", read=lines, agrees=not failed, source="mrz", note=note)
        )
    for field in evidence.fields:
        field.place = places.get(field.name)
    if (value := facts.face_similarity) is not None:
        limits = {"passes_at": policy.face_pass, "fails_below": policy.face_fail}
        evidence.scores.append(Score(name="face_similarity", value=value, **limits))
    return evidence


def fields_of(
    identity: Identity, facts: Facts, verdict: Verdict, applicant: Applicant | None
) -> list[ReadField]:
    objected = {each.field for each in verdict.objections}

    def field(
        name: str, read: object, declared: object = None, *, judged: bool = True
    ) -> ReadField:
        return ReadField(
            name=name,
            read=str(read) if read else None,
            declared=str(declared) if declared else None,
            agrees=name not in objected if read and judged else None,
            source=identity.source,
        )

    born = identity.date_of_birth or identity.year_of_birth
    name = field("name", identity.name, applicant and applicant.name, judged=bool(applicant))
    if facts.printed_name_confirms:
        name.note = "The zone spells it otherwise, but the printed name is the declared one."
    elif identity.name_truncated or identity.name_fields:
        name.note = "The name fills its field, so the issuer may have shortened it."
    fields = [
        field("document_type", identity.document_type),
        name,
        field("date_of_birth", born, applicant and applicant.date_of_birth, judged=bool(applicant)),
        field("document_number", identity.document_number, judged=False),
        field("expires_on", identity.expires_on or (identity.never_expires and "never")),
    ]
    if read := identity.nationality:
        # People hold several nationalities, so a difference is shown but decides nothing.
        country = codes().get(read)
        nationality = field("nationality", country or read, applicant and applicant.nationality)
        nationality.agrees = country == applicant.nationality if country and applicant else None
        fields.append(nationality)
    return fields
