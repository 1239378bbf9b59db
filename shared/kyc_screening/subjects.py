"""Turns the rows of a user's table into subjects."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime

from kyc_screening.countries import country_code
from kyc_screening.dates import DateOrder, parse_birth
from kyc_screening.errors import BadInput
from kyc_screening.model import Birth, Gender, PartyType, Subject
from kyc_screening.tables import Row, Table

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
    "given_names": _headings(
        "given name, first name, first names, forename, forenames, given, first, fname, "
        "christian name, christian names"
    ),
    "middle_names": _headings("middle name, patronymic, middle initial, middle, mname"),
    "family_name": _headings("family names, last name, surname, surnames, family, last, lname"),
    "aliases": _headings("alias, aka, also known as, other names"),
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


def check_name_columns(table: Table) -> Table:
    """Half of a name, whose other half is under an unknown heading, would match no one."""
    for half, other in (("family_name", "given_names"), ("given_names", "family_name")):
        if half in table.columns and table.columns.keys().isdisjoint((other, "name")):
            raise BadInput(
                f"{table.path}: {table.headings[table.columns[half]]!r} is only a part of a name; "
                f"head the other part {other}, or a column of whole names name"
            )
    return table


def read_subject(row: Row, date_order: DateOrder | None = None) -> tuple[Subject, list[str]]:
    """The subject as far as the row can be read, and a sentence for each fault in the row."""
    values, faults = row.values, [row.fault] if row.fault else []
    (name, type_, *_), *others = names_of(values)
    faults += dict.fromkeys(filter(None, map(name_fault, (name, *(o.name for o in others)))))
    if name_fault(name):
        name = ""
    if fault := type_fault(values):
        faults.append(fault)
    born: date | Birth | None = None
    if (text := values.get("date_of_birth")) and text.lower() not in _BLANK_DETAILS:
        try:
            born = _birth(text, date_order, type_)
        except BadInput as error:
            faults.append(f"date of birth {error}")
    numbers = [each for column in ID_COLUMNS if column in values for each in split(values[column])]
    if type_ == "organisation" and any(other.type != type_ for other in others):
        return Subject(name, type_, identifiers=tuple(numbers)), faults  # the rest is its contact's
    nationalities = countries_of(values["nationality"]) if "nationality" in values else ()
    gender = gender_of(values.get("gender", ""))
    return Subject(name, type_, born, nationalities, gender, tuple(numbers)), faults


def other_subjects(row: Row) -> list[Subject]:
    """The row's further names, such as a company's contact or an alias, each with no details."""
    return [each for each in names_of(row.values)[1:] if not name_fault(each.name)]


def name_fault(name: str) -> str | None:
    if len(name) > MAX_NAME_LENGTH:
        return f"the name is longer than {MAX_NAME_LENGTH} characters"
    if "?" in name and name.lower() not in _BLANKS:
        return "the name has ? in place of letters, so it may be garbled; save it as UTF-8 or xlsx"
    if not _LETTER_OR_DIGIT.search(name) or name.lower() in _BLANKS:
        return EMPTY_NAME
    if _GARBLED.search(name):
        return "the name has control or replacement characters, so it may be garbled"
    return None


def type_fault(values: Mapping[str, str]) -> str | None:
    text = values.get("type", "person")
    return None if text.lower() in _TYPES else f"type {text!r} is neither person nor organisation"


def names_of(values: Mapping[str, str]) -> list[Subject]:
    """Every name in a row, with its type. The first, which may be empty, is the row's own."""
    stated = _TYPES.get(values["type"].lower(), "unknown") if "type" in values else None
    company, names = _name_cell(values, "company_name"), _joined_names(values)
    if company and (stated == "organisation" or names in ([], [company])):
        found = [Subject(company, stated or "organisation")]
        found += [Subject(n, "unknown" if n == values.get("name") else "person") for n in names]
        found = [found[0], *(each for each in found[1:] if each.name != company)]
    else:
        found = [Subject(name, stated or "person") for name in names or [""]]
        found += [Subject(company, "organisation")] if company else []
    if "aliases" in values:
        found += [Subject(alias, found[0].type) for alias in split(values["aliases"])]
    return found


def _joined_names(values: Mapping[str, str]) -> list[str]:
    """The name that the columns make up; or two, if a whole name and its parts disagree."""
    name = _name_cell(values, "name")
    if values.keys().isdisjoint(_NAME_PIECES):
        return [name] if name else []
    given, _, family = pieces = [_name_cell(values, column) for column in _NAME_PIECES]
    joined = " ".join(filter(None, pieces))
    if _words(joined) <= _words(name):
        return [name] if name else []
    if _words(name) <= _words(joined):
        return [joined]
    if given and family:
        return [name, joined]
    # Beside one half of a name, a column headed "Name" may hold the other half alone.
    lacking = [piece for piece in pieces if not _words(piece) <= _words(name)]
    return [" ".join([name, *lacking] if family else [*lacking, name])]


def _name_cell(values: Mapping[str, str], column: str) -> str:
    text = values.get(column, "")
    # A lone "?" may be what is left of a Chinese or Korean family name.
    return "" if text.lower() in _BLANKS and (text != "?" or column not in _NAME_PIECES) else text


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\s,.]+", name.casefold()))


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
