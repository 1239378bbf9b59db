"""Turns the rows of a user's table into subjects."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime

from kyc_screening.countries import country_code
from kyc_screening.dates import DateOrder, parse_birth
from kyc_screening.errors import BadInput
from kyc_screening.model import Birth, Gender, PartyType, Subject
from kyc_screening.tables import Row

MAX_NAME_LENGTH = 500
EMPTY_NAME = "the name is empty"


def _headings(text: str) -> list[str]:
    return text.split(", ")


SUBJECT_COLUMNS = {
    "name": _headings(
        "full name, names, customer name, client name, applicant name, party name, legal name, "
        "person name, account holder, account holder name, name of customer, primary name"
    ),
    "company_name": _headings("organisation name, organization name, business name, entity name"),
    "given_names": _headings("given name, first name, first names, forename, forenames, given"),
    "middle_names": _headings("middle name, patronymic, middle initial"),
    "family_name": _headings("family names, last name, surname, surnames, family"),
    "type": _headings("entity type, party type, customer type, subject type, client type"),
    "date_of_birth": _headings("dob, birth date, born, birthday, year of birth, birth year"),
    "nationality": _headings("nationalities, citizenship, country of citizenship"),
    "gender": _headings("sex"),
    "id_number": _headings("id numbers, id no, identifier, identifiers, document number"),
    "national_id": _headings("national id number, national id no"),
    "passport": _headings("passport number, passport no"),
    "tax_id": _headings("tax number, tin"),
    "registration_number": _headings("registration no, company number, reg no"),
}
NAME_COLUMNS = (("name",), ("family_name",), ("company_name",))
ID_COLUMNS = ("id_number", "national_id", "passport", "tax_id", "registration_number")

_NAME_PIECES = ("given_names", "middle_names", "family_name")
_EARLIEST_BIRTH = date(1900, 1, 2)  # spreadsheets show an empty date as the day before
_TYPES: dict[str, PartyType] = {
    **dict.fromkeys(("person", "individual", "natural person", "p", "i"), "person"),
    **dict.fromkeys(("organisation", "organization", "org", "company", "entity"), "organisation"),
    **dict.fromkeys(("business", "corporate", "legal entity", "legal person"), "organisation"),
    **dict.fromkeys(("vessel", "ship"), "vessel"),
    "aircraft": "aircraft",
    "unknown": "unknown",
}
_GENDERS: dict[str, Gender] = {
    **dict.fromkeys(("m", "male", "man"), "male"),
    **dict.fromkeys(("f", "female", "woman"), "female"),
}
# What people and spreadsheets put in a cell that has no value. "NA" is Namibia, and a name.
_BLANKS = {"n/a", "#n/a", "-", "--", "?", "#ref!", "#value!", "#name?"}
_BLANK_DETAILS = {*_BLANKS, "unknown", "none", "null", "nan", "not known"}
_GARBLED = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def read_subject(row: Row, date_order: DateOrder | None = None) -> tuple[Subject, list[str]]:
    """The subject as far as the row can be read, and a sentence for each fault in the row."""
    values, faults = row.values, [row.fault] if row.fault else []
    name = name_of(values)
    if fault := name_fault(name):
        faults.append(fault)
        name = ""
    type_: PartyType = "unknown"
    born: date | Birth | None = None
    try:
        type_ = type_of(values)
    except BadInput as error:
        faults.append(str(error))
    if (text := values.get("date_of_birth")) and text.lower() not in _BLANK_DETAILS:
        try:
            born = _birth(text, date_order, type_)
        except BadInput as error:
            faults.append(f"date of birth {error}")
    numbers = [each for column in ID_COLUMNS if column in values for each in split(values[column])]
    nationalities = countries_of(values["nationality"]) if "nationality" in values else ()
    gender = gender_of(values.get("gender", ""))
    return Subject(name, type_, born, nationalities, gender, tuple(numbers)), faults


def name_fault(name: str) -> str | None:
    if len(name) > MAX_NAME_LENGTH:
        return f"the name is longer than {MAX_NAME_LENGTH} characters"
    if not _LETTER_OR_DIGIT.search(name) or name.lower() in _BLANKS:
        return EMPTY_NAME
    if _GARBLED.search(name):
        return "the name has control or replacement characters, so it may be garbled"
    return None


def name_of(values: Mapping[str, str]) -> str:
    name = values.get("name", "")
    if values.keys().isdisjoint(_NAME_PIECES):
        return name or values.get("company_name", "")
    pieces = [values.get(column, "") for column in _NAME_PIECES]
    # Beside a surname, a column headed "Name" may hold the given names alone.
    if all(piece.casefold() in name.casefold() for piece in pieces):
        return name
    if name and not pieces[0] and pieces[2].casefold() not in name.casefold():
        pieces[0] = name
    elif name:
        return name
    return " ".join(piece for piece in pieces if piece and piece.lower() not in _BLANKS)


def type_of(values: Mapping[str, str]) -> PartyType:
    if text := values.get("type"):
        if text.lower() not in _TYPES:
            raise BadInput(f"type {text!r} is neither person nor organisation")
        return _TYPES[text.lower()]
    is_company = "company_name" in values and name_of(values) == values["company_name"]
    return "organisation" if is_company else "person"


def gender_of(text: str) -> Gender | None:
    return _GENDERS.get(text.lower())


def countries_of(text: str) -> tuple[str, ...]:
    """All of the countries, or none: a list with a gap could count against a true match."""
    whole = country_code(text)
    codes = [whole] if whole else [country_code(each) for each in split(text, r"[;,/|\n]")]
    return tuple(dict.fromkeys(filter(None, codes))) if all(codes) else ()


def split(text: str, separators: str = r"[;|\n]") -> list[str]:
    """The values in a cell that may hold several."""
    values = (value.strip() for value in re.split(separators, text))
    return [value for value in values if value and value.lower() not in _BLANK_DETAILS]


def _birth(text: str, order: DateOrder | None, type_: PartyType) -> date | Birth:
    birth = parse_birth(text, order)
    if type_ == "person" and birth.latest < _EARLIEST_BIRTH:
        raise BadInput(f"{text!r} is too long ago; leave an unknown date empty")
    if birth.earliest > datetime.now(UTC).date():
        raise BadInput(f"{text!r} is in the future")
    return birth.earliest if birth.earliest == birth.latest and not birth.approximate else birth
