"""Who a machine-readable zone says its holder is."""

from datetime import date

from kyc_documents.identity.model import DocumentType, Identity
from kyc_documents.mrz.layouts import FILLER
from kyc_documents.mrz.repair import Zone

MAX_VALIDITY_YEARS = 50
_RESIDENCE_PERMITS = ("AR", "CR", "IR", "IT", "C1", "C2")
# Which of the zone's fields shows each of an identity's.
FIELDS = {
    "name": "name",
    "date_of_birth": "birth",
    "nationality": "nationality",
    "document_number": "number",
    "expires_on": "expiry",
}


def identity_in(zone: Zone, today: date) -> Identity:
    name = zone.field("name")
    family, _, given = name.partition(2 * FILLER)
    birth, expiry = zone.field("birth"), zone.field("expiry")
    born = _date(birth, today)
    year_only = birth[:2].isdigit() and not birth[2:].strip("<0")
    new_year = _date(birth[:2] + "0101", today) if year_only else None
    return Identity(
        "mrz",
        _type(zone.field("code") + zone.field("subcode")),
        _spaced(zone.field("issuer")),
        _spaced(family),
        _spaced(given),
        name_truncated=name[-1] != FILLER,
        date_of_birth=born,
        year_of_birth=new_year.year if new_year else None,
        sex={"F": "female", "M": "male"}.get(zone.field("sex")),
        nationality=_spaced(zone.field("nationality")) or None,
        document_number=zone.layout.number(zone.text)[0].replace(FILLER, "") or None,
        expires_on=_date(expiry, date(today.year + MAX_VALIDITY_YEARS, 1, 1)),
        never_expires=expiry == 6 * FILLER,
        doubts=("mrz_check_failed",) if zone.failed_checks else (),
    )


def _type(code: str) -> DocumentType | None:
    if code in _RESIDENCE_PERMITS:
        return "residence_permit"
    if code[0] in "IAC":
        return "identity_card"
    return "passport" if code[0] == "P" else "visa" if code[0] == "V" else None


def _date(digits: str, latest: date) -> date | None:
    """A zone gives no century, so take the last one that is possible."""
    try:
        day = date(2000 + int(digits[:2]), int(digits[2:4]), int(digits[4:]))
        return day if day <= latest else day.replace(year=day.year - 100)
    except ValueError:
        return None


def _spaced(text: str) -> str:
    return " ".join(text.replace(FILLER, " ").split())
