"""The UN Security Council's consolidated list, in XML."""

import re
from datetime import date
from pathlib import Path

from kyc_screening.model import Strength
from kyc_screening.readers.draft import Draft
from kyc_screening.readers.files import Element, elements, fields, published, texts, within
from kyc_screening.subjects import gender_of
from kyc_screening.watchlist import Watchlist

_NAME_FIELDS = ("FIRST_NAME", "SECOND_NAME", "THIRD_NAME", "FOURTH_NAME")
_BRACKETS = re.compile(r"\((?:original script: )?([^()]*)\)")


def read(path: Path) -> Watchlist:
    entries = []
    generated: date | None = None
    for tag, element in elements(path, "INDIVIDUAL", "ENTITY", "CONSOLIDATED_LIST"):
        if tag == "CONSOLIDATED_LIST":
            generated = published(element.get("dateGenerated", "")[:10])
        else:
            entries.append(_entry(element, tag == "INDIVIDUAL").entry())
    return Watchlist("un", entries, generated)


def _entry(element: Element, is_person: bool) -> Draft:
    own = fields(element)
    draft = Draft(own.get("DATAID", ""), "person" if is_person else "organisation")
    draft.gender = gender_of(own.get("GENDER", ""))
    draft.programs.append(own.get("UN_LIST_TYPE", ""))
    draft.remarks += [own.get("REFERENCE_NUMBER", ""), own.get("COMMENTS1", "")]
    draft.add_name(" ".join(own.get(field, "") for field in _NAME_FIELDS), "primary")
    _add_aliases(draft, own.get("NAME_ORIGINAL_SCRIPT", ""), "strong")
    for alias in map(fields, within(element, "INDIVIDUAL_ALIAS", "ENTITY_ALIAS")):
        weak = alias.get("QUALITY", "").lower() == "low"
        _add_aliases(draft, alias.get("ALIAS_NAME", ""), "weak" if weak else "strong")
        draft.add_birth(alias.get("DATE_OF_BIRTH", ""))
    for birth in map(fields, within(element, "INDIVIDUAL_DATE_OF_BIRTH")):
        years = " to ".join(filter(None, (birth.get("FROM_YEAR"), birth.get("TO_YEAR"))))
        text = birth.get("DATE", "")[:10] or birth.get("YEAR") or years or birth.get("NOTE", "")
        draft.add_birth(text, about=birth.get("TYPE_OF_DATE") == "APPROXIMATELY")
    for nationality in within(element, "NATIONALITY"):
        for country in texts(nationality, "VALUE"):
            draft.add_nationality(country)
    for document in map(fields, within(element, "INDIVIDUAL_DOCUMENT")):
        keys = ("NUMBER", "TYPE_OF_DOCUMENT", "ISSUING_COUNTRY")
        draft.add_numbers_in(*(document.get(key, "") for key in keys))
    return draft


def _add_aliases(draft: Draft, text: str, strength: Strength) -> None:
    """Brackets hold the name in another script, or else a short form or a note."""
    outside = _BRACKETS.sub(" ", text)
    for alias in outside.split(";"):
        draft.add_name(alias, strength)
    for inside in _BRACKETS.findall(text):
        for alias in inside.split(";"):
            draft.add_name(alias, strength if alias.isascii() != outside.isascii() else "weak")
