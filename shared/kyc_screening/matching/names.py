"""A name as words with roles.

A person's:        g first given name, m middle name, f family name, s second family name,
                   i initial, p title or particle
An organisation's: d distinctive word, c generic word, n number, l legal form or joining word
"""

import re
import sys
from functools import cache, lru_cache
from string import ascii_lowercase

from rapidfuzz.distance import OSA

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


# Neighbouring words that another name may write as one: a bit for each, their text and its key.
Joint = tuple[int, str, bytes]


class Form:
    """`core` has a bit for each of the words that tell this name from others."""

    __slots__ = ("core", "is_person", "roles", "words")

    def __init__(self, words: tuple[Word, ...], roles: str, is_person: bool, core: int) -> None:
        self.words, self.roles, self.is_person, self.core = words, roles, is_person, core

    def weight(self, at: int) -> float:
        return _ROLE_WEIGHTS.get(self.roles[at]) or self.words[at].weight

    def stands_alone(self, places: int) -> bool:
        return self.core != 0 and self.core & places == self.core

    def joints(self) -> list[Joint]:
        """Every run of two or three words."""
        joints = []
        last = last_two = ""
        for at, each in enumerate(self.words):
            if last_two:
                three = last_two + each.text
                joints.append((7 << at - 2, three, joint_key(three)))
            if last:
                last_two = last + each.text
                joints.append((3 << at - 1, last_two, joint_key(last_two)))
            last = each.text
        return joints


def person_form(written: list[str], *, listed: bool) -> Form | None:
    """`written` is from `latin_words`. What stands before a comma is the family name."""
    texts, given = written, len(written)
    if "," in written:
        at = written.index(",")
        family, rest = written[:at], [each for each in written[at:] if each != ","]
        is_suffix = tables().classes["title"].issuperset(rest)  # as in "John Smith, Jr."
        texts, given = (family + rest, at + len(rest)) if is_suffix else (rest + family, len(rest))
    if not texts:
        return None
    kinds = "".join(map(_minor_words().get, texts, "w" * len(texts), strict=True))
    roles, main = _person_roles(kinds, given, len(texts) > 2 and is_patronymic(texts[-1]))
    words = tuple(map(word, texts))
    # A listed name of one common word would otherwise be compared with all who bear it.
    if listed and len(words) == 1 and words[0].weight < weights.RARE:
        main = 0
    return Form(words, roles, True, main)


@cache
def _minor_words() -> dict[str, str]:
    classes = tables().classes
    kinds = dict.fromkeys(classes["particle"], "p") | dict.fromkeys(classes["title"], "t")
    return kinds | dict.fromkeys(ascii_lowercase, "i")


@lru_cache(maxsize=4096)
def _person_roles(kinds: str, given: int, ends_in_patronymic: bool) -> tuple[str, int]:
    """The roles for a pattern of words, titles, particles and initials, and the main bits."""
    roles = []
    for at, kind in enumerate(kinds):
        if kind == "w" or (kind == "p" and at + 1 in (given, len(kinds))):
            roles.append("m" if at < given else "s")
        else:
            roles.append("i" if kind == "i" else "p")
    main = [at for at, role in enumerate(roles) if role in "ms"]
    if not main:
        roles, main = ["m"] * len(kinds), list(range(len(kinds)))
    if "s" in roles:
        roles[roles.index("s")] = "f"
    elif not ends_in_patronymic:
        roles[main[-1]] = "f"
    if roles[main[0]] == "m":
        roles[main[0]] = "g"
    return "".join(roles), sum(1 << at for at in main)


@cache
def _phrases() -> dict[str, list[tuple[list[str], str]]]:
    """Each phrase's words and what it is read as, by its first word, longest first."""
    found: dict[str, list[tuple[list[str], str]]] = {}
    phrases = [(each.split(), line[0]) for line in rows("phrases.txt", ",") for each in line[1:]]
    for words, short in sorted(phrases, key=lambda phrase: -len(phrase[0])):
        found.setdefault(words[0], []).append((words, short))
    return found


@cache
def _organisation_roles() -> dict[str, str]:
    classes = tables().classes
    return dict.fromkeys(classes["generic"], "c") | dict.fromkeys(classes["legal"], "l")


@cache
def _long_words() -> dict[str, str]:
    """The long words that the tables know, by themselves and by each with a letter dropped."""
    in_phrases = [each for line in rows("phrases.txt", ",") for each in " ".join(line).split()]
    words = sorted(each for each in {*in_phrases, *_organisation_roles()} if len(each) > 6)
    dropped = {each[:at] + each[at + 1 :]: each for each in words for at in range(len(each))}
    return dropped | {each: each for each in (*in_phrases, *_organisation_roles())}


@lru_cache(maxsize=2**15)
def _corrected(text: str) -> str:
    """Read "Compny" as "Company". Left alone, it would count as a distinctive word."""
    if not 5 < len(text) < 20:
        return text
    known = _long_words()
    for key in (text, *(text[:at] + text[at + 1 :] for at in range(len(text)))):
        if (meant := known.get(key)) and len(meant) > 6 and OSA.distance(text, meant) < 2:
            return meant
    return text


def organisation_form(written: list[str]) -> Form | None:
    texts = [each for each in written if each != ","]
    if min(map(len, texts), default=0) == 1:
        text = _SPELT_OUT.sub(lambda letters: letters[0].replace(" ", ""), " ".join(written))
        texts = text.replace(",", "").split()
    if not texts:
        return None
    phrases, known = _phrases(), _organisation_roles()
    roles, core = "", 0
    texts = list(map(_corrected, texts))
    for at, each in enumerate(texts):
        for words, short in phrases.get(each, ()):
            if texts[at : at + len(words)] == words:
                texts[at : at + len(words)] = [each := short]
                break
        roles += known.get(each) or ("n" if each.isdigit() else "d")
        core |= (roles[-1] in "dn") << at
    if not roles.strip("l"):
        roles = "d" * len(texts)
    core = core or sum(1 << at for at, role in enumerate(roles) if role != "l")
    return Form(tuple(map(word, texts)), sys.intern(roles), False, core)


@cache
def _company_words() -> frozenset[str]:
    classes = tables().classes
    sure = {"llc", "ltd", "inc", "jsc", "plc", "ooo", "oao", "zao", "pao", "fze", "srl", "spa"}
    longer = {each for each in classes["legal"] | classes["generic"] if len(each) > 3}
    return frozenset(sure | longer) - classes["title"] - {"hong", "kong"}


def looks_like_organisation(written: list[str]) -> bool:
    return not _company_words().isdisjoint(written)
