"""Whether the name on a document is the declared one. Near misses are never matches."""

import re
from dataclasses import dataclass
from typing import Literal

from kyc_documents.address.words import (
    VOCABULARY,
    Word,
    in_full_by_short_form,
    same,
    terms,
    word,
)

# "initials": the family name agrees, and the first given name is shown only by its initial.
NameMatch = Literal["full", "initials"]

_LEGAL_FORMS = in_full_by_short_form(VOCABULARY["names"]["legal_forms"])
_AND = re.compile(r"\s*[&+]\s*|\s(?:and|und|et|ou|or|/)\s", re.IGNORECASE)
_RELATIVE = re.compile(r"[ ,]+[sdwc]/o\b.*", re.IGNORECASE)  # son, daughter, wife or care of


@dataclass(frozen=True)
class Name:
    given: str
    family: str  # or a company's whole name
    gender: str | None = None
    is_company: bool = False

    def __str__(self) -> str:
        return f"{self.given} {self.family}".strip()


def match_name(declared: Name, printed: str, country: str, by_ocr: bool) -> NameMatch | None:
    if declared.is_company:
        ours, theirs = (
            _words(re.sub(r"(?i)^m/s\b", "", text).replace("&", " and "), _LEGAL_FORMS)
            for text in (declared.family, printed)
        )
        return "full" if same(ours, theirs, by_ocr) else None
    printed = _RELATIVE.sub("", printed)
    holders = [_words(text, {}) for text in _AND.split(printed)]
    # In "John & Mary Smith" the family name is printed once, and "Mr & Mrs J Smith" is J's.
    family = _words(declared.family, {})
    shares_family = same(holders[-1][-len(family) :], family, by_ocr)
    own = {each.plain for each in _words(str(declared), {})}
    firms = (terms("names", "organisations") | terms("names", "firms")) - own
    if any(each.plain in firms for holder in holders for each in holder):
        return None
    found = set()
    known_titles = terms("names", "titles") | set(
        VOCABULARY["names"]["local_titles"].get(country, ())
    )
    for index, holder in enumerate(holders):
        titles = []
        while len(holder) > 1 and holder[0].plain in known_titles:
            if any(same(holder[:1], [each], False) for each in _words(str(declared), {})):
                break  # Sri is a name as well
            titles.append(holder.pop(0).plain)
        opposite = {"male": "female_titles", "female": "male_titles"}.get(declared.gender or "")
        if opposite and len(holders) == 1 and terms("names", opposite) & set(titles):
            continue
        found.add(_match_person(declared, holder, by_ocr))
        if shares_family and index < len(holders) - 1 and all(len(w.plain) < 2 for w in holder[1:]):
            found.add(_match_person(declared, holder + family, by_ocr))
    return "full" if "full" in found else "initials" if "initials" in found else None


def _match_person(declared: Name, printed: list[Word], by_ocr: bool) -> NameMatch | None:
    given, family = _words(declared.given, {}), _words(declared.family, {})
    if same(printed, given + family, by_ocr) or same(printed, family + given, by_ocr):
        return "full"
    generations = terms("names", "generations") - {each.plain for each in given + family}
    if not given or any(each.plain in generations for each in printed):
        return None  # the father, or the son
    for cut in range(1, len(printed)):
        for ours, rest in ((printed[cut:], printed[:cut]), (printed[:cut], printed[cut:])):
            if same(ours, family, by_ocr) and (found := _match_given(given, rest, by_ocr)):
                return found
    return None


def _match_given(given: list[Word], printed: list[Word], by_ocr: bool) -> NameMatch | None:
    """The first names must agree. Middle names may be missing, but may not contradict."""
    if same(given, printed, by_ocr):
        return "full"
    if len(given) > 1 and [each.plain for each in printed] == ["".join(g.plain[0] for g in given)]:
        return "initials" if len(given) > 2 or not set(printed[0].plain) & set("aeiouy") else None

    def agree(one: Word, other: Word) -> bool:
        is_initial = min(len(one.plain), len(other.plain)) == 1 and one.plain[0] == other.plain[0]
        return is_initial or same([one], [other], by_ocr)

    fewer, more = sorted((given[1:], printed[1:]), key=len)
    remaining = iter(more)
    middles_agree = all(any(agree(each, other) for other in remaining) for each in fewer)
    if not (middles_agree and agree(given[0], printed[0]) and len(more) - len(fewer) <= 2):
        return None
    return "full" if same(given[:1], printed[:1], by_ocr) else "initials"


def _words(text: str, in_full: dict[str, str]) -> list[Word]:
    # OCR drops spaces, but "MrJohnSmith" still shows where they were.
    apart = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|^(MRS?)(?=[^AEIOUS. ])", r"\1 ", text)
    found = (word(each, in_full) for each in re.split(r"[\s.,]+", apart))
    return [each for each in found if each.plain]
