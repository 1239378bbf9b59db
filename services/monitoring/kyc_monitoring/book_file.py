"""Reads an existing customer book from a table, with a sentence for each row that is wrong."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from kyc_screening import BadInput, subjects
from kyc_screening.countries import country_code
from kyc_screening.dates import DateOrder, parse_date
from kyc_screening.tables import Row, read_table
from kyc_shared.application import MAX_RELATED_PARTIES
from kyc_shared.events.accounts import AccountNumber, RiskTier
from kyc_shared.parties import Party

MAX_REFERENCE_LENGTH = 200

COLUMNS = {
    **subjects.SUBJECT_COLUMNS,
    "reference": (
        *("ref", "customer reference", "customer ref", "customer id", "customer number"),
        *("customer no", "client reference", "client id", "client number", "cif"),
    ),
    "risk_tier": ("risk", "risk rating", "risk level", "risk category", "tier"),
    "account_number": ("account", "account no"),
    "country": ("country of residence", "residence", "country of incorporation"),
    "verified_on": ("last verified", "verified", "kyc date", "last kyc", "last kyc date"),
    "document_expires_on": ("document expiry", "document expiry date", "id expiry", "expiry date"),
    "related_to": ("related party of", "parent reference"),
    "role": ("relationship",),
}
TIERS: dict[str, RiskTier | None] = {
    **dict.fromkeys(("low", "l"), "low"),
    **dict.fromkeys(("medium", "med", "moderate", "m"), "medium"),
    **dict.fromkeys(("high", "very high", "h", "unknown"), "high"),
    **dict.fromkeys(("", "n/a", "-"), None),
}

_ACCOUNT_NUMBER = TypeAdapter[str](AccountNumber)
# What a spreadsheet leaves of a long number: the digits that told customers apart are gone.
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")


@dataclass(slots=True)
class BookRow:
    reference: str
    parties: list[Party]
    risk_tier: RiskTier | None
    account_number: str | None
    country: str | None
    verified_on: date | None
    document_expires_on: date | None
    number: int = field(compare=False)

    @property
    def kind(self) -> str:
        return "person" if self.parties[0].subject.type == "person" else "company"


@dataclass
class BookFile:
    """A customer with a fault in any of their rows is left out whole."""

    customers: dict[str, BookRow] = field(default_factory=dict)
    faults: list[tuple[int, str]] = field(default_factory=list)  # by row number
    unused_headings: list[str] = field(default_factory=list)


def read_book(
    path: Path, order: DateOrder | None, encoding: str, advance: Callable[[int], object]
) -> BookFile:
    needs = [("reference", *columns) for columns in subjects.NAME_COLUMNS]
    table = subjects.check_name_columns(read_table(path, COLUMNS, needs, encoding))
    found = BookFile()
    used = set(table.columns.values())
    found.unused_headings = [h for at, h in enumerate(table.headings) if h and at not in used]
    related, faulty = [], set()
    for count, row in enumerate(table.rows, 1):
        if count % 5000 == 0:
            advance(5000)
        subject, faults = subjects.read_subject(row, order)
        reference, owner = row.values.get("reference", ""), row.values.get("related_to", "")
        if owner and owner != reference:
            related.append((row.number, owner, Party(row.values.get("role", "related"), subject)))
        for other in subjects.other_subjects(row) if owner or reference else ():
            related.append((row.number, reference or owner, Party("also named", other)))
        if reference or not owner:
            role = "customer" if subject.type == "person" else "company"
            customer = _customer(row, Party(role, subject), order, faults)
            first = found.customers.setdefault(reference, customer)
            if reference and first != customer:
                faults.append(f"row {first.number} has the same reference with other details")
        if faults:
            found.faults.append((row.number, "; ".join(faults)))
            faulty |= {reference, owner}
    for number, owner, party in related:
        if owner not in found.customers:
            found.faults.append((number, "related_to is not the reference of any row"))
        elif len(found.customers[owner].parties) > MAX_RELATED_PARTIES:
            found.faults.append((number, f"a customer has at most {MAX_RELATED_PARTIES} parties"))
            faulty.add(owner)
        elif party not in found.customers[owner].parties:
            found.customers[owner].parties.append(party)
    for reference in faulty:
        found.customers.pop(reference, None)
    found.faults.sort()
    return found


def _customer(row: Row, party: Party, order: DateOrder | None, faults: list[str]) -> BookRow:
    values = row.values
    reference, account = values.get("reference", ""), values.get("account_number")
    if not reference:
        faults.append("the reference is empty")
    elif len(reference) > MAX_REFERENCE_LENGTH or not reference.isprintable():
        faults.append(f"a reference is at most {MAX_REFERENCE_LENGTH} printable characters")
    for column in ("reference", "account_number"):
        if _ROUNDED.fullmatch(values.get(column, "")):
            faults.append(f"{column} {values[column]!r} was rounded by a spreadsheet")
    if account:
        try:
            _ACCOUNT_NUMBER.validate_python(account)
        except ValidationError:
            faults.append("an account number is at most 64 letters, digits, spaces and ./_-")
    tier = values.get("risk_tier", "").lower().removesuffix(" risk")
    if tier not in TIERS:
        faults.append(f"risk tier {values['risk_tier']!r} is not low, medium or high")
    verified_on = _date(row, "verified_on", order, faults)
    if verified_on and (verified_on - datetime.now(UTC).date()).days > 1:
        faults.append(f"verified_on {values['verified_on']!r} is in the future")
    country = country_code(values["country"]) if "country" in values else None
    expiry = _date(row, "document_expires_on", order, faults)
    return BookRow(
        reference, [party], TIERS.get(tier), account, country, verified_on, expiry, row.number
    )


def _date(row: Row, column: str, order: DateOrder | None, faults: list[str]) -> date | None:
    text = row.values.get(column)
    try:
        # A spreadsheet's "never" is 31 December 9999.
        if text and subjects.split(text) and "9999" not in text:
            return parse_date(text, order)
    except BadInput as error:
        faults.append(f"{column} {error}")
    return None
