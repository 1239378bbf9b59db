"""A subject or an entry, made ready for matching."""

import re
from typing import NamedTuple

from anyascii import anyascii

from kyc_screening.matching.names import (
    Form,
    looks_like_organisation,
    organisation_form,
    person_form,
)
from kyc_screening.matching.scripts import latin_words
from kyc_screening.model import Entry, Subject

MIN_IDENTIFIER_LENGTH = 6  # shorter numbers are shared by chance
_NOT_ALPHANUMERIC = re.compile("^IMO|[^A-Z0-9]")
_DIGIT = re.compile(r"\d")
_PLACEHOLDERS = "01234567890 9876543210"


class Profile(NamedTuple):
    forms: tuple[Form, ...]
    # Values that match only when equal: "#" and an identifier, or "=" and a whole name's letters.
    marks: tuple[str, ...]


def identifier_mark(number: str) -> str | None:
    plain = _NOT_ALPHANUMERIC.sub("", anyascii(number).upper())
    if len(plain) < MIN_IDENTIFIER_LENGTH or len(set(plain)) < 3 or plain in _PLACEHOLDERS:
        return None
    # Spreadsheets drop a number's leading zeros.
    return "#" + plain.lstrip("0")


def subject_profile(subject: Subject) -> Profile:
    written = latin_words(subject.name)
    # The letters alone find a company however it is spaced, and even if it is screened as a person,
    # which is the default type.
    forms, marks = [], [_name_mark(written)]
    numbers = subject.identifiers
    if _DIGIT.search(subject.name):
        numbers = (*numbers, subject.name)  # a number typed where the name goes
    if subject.type in ("person", "unknown"):
        forms.append(person_form(written, listed=False))
    if subject.type != "person" or looks_like_organisation(written):
        forms.append(organisation_form(written))
    if numbers:
        marks += filter(None, map(identifier_mark, numbers))
    return Profile(tuple(filter(None, forms)), tuple(marks))


class Listed(NamedTuple):
    """One form of one of an entry's names."""

    entry: Entry
    at: int  # the name's place in the entry
    form: Form
    marks: tuple[str, ...] = ()


def listed_names(entry: Entry) -> list[Listed]:
    names = []
    for at, (text, strength) in enumerate(entry.names):
        written = latin_words(text)
        if entry.type in ("person", "unknown") and (form := person_form(written, listed=True)):
            names.append(Listed(entry, at, form))
        if entry.type != "person" and (form := organisation_form(written)):
            marks: tuple[str, ...] = ()
            if entry.type == "organisation" and strength != "weak":
                # As listed, and without its legal form.
                words = zip(form.words, form.roles, strict=True)
                bare = [each.text for each, role in words if role != "l"]
                marks = _name_mark(written), _name_mark(bare)
            names.append(Listed(entry, at, form, marks))
    return names


def _name_mark(written: list[str]) -> str:
    return "=" + "".join(written).replace(",", "")


def identifier_marks(entry: Entry) -> list[str]:
    return [mark for each in entry.identifiers if (mark := identifier_mark(each.number))]
