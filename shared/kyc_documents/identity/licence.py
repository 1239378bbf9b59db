"""The PDF417 barcode of a US or Canadian driving licence (the AAMVA card design standard)."""

import re
from datetime import date

from kyc_documents.identity.model import Identity, NameField

_HEADER = re.compile(r"@\W{0,4}(?:ANSI ?|AAMVA)\d{8,12}(?:[A-Z]{2}\d{8})+")
# The header's offsets are often wrong on real cards, so the subfile is found by its first element.
_SUBFILE = re.compile(r"(DL|ID|EN)[\r\n]?(?=D[A-D][A-Z])")
_PROVINCES = {"AB", "BC", "MB", "NB", "NL", "NS", "NT", "NU", "ON", "PE", "QC", "SK", "YT"}
_ABSENT = {"", "NONE", "UNAVL"}


def identity_in(barcode: bytes) -> Identity | None:
    text = barcode.decode("latin-1")
    header = _HEADER.match(text)
    subfile = _SUBFILE.search(text, header.end()) if header else None
    if subfile is None:
        return None
    elements: dict[str, str] = {}
    for line in re.split(r"[\n\r\x1e]+", text[subfile.end() :]):
        if line[3:].strip().upper() not in _ABSENT:
            elements.setdefault(line[:3], line[3:].strip())

    def first(*codes: str) -> str:
        return next((elements[code] for code in codes if code in elements), "")

    # The oldest cards hold the whole name in one element, as FAMILY,FIRST,MIDDLE.
    family, _, given = first("DAA").replace("$", ",").partition(",")
    named, middle = _spaced(first("DAC", "DCT") or given), _spaced(first("DAD"))
    fields = (
        NameField(_spaced(first("DCS", "DAB") or family), first("DDE") == "T"),
        NameField(named.removesuffix(f" {middle}"), first("DDF") == "T"),
        NameField(middle, first("DDG") == "T"),
    )
    state = first("DAJ")
    country = first("DCG") or ("CAN" if state in _PROVINCES else "USA")
    return Identity(
        "barcode",
        "identity_card" if subfile[1] == "ID" else "driving_licence",
        f"{country}-{state}".strip("-"),
        fields[0].text,
        f"{fields[1].text} {middle}".strip(),
        name_fields=fields if any(each.truncated for each in fields) else (),
        date_of_birth=_date(first("DBB")),
        sex={"1": "male", "M": "male", "2": "female", "F": "female"}.get(first("DBC")),
        document_number=first("DAQ") or None,
        expires_on=_date(first("DBA")),
    )


def _date(text: str) -> date | None:
    """Canada writes the year first and the US last. No month is 19 or 20, so neither misleads."""
    digits = re.sub(r"\D", "", text)
    try:
        return date.fromisoformat(digits if digits[:2] > "12" else digits[4:] + digits[:4])
    except ValueError:
        return None


def _spaced(text: str) -> str:
    return " ".join(text.replace(",", " ").split())
