"""The EU's consolidated financial sanctions file, in XML and in both CSV layouts."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from kyc_screening.errors import BadInput
from kyc_screening.readers.draft import Draft
from kyc_screening.readers.files import (
    Element,
    elements,
    lines,
    published,
    records,
    texts,
    within,
)
from kyc_screening.subjects import gender_of
from kyc_screening.tables import csv_rows
from kyc_screening.watchlist import Watchlist

# The older CSV layout's columns, by their names in the newer one.
_OLDER = {
    "entity_logicalid": "entity_logical_id",
    "entity_eu_referencenumber": "eu_ref_num",
    "entity_subjecttype": "subject_type",
    "entity_regulation_programme": "programme",
    "namealias_lastname": "naal_lastname",
    "namealias_firstname": "naal_firstname",
    "namealias_middlename": "naal_middlename",
    "namealias_wholename": "naal_wholename",
    "namealias_gender": "naal_gender",
    "birthdate_birthdate": "birt_date",
    "identification_number": "iden_number",
    "identification_countryiso2code": "iden_country",
    "citizenship_countryiso2code": "citi_country",
}
_LAST_ISLAMIC_YEAR = 1500  # any birth year before it is not Gregorian


def read_xml(path: Path) -> Watchlist:
    drafts: dict[str, Draft] = {}
    generated: date | None = None
    for tag, element in elements(path, "sanctionEntity", "export"):
        if tag == "export":
            generated = published(element.get("generationDate", "")[:10])
            continue
        is_person = any(each.get("code") == "person" for each in within(element, "subjectType"))
        id_ = element.get("logicalId", "")
        draft = drafts.setdefault(id_, Draft(id_, "person" if is_person else "organisation"))
        draft.programs += [each.get("programme", "") for each in within(element, "regulation")]
        draft.remarks += [element.get("euReferenceNumber", ""), *texts(element, "remark")]
        for group, add in _GROUPS.items():
            for each in within(element, group):
                add(draft, _attributes(each))
    return Watchlist("eu", (draft.entry() for draft in drafts.values()), generated)


def _attributes(element: Element) -> dict[str, str]:
    return {str(name).lower(): str(value) for name, value in element.items()}


def read_csv(path: Path) -> Watchlist:
    return _read_csv(path, list(lines(path, "utf-8-sig")))


def read_quoted_csv(path: Path) -> Watchlist:
    """Excel's Windows-1252 text export, in which each whole line is one quoted cell."""
    text = [row[0] for _, row in csv_rows(path, lines(path, "cp1252")) if row]
    if '"' in text[0]:
        raise BadInput("a spreadsheet has rewritten the file; use it as the EU publishes it")
    return _read_csv(path, [line.replace('"', "'") for line in text])


def _read_csv(path: Path, text: list[str]) -> Watchlist:
    # The older layout repeats this heading over empty cells, and does not quote a separator.
    first, heading, rest = text[0].lower().partition("entity_logical_id")
    text[0] = first + heading + rest.replace("entity_logical_id", "")
    drafts: dict[str, Draft] = {}
    generated = None
    for row in records(path, text, ";", slack=5 if heading else 0):
        generated = generated or published(next(iter(row.values())), "dmy")
        row |= {newer: row[older] for newer, older in _OLDER.items() if older in row}
        id_ = row.get("entity_logicalid", "")
        is_person = row.get("entity_subjecttype") in ("P", "person")
        draft = drafts.setdefault(id_, Draft(id_, "person" if is_person else "organisation"))
        draft.programs.append(row.get("entity_regulation_programme", ""))
        draft.remarks += [row.get("entity_eu_referencenumber", ""), row.get("entity_remark", "")]
        for group, add in _GROUPS.items():
            prefix = f"{group.lower()}_"
            add(draft, {key[len(prefix) :]: row[key] for key in row if key.startswith(prefix)})
    return Watchlist("eu", (draft.entry() for draft in drafts.values()), generated)


def _add_name(draft: Draft, name: Mapping[str, str]) -> None:
    given = f"{name.get('firstname', '')} {name.get('middlename', '')}"
    family, whole = name.get("lastname", ""), name.get("wholename", "")
    weak = name.get("strong") == "false"
    if draft.type == "person" and whole.split() in ([], f"{given} {family}".split()):
        draft.add_name(given, "weak" if weak else "strong", family)
    else:
        draft.add_name(whole or f"{given} {family}", "weak" if weak else "strong")
    draft.gender = draft.gender or gender_of(name.get("gender", ""))


def _add_birth(draft: Draft, birth: Mapping[str, str]) -> None:
    years = " to ".join(filter(None, (birth.get("yearrangefrom"), birth.get("yearrangeto"))))
    text = birth.get("birthdate") or birth.get("year") or years
    if text[:4].isdecimal() and int(text[:4]) < _LAST_ISLAMIC_YEAR:
        # The file does not say whether the year is lunar or Iranian solar, so both are kept.
        year = int(text[:4])
        for gregorian in (round(year * 0.970224 + 621.57), year + 621):
            draft.add_birth(str(gregorian), about=True)
    else:
        draft.add_birth(text, "dmy", about=birth.get("circa", "").lower() in ("true", "yes"))


def _add_document(draft: Draft, document: Mapping[str, str]) -> None:
    """A false or expired document is kept: it is the one that the listed party has used."""
    label = document.get("identificationtypedescription") or document.get("typedescription", "")
    for flag, note in (("knownfalse", " (known to be false)"), ("knownexpired", " (expired)")):
        label += note * (document.get(flag, "").lower() in ("true", "yes"))
    draft.add_numbers_in(document.get("number", ""), label, document.get("countryiso2code", ""))


def _add_citizenship(draft: Draft, citizenship: Mapping[str, str]) -> None:
    draft.add_nationality(citizenship.get("countryiso2code", ""))


_GROUPS = {
    "nameAlias": _add_name,
    "birthdate": _add_birth,
    "identification": _add_document,
    "citizenship": _add_citizenship,
}
