"""Turns an application and a policy into what a proof of address must show."""

from datetime import date

from kyc_documents.address.components import Address
from kyc_documents.address.countries import fault_in
from kyc_documents.address.names import Name
from kyc_documents.address.verdict import Claim
from kyc_shared.application import Application
from kyc_shared.policy.address import AddressPolicy


def claim_of(application: Application, policy: AddressPolicy, today: date) -> Claim | None:
    """None for a company that declares no address."""
    person = application.applicant
    party = person or application.company
    if party is None or (at := party.address) is None:
        return None
    return Claim(
        Name(person.given_names, person.family_name, person.gender)
        if person
        else Name("", party.name, is_company=True),
        Address(tuple(at.lines), at.city, at.region, at.postal_code, at.country),
        today,
        policy.issued_since(today),
        policy.accept_initials,
        policy.document_types,
    )


def address_fault(claim: Claim) -> str | None:
    """Why the declared address is not valid for its country, as a sentence."""
    return fault_in(claim.address.country, claim.address.region, claim.address.postal_code)
