"""The identity rules: pure functions of what was read, what was declared, and the policy."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from kyc_documents.identity.model import Facts, Identity
from kyc_documents.identity.names import compare_names
from kyc_documents.mrz.countries import SPECIMEN_STATE, codes
from kyc_shared.application import Applicant
from kyc_shared.events.checks import CheckStatus
from kyc_shared.policy.identity import IdentityPolicy

FACE_CODES = {"fail": "face_mismatch", "inconclusive": "face_uncertain"}


class Objection(NamedTuple):
    field: str | None
    status: CheckStatus
    reason_code: str


@dataclass(frozen=True)
class Verdict:
    objections: list[Objection]

    @property
    def status(self) -> CheckStatus:
        statuses = {each.status for each in self.objections}
        return "fail" if "fail" in statuses else "inconclusive" if statuses else "pass"

    @property
    def reason_codes(self) -> list[str]:
        return list(dict.fromkeys(each.reason_code for each in self.objections))


def judge(
    facts: Facts, applicant: Applicant | None, policy: IdentityPolicy, today: date, *, live: bool
) -> Verdict:
    """A pass needs a verified document, a matching face, and no objection of any kind."""
    identity, doubts = facts.identity, [*facts.unreadable.values(), *facts.doubts]
    objections = []
    if applicant is None:
        doubts.append("company_needs_analyst")
    if identity is None:
        doubts += [] if doubts else ["document_not_found"]
    else:
        doubts += identity.doubts
        specimen_in_sandbox = identity.issuer == SPECIMEN_STATE and not live
        is_state = identity.issuer in codes() and identity.issuer != SPECIMEN_STATE
        if identity.source == "mrz" and not (is_state or specimen_in_sandbox):
            doubts.append("document_issuer_unknown")
        found = holder_objections(identity, applicant, policy, today, facts.printed_name_confirms)
        # What may have been misread is not held against the applicant.
        objections += [o._replace(status="inconclusive") if identity.doubts else o for o in found]
    if facts.face_similarity is None:
        doubts += [] if doubts else ["face_not_compared"]
    elif (status := policy.face_status(facts.face_similarity)) != "pass":
        sure = status if not facts.unreadable else "inconclusive"
        objections.append(Objection("face", sure, FACE_CODES[status]))
    return Verdict([Objection(None, "inconclusive", code) for code in doubts] + objections)


def holder_objections(
    identity: Identity,
    applicant: Applicant | None,
    policy: IdentityPolicy,
    today: date,
    printed_name_confirms: bool = False,
) -> Iterator[Objection]:
    """Name, birth date, age, expiry and kind of document, whoever read them."""
    if applicant and not printed_name_confirms:
        yield from _name(identity, applicant, policy)
    if applicant:
        yield from _birth(identity, applicant.date_of_birth, policy.minimum_age, today)
    if identity.expires_on and identity.expires_on < today:
        yield Objection("expires_on", "fail", "document_expired")
    elif not (identity.expires_on or identity.never_expires or identity.doubts):
        yield Objection("expires_on", "inconclusive", "expiry_not_read")
    if identity.document_type is None:
        yield Objection("document_type", "inconclusive", "document_type_unknown")
    elif identity.document_type not in policy.document_types:
        yield Objection("document_type", "fail", "document_type_not_accepted")
    if not (identity.document_number or identity.doubts):
        yield Objection("document_number", "inconclusive", "document_number_not_read")


def _name(identity: Identity, applicant: Applicant, policy: IdentityPolicy) -> Iterator[Objection]:
    match = compare_names(applicant.given_names, applicant.family_name, identity)
    if not identity.name:
        yield Objection("name", "inconclusive", "name_not_read")
    elif match == "different":
        yield Objection("name", "fail", "name_mismatch")
    elif match == "close" or (match == "partial" and not policy.accept_omitted_middle_names):
        yield Objection("name", "inconclusive", "name_differs")


def _birth(identity: Identity, declared: date, age: int, today: date) -> Iterator[Objection]:
    read = identity.date_of_birth
    if read is None:
        if identity.year_of_birth not in (None, declared.year):
            yield Objection("date_of_birth", "fail", "birth_date_mismatch")
        else:
            yield Objection("date_of_birth", "inconclusive", "birth_date_not_read")
    elif identity.source == "mrz" and read != declared and f"{read:%y%m%d}" == f"{declared:%y%m%d}":
        # The zone of a centenarian is that of a child.
        yield Objection("date_of_birth", "inconclusive", "birth_century_unclear")
    elif read != declared:
        yield Objection("date_of_birth", "fail", "birth_date_mismatch")
    if (declared.year + age, declared.month, declared.day) > (today.year, today.month, today.day):
        yield Objection("age", "fail", "under_minimum_age")
