"""Whom an application has screened, and each one's hits."""

from collections.abc import Sequence
from typing import NamedTuple

from kyc_screening import Hit, Subject, matcher_version
from kyc_screening.countries import country_code
from kyc_screening.subjects import gender_of
from kyc_shared.application import Application, DocumentHolder
from kyc_shared.hits import CaseHit, NamePart
from kyc_shared.keyring import Keyring


class Party(NamedTuple):
    """A subject, and what they are to the application or customer."""

    role: str
    subject: Subject


def parties_of(
    application: Application, holders: list[DocumentHolder], earlier: Sequence[Application] = ()
) -> list[Party]:
    """The declared parties, whoever a document named, and those whom a correction replaced."""
    parties = []
    if person := application.applicant:
        details = (person.date_of_birth, (person.nationality,), gender_of(person.gender or ""))
        parties.append(Party("applicant", Subject(person.name, "person", *details)))
    if company := application.company:
        numbers = _present(company.registration_number)
        parties.append(Party("company", Subject(company.name, "organisation", identifiers=numbers)))
    for party in application.related_parties:
        subject = Subject(
            *(party.full_name, party.type, party.date_of_birth, _present(party.nationality)),
            identifiers=_present(party.registration_number),
        )
        parties.append(Party(party.role, subject))
    for holder in holders:
        subject = Subject(
            *(holder.name, "person", holder.date_of_birth),
            nationalities=_present(country_code(holder.nationality or "")),
            identifiers=_present(holder.document_number),
        )
        parties.append(Party("document_holder", subject))
    for corrected in earlier:
        known = {party.subject for party in parties}
        replaced = (each.subject for each in parties_of(corrected, []))
        parties += [Party("before_correction", each) for each in replaced if each not in known]
    return list(dict.fromkeys(parties))


def _present(value: str | None) -> tuple[str, ...]:
    return (value,) if value else ()


def case_hit(keyring: Keyring, owner: str, party: Party, hit: Hit) -> CaseHit:
    """`owner` is the application or imported customer: the same one at every screening.

    The ID stays the same until the subject's details or the entry's identifying details change.
    """
    entry = hit.entry
    identity = (party.subject.pack().decode(), hit.list, entry.id, entry.identity_digest())
    return CaseHit(
        id=f"hit_{keyring.hash('hit', owner, *identity)}",
        kind=entry.kind,
        list=hit.list,
        list_version=hit.list_version,
        matcher_version=matcher_version(),
        entry_id=entry.id,
        score=hit.score,
        matched_name=hit.matched_name,
        why=hit.why,
        subject_name=party.subject.name,
        subject_role=party.role,
        parts=tuple(NamePart(**part._asdict()) for part in hit.parts),
        entry=entry.describe(),
    )
