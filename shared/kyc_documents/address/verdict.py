"""The rule of the address check: one page must show the name, at the address, lately."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

from kyc_documents.address.bill import Bill
from kyc_documents.address.blocks import Block, names_an_organisation
from kyc_documents.address.components import Address, compare_address
from kyc_documents.address.names import Name, NameMatch, match_name
from kyc_documents.address.streets import Component
from kyc_documents.address.words import squeezed

Status = Literal["pass", "fail", "inconclusive"]

# The document was read, and says otherwise. Every other reason is only a doubt.
CONTRADICTIONS = {"address_name_mismatch", "address_mismatch", "proof_of_address_too_old"}
TIME_ZONE_SLACK = timedelta(days=1)


@dataclass(frozen=True)
class Claim:
    """What the applicant declared, and what the policy asks of the proof."""

    name: Name
    address: Address
    today: date
    issued_since: date
    accept_initials: bool = True
    document_types: tuple[str, ...] | None = None  # None accepts any


@dataclass(frozen=True)
class Verdict:
    reason_codes: list[str]
    block: Block | None = None  # the one that was compared
    name_agrees: bool = False
    components: list[Component] = field(default_factory=list)
    date_agrees: bool = False

    @property
    def address_agrees(self) -> bool:
        return bool(self.components) and all(each.agrees for each in self.components)

    @property
    def status(self) -> Status:
        return status_of(self.reason_codes)


def status_of(reason_codes: Collection[str]) -> Status:
    if not reason_codes:
        return "pass"
    return "fail" if CONTRADICTIONS.intersection(reason_codes) else "inconclusive"


def judge(bill: Bill, claim: Claim) -> Verdict:
    date_agrees = judge_date(bill.issued_on, claim) is None
    own = [block for block in bill.blocks if _match(bill, claim, block)]
    # With nobody of that name, show the analyst who does live at the address, if anyone does.
    compared = [(block, _compare(bill, claim, block)) for block in own or bill.blocks]
    reasons = policy_reasons(claim, bill.issued_on, bill.document_type)
    if not compared:
        return Verdict(["address_not_found", *reasons], date_agrees=date_agrees)
    block, components = next((each for each in compared if _agree(each[1])), compared[0])
    if not own:
        found = block.has_postcode and not (block.is_organisation and block.label is None)
        reasons.insert(0, "address_name_mismatch" if found else "address_not_found")
    elif reason := _judge_block(bill, claim, block, components, own):
        reasons.insert(0, reason)
    reasons += initials_reasons(claim, _match(bill, claim, block))
    return Verdict(reasons, block, bool(own), components, date_agrees)


def policy_reasons(claim: Claim, issued_on: list[date], document_type: str | None) -> list[str]:
    """What is wrong with a document's age and kind."""
    reasons = [reason] if (reason := judge_date(issued_on, claim)) else []
    if claim.document_types is not None and document_type not in claim.document_types:
        reasons.append("proof_of_address_type_not_accepted")
    return reasons


def initials_reasons(claim: Claim, match: NameMatch | None) -> list[str]:
    return (
        ["address_name_initials_only"] if match == "initials" and not claim.accept_initials else []
    )


def _judge_block(
    bill: Bill, claim: Claim, block: Block, components: list[Component], own: list[Block]
) -> str | None:
    if not _agree(components):
        supplied = [line.text for line in block.supply_address]
        if supplied and _agree(compare_address(claim.address, supplied, bill.by_ocr)):
            return "address_supplied_only"
        unread = all(each.agrees or each.read is None for each in components)
        return "address_incomplete" if unread else "address_mismatch"
    if _is_someone_elses(bill, claim, block, own):
        return "address_not_of_addressee"
    mailed = (b for b in own if b.is_attached and b.has_postcode and b.label != "supply")
    if any(_contradicts(_compare(bill, claim, other)) for other in mailed):
        return "address_conflicting"
    return None


def _is_someone_elses(bill: Bill, claim: Claim, block: Block, own: list[Block]) -> bool:
    """Whether the name and address agree only because they are the sender's, or an employer's."""
    first = block.address[0].text
    if not claim.name.is_company and names_an_organisation(first) and not re.search(r"\d", first):
        return True
    for other in bill.blocks:
        if other in own or not other.has_postcode:
            continue
        if squeezed(other.name.text) == squeezed(bill.issuer or ""):
            is_apart = other.is_attached and other.address[-1] not in block.address
            if is_apart and _agree(_compare(bill, claim, other)):
                return True  # the issuer's own address, even if it is printed under the name too
        elif block.label != "addressee" and _outranks(other, block, claim):
            return True
    return False


def _outranks(other: Block, block: Block, claim: Claim) -> bool:
    """Whether somebody else on the page is the likelier addressee."""
    # A name with no label and no address under it may be anybody whom the page mentions.
    is_loose = not block.is_attached and block.label is None
    if is_loose and other.label:
        return True
    if other.address[-1] in block.address:
        return False  # a joint holder
    if other.label == "addressee":
        return True
    is_person = other.is_attached and not (other.is_organisation or other.is_letterhead)
    heads_page = (block.is_letterhead or claim.name.is_company) and block.box.top < other.box.top
    return is_person and (is_loose or heads_page or (other.has_title and not block.has_title))


def judge_date(readings: list[date], claim: Claim) -> str | None:
    """Every reading of every date that may be the day of issue must pass."""
    if not readings:
        return "proof_of_address_undated"
    latest = claim.today + TIME_ZONE_SLACK
    if all(claim.issued_since <= day <= latest for day in readings):
        return None
    if max(readings) < claim.issued_since:
        return "proof_of_address_too_old"
    if min(readings) > latest:
        return "proof_of_address_dated_in_future"
    return "proof_of_address_date_ambiguous"


def _match(bill: Bill, claim: Claim, block: Block) -> NameMatch | None:
    return match_name(claim.name, block.name.text, claim.address.country, bill.by_ocr)


def _compare(bill: Bill, claim: Claim, block: Block) -> list[Component]:
    return compare_address(claim.address, [line.text for line in block.address], bill.by_ocr)


def _agree(components: list[Component]) -> bool:
    return all(each.agrees for each in components)


def _contradicts(components: list[Component]) -> bool:
    return any(each.read and not each.agrees for each in components)
