"""Reads what it can from the print of a document that has no zone or code to verify."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial

from kyc_documents.address.dates import dates_in, readings
from kyc_documents.address.layout import Layout
from kyc_documents.address.words import folded, squeezed
from kyc_documents.identity import aadhaar
from kyc_documents.identity.model import DocumentType, Identity
from kyc_documents.text import Box, Text

# In order, since a PAN card or a visa may mention a passport or an Aadhaar.
_TITLES: dict[DocumentType, str] = {
    "pan_card": "permanentaccountnumber|incometaxdepartment",
    "voter_id": "electioncommission|electorphoto",
    "nrega_job_card": "nrega|ruralemploymentguarantee",
    "npr_letter": "nationalpopulationregister",
    "driving_licence": "driv(?:ing|ers?)licen[cs]e|permisdeconduire|fuhrerschein|permisodeconduc",
    "aadhaar": "aadhaa?r|uniqueidentificationauthority",
    "residence_permit": "residencepermit|permanentresident|aufenthaltstitel|titredesejour",
    "identity_card": "identitycard|identificationcard|personalausweis|cartenationaledidentite",
    "passport": "passport|passeport|reisepass|pasaporte",
}
_FAMILY = r"^(?:surname|last name|family name|ln\b|1[. ](?=\s*[a-z]))"
_GIVEN = r"^(?:given names?(?:\(s\))?|first names?|forenames?|fn\b|2[. ](?=\s*[a-z]))"
_WHOLE = r"^(?:[^/]{0,12}/ ?)?(?:elector'?s |holder'?s |full )?name\b"
_BIRTH = r"date of birth|birth ?date|\bd\.?o\.?b|^3[. ]"
_EXPIRY = r"expir\w*|\bexp(?![a-z])|valid (?:till|until|up ?to)|validity|\b4b"
_AMERICAN = r"\busa\b|driver'?s? ?license"
_NUMBER = (
    r"(?:licen[cs]e|lic|document|passport|card|dl|id) ?(?:no\b|number|#)|^(?:4d ?)?dln?\b|^5[. ]"
)
_NUMBER_FORMS: dict[DocumentType | None, str] = {
    "pan_card": r"\b[A-Z]{5}\d{4}[A-Z]\b",
    "voter_id": r"\b[A-Z]{3}\d{7}\b",
}
_ANY_NUMBER = r"\b(?=[A-Z/-]*\d)[A-Z0-9][A-Z0-9/-]{4,24}(?: \d{3,11}\b){0,3}"


@dataclass(frozen=True)
class Printed:
    identity: Identity
    boxes: dict[str, Box]  # by field


def type_of(lines: list[Text]) -> DocumentType | None:
    text = squeezed(" ".join(line.text for line in lines))
    titled = next((kind for kind, title in _TITLES.items() if re.search(title, text)), None)
    # The front of an Aadhaar says its name only in a logo.
    numbered = any(aadhaar.numbers_in(line.text, misread_too="ofindia" in text) for line in lines)
    return titled or ("aadhaar" if numbered else None)


def read_print(lines: list[Text], height: float) -> Printed:
    layout, kind = Layout(lines, height), type_of(lines)
    boxes: dict[str, Box] = {}
    is_american = re.search(_AMERICAN, folded(" ".join(line.text for line in lines)))
    day_in = partial(_date, month_first=bool(is_american))

    def field[Value](name: str, label: str, parse: Callable[[str], Value | None]) -> Value | None:
        """The value after a label: on its line, else to its right, else below it."""
        for line in layout.lines:
            if found := re.search(label, folded(line.text)):
                rest = Text(folded(line.text)[found.end() :], line.box)
                near = [rest, layout.below(line), layout.right_of(line)]
                for text in filter(None, near):
                    if value := parse(folded(text.text)):
                        boxes[name] = Box.around([text.box, boxes.get(name, text.box)])
                        return value
        return None

    family = field("name", _FAMILY, _name)
    given = field("name", _GIVEN, _name)
    family = family or field("name", _WHOLE, _name)
    born = field("date_of_birth", _BIRTH, day_in)
    number = None
    for line in lines:
        if kind == "aadhaar" and (found := aadhaar.numbers_in(line.text, misread_too=True)):
            if len(digits := re.sub(r"\D", "", found[0][0])) == 12:
                number, boxes["document_number"] = aadhaar.masked(digits), line.box
        elif kind in _NUMBER_FORMS and (match := re.search(_NUMBER_FORMS[kind], line.text)):
            number, boxes["document_number"] = match[0], line.box
    if kind == "aadhaar" and not family:
        # Its name has no label, and stands over the birth date.
        dated = next(
            (each for each in lines if re.search(f"{_BIRTH}|birth", folded(each.text))), None
        )
        if dated and (above := layout.above(dated)):
            family, boxes["name"] = _name(folded(above.text)), above.box
    identity = Identity(
        "ocr",
        kind,
        family_name=family or "",
        given_names=given or "",
        date_of_birth=born,
        document_number=number or field("document_number", _NUMBER, _number),
        expires_on=field("expires_on", _EXPIRY, day_in),
        doubts=("document_not_verifiable",),
    )
    return Printed(identity, boxes)


def _name(text: str) -> str | None:
    found = re.fullmatch(r"[\s:.-]*([a-z][a-z .,'-]+)", text)
    is_label = re.search(r"\b(?:name|names|surname|birth|date|sex|nationality)\b", text)
    return found[1].strip(" ,").upper() if found and not is_label else None


def _date(text: str, *, month_first: bool) -> date | None:
    days = [readings(match) for match in dates_in(text)]
    if not days:
        return None
    first = int(dates_in(text)[0]["day"])  # the number that is printed first
    return min(days[0], key=lambda day: (day.month if month_first else day.day) != first)


def _number(text: str) -> str | None:
    found = re.search(_ANY_NUMBER, text.upper())
    if found and aadhaar.numbers_in(found[0]):
        return aadhaar.masked(found[0])
    return found[0] if found else None
