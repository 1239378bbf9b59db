"""A name as words with roles.

A person's:        g first given name, m middle name, f family name, s second family name,
                   i initial, p title or particle
An organisation's: d distinctive word, c generic word, n number, l legal form or joining word
"""

import re
from functools import cache
from typing import NamedTuple

from kyc_screening.matching import weights
from kyc_screening.matching.spelling import joint_key
from kyc_screening.matching.words import Word, is_patronymic, tables, word
from kyc_screening.reference import rows

MINOR_ROLES = "ipl"  # these never make a match by themselves
_ROLE_WEIGHTS = {
    "p": weights.MINOR_WORD,
    "l": weights.MINOR_WORD,
    "i": weights.INITIAL,
    "c": weights.GENERIC_WORD,
    "n": weights.NUMBER,
}
_SPELT_OUT = re.compile(r"\b[a-z](?: [a-z]\b)+")


class Joint(NamedTuple):
    """Neighbouring words that another name may write as one."""

    places: int  # a bit for each word
    text: str
    key: bytes


class Form:
    """`core` has a bit for each word that a single match must cover to be worth scoring."""

    __slots__ = ("core", "is_person", "roles", "words")

    def __init__(self, words: tuple[Word, ...], roles: str, is_person: bool, core: int) -> None:
        self.words, self.roles, self.is_person, self.core = words, roles, is_person, core

    def weight(self, at: int) -> float:
        return _ROLE_WEIGHTS.get(self.roles[at]) or self.words[at].weight

    def stands_alone(self, places: int) -> bool:
        return self.core != 0 and self.core & places == self.core

    def joints(self) -> list[Joint]:
        texts = [each.text for each in self.words]
        runs = [(3 << at, texts[at] + texts[at + 1]) for at in range(len(texts) - 1)]
        runs += [(7 << at, runs[at][1] + texts[at + 2]) for at in range(len(texts) - 2)]
        return [Joint(places, text, joint_key(text)) for places, text in runs]


def person_form(written: list[str], *, listed: bool) -> Form | None:
    """`written` is from `latin_words`. What stands before a comma is the family name."""
    classes = tables().classes
    titles, particles = classes["title"], classes["particle"]
    family: list[str] = []
    if "," in written:
        at = written.index(",")
        family, written = written[:at], [each for each in written[at:] if each != ","]
        if titles.issuperset(written):  # as in "John Smith, Jr."
            family, written = [], family + written
    texts = written + family
    if not texts:
        return None
    ends = (len(written) - 1, len(texts) - 1)
    roles = [
        "p"
        if text in titles or (text in particles and at not in ends and len(text) > 1)
        else ("i" if len(text) == 1 else "m" if at <= ends[0] else "s")
        for at, text in enumerate(texts)
    ]
    main = [at for at, role in enumerate(roles) if role in "ms"]
    if not main:
        roles, main = ["m"] * len(texts), list(range(len(texts)))
    if "s" in roles:
        roles[roles.index("s")] = "f"
    elif len(main) < 3 or not is_patronymic(texts[main[-1]]):
        roles[main[-1]] = "f"
    if roles[main[0]] == "m":
        roles[main[0]] = "g"
    words = tuple(map(word, texts))
    # A listed name of one common word would otherwise be compared with all who bear it.
    has_core = not listed or (len(main) == 1 and words[main[0]].weight >= weights.RARE)
    return Form(words, "".join(roles), True, sum([1 << at for at in main]) if has_core else 0)


@cache
def _phrases() -> tuple[re.Pattern[str], dict[str, str]]:
    short = {phrase: line[0] for line in rows("phrases.txt", ",") for phrase in line[1:]}
    return re.compile(rf"\b(?:{'|'.join(sorted(short, key=len, reverse=True))})\b"), short


def organisation_form(written: list[str]) -> Form | None:
    pattern, short = _phrases()
    text = _SPELT_OUT.sub(lambda letters: letters[0].replace(" ", ""), " ".join(written))
    texts = pattern.sub(lambda phrase: short[phrase[0]], text).replace(",", "").split()
    if not texts:
        return None
    classes = tables().classes
    legal, generic = classes["legal"], classes["generic"]
    roles = "".join(
        "l" if each in legal else "c" if each in generic else "n" if each.isdigit() else "d"
        for each in texts
    )
    if not roles.strip("l"):
        roles = "d" * len(texts)
    telling = "dn" if roles.strip("lc") else "c"
    core = sum(1 << at for at, role in enumerate(roles) if role in telling)
    return Form(tuple(map(word, texts)), roles, False, core)


@cache
def _company_words() -> frozenset[str]:
    classes = tables().classes
    sure = {"llc", "ltd", "inc", "jsc", "plc", "ooo", "oao", "zao", "pao", "fze", "srl", "spa"}
    longer = {each for each in classes["legal"] | classes["generic"] if len(each) > 3}
    return frozenset(sure | longer) - classes["title"] - {"hong", "kong"}


def looks_like_organisation(written: list[str]) -> bool:
    return not _company_words().isdisjoint(written)
