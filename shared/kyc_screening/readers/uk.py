"""The UK Sanctions List, in XML and CSV, and OFSI's consolidated list, which it replaced."""

import re
from collections.abc import Mapping
from datetime import date
from io import StringIO
from pathlib import Path

from kyc_screening.model import PartyType, Strength
from kyc_screening.readers.draft import Draft
from kyc_screening.readers.files import elements, fields, lines, published, records, texts, within
from kyc_screening.subjects import gender_of
from kyc_screening.watchlist import Watchlist

_TYPES: dict[str, PartyType] = {"individual": "person", "ship": "vessel"}
_UNKNOWN_PART = re.compile("^(dd|00)/((mm|00)/)?")
_BETWEEN_COUNTRIES = re.compile(r"\(?\b\w\)|[.;|]| citizenship| by birth")
# Each detail's XML element, then its CSV headings.
_DETAILS = {
    "program": ("RegimeName", "regime name", "regime"),
    "remark": ("OtherInformation", "other information"),
    "script": ("NameNonLatinScript", "name non-latin script"),
    "birth": ("DOB", "d.o.b", "dob"),
    "nationality": ("Nationality", "nationality(/ies)", "nationality"),
    "gender": ("Gender", "gender"),
    "Passport": ("PassportNumber", "passport number", "passport details"),
    "National ID": (
        *("NationalIdentifierNumber", "national identifier number"),
        *("national identification number", "ni number"),
    ),
    "Registration number": ("BusinessRegistrationNumber", "business registration number (s)"),
    "IMO number": ("IMONumber", "imo number"),
}


def read_xml(path: Path) -> Watchlist:
    entries = []
    generated: date | None = None
    for tag, element in elements(path, "DateGenerated", "Designation"):
        if tag == "DateGenerated":
            generated = published(element.text, "dmy")
            continue
        own = fields(element)
        draft = _draft(own.get("UniqueID", ""), own.get("IndividualEntityShip", ""))
        for name in map(fields, within(element, "Name")):
            _add_name(draft, {key.lower(): value for key, value in name.items()})
        for detail, (source, *_) in _DETAILS.items():
            for text in texts(element, source):
                _add_detail(draft, detail, text)
        entries.append(draft.entry())
    return Watchlist("uk", entries, generated)


def read_ofsi_csv(path: Path) -> Watchlist:
    """OFSI's layout until 2022, which was published in Windows-1252."""
    return _read_csv(path, lines(path, "cp1252"))


def read_csv(path: Path) -> Watchlist:
    return _read_csv(path, lines(path, "utf-8-sig"))


def _read_csv(path: Path, text: StringIO) -> Watchlist:
    title = re.split("[,:]", text.readline())
    drafts: dict[str, Draft] = {}
    seen: set[tuple[str, str, str]] = set()
    for row in records(path, text):
        id_ = row.get("unique id") or row.get("group id", "")
        type_ = row.get("designation type") or row.get("group type", "")
        draft = drafts.setdefault(id_, _draft(id_, type_))
        _add_name(draft, {key.replace(" ", ""): value for key, value in row.items()})
        for detail, (_, *headings) in _DETAILS.items():
            # There is a row for every combination of an entry's details.
            value = next(filter(None, map(row.get, headings)), "")
            if value and (id_, detail, value) not in seen:
                seen.add((id_, detail, value))
                _add_detail(draft, detail, value)
    generated = published("".join(title[1:2]).strip(), "dmy")
    return Watchlist("uk", (draft.entry() for draft in drafts.values()), generated)


def _draft(id_: str, type_: str) -> Draft:
    return Draft(id_, _TYPES.get(type_.lower(), "organisation"))


def _add_name(draft: Draft, name: Mapping[str, str]) -> None:
    kind = (name.get("nametype") or name.get("aliastype", "")).lower()
    quality = (name.get("aliasstrength") or name.get("aliasquality", "")).lower()
    strength: Strength = "weak" if quality.startswith("low") else "strong"
    given = " ".join(name.get(f"name{number}", "") for number in range(1, 6))
    is_primary = kind in ("primary name", "prime alias")
    draft.add_name(given, "primary" if is_primary else strength, name.get("name6", ""))


def _add_detail(draft: Draft, detail: str, text: str) -> None:
    match detail:
        case "program":
            draft.programs.append(text)
        case "remark":
            draft.remarks.append(text)
        case "script":
            draft.add_name(text, "strong")
        case "birth":
            draft.add_birth(_UNKNOWN_PART.sub("", text), "dmy")
        case "nationality":
            for country in _BETWEEN_COUNTRIES.split(text):
                draft.add_nationality(country)
        case "gender":
            draft.gender = gender_of(text)
        case label:
            draft.add_numbers_in(text, label)
