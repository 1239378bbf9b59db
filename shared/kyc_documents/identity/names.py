"""Whether a document's name is the declared one, allowing for how documents write names."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice, pairwise, product
from typing import Literal, get_args

from anyascii import anyascii
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from kyc_documents.identity.model import Identity, NameField

# "partial": the declared name leaves out some later given names. "close": it may be a slip.
NameMatch = Literal["same", "partial", "close", "different"]
Words = tuple[str, ...]

MAX_SPELLINGS = 32
MAX_MISREAD = 2  # letters of a zone's name that the printed name may overrule
CLOSE = 75
_GENERATIONS = {"JR", "SR", "II", "III", "IV"}
# What ICAO Doc 9303, part 3, allows besides the plain Latin letter.
_ALSO_WRITTEN = {
    "Ä": "AE",
    "Å": "AA",
    "Ö": "OE",
    "Ø": "OE",
    "Ü": "UE UXX",
    "Ñ": "NXX",
    "Đ": "DJ",
    "Г": "H",
    "Ё": "E",
    "Є": "IE",
    "И": "Y",
    "Ї": "I",
    "Й": "I",
    "Х": "KH H",
    "Ц": "TS C",
    "Ъ": "IE A",
    "Ы": "Y",
    "Ю": "IU",
    "Я": "IA",
}


def compare_names(given_names: str, family_name: str, read: Identity) -> NameMatch:
    declared = _divided(given_names, family_name)
    theirs = _divided(read.given_names, read.family_name)[:MAX_SPELLINGS]
    if not any(theirs[0]):
        return "different"
    if read.name_fields and any(_fills(*ours, *read.name_fields) for ours in declared):
        return "same"
    found = (_compare(ours, other, read.name_truncated) for ours in declared for other in theirs)
    return min(found, key=get_args(NameMatch).index)


def is_printed(name: str, lines: Iterable[str]) -> bool:
    """Whether every word of the name stands in these lines, as a whole word."""
    printed = {word for line in lines for each in _spellings(line) for word in _runs(each)}
    return any(words and set(words) <= printed for words in _spellings(name))


def is_named_in(read: Identity, lines: list[str]) -> bool:
    """Whether these lines show the family name and the first given name, give or take a misread."""
    spellings = ("".join(word for line in lines for word in _spellings(line)[n]) for n in (0, -1))
    printed = " ".join(spellings)
    given, family = _divided(read.given_names, read.family_name)[0]
    wanted = [*given[:1], *family]
    return bool(wanted) and all(fuzz.partial_ratio(word, printed) >= 80 for word in wanted)


def print_confirms(given_names: str, family_name: str, read: Identity, lines: list[str]) -> bool:
    """Whether the page prints the declared name, and its zone differs only as spelling would.

    A name that is merely somewhere on the page may be a parent's, or have been added to it.
    """
    zone = "".join(_spellings(read.family_name + read.given_names)[0])
    near = any(
        _distance("".join(family + given)[: len(zone) if read.name_truncated else None], zone)
        <= MAX_MISREAD
        for given, family in _divided(given_names, family_name)
    )
    return near and is_printed(f"{given_names} {family_name}", lines)


def _distance(one: str, other: str) -> int:
    """Letters that differ, once letters that may be spelt out are not."""
    plain = (re.sub("(?<=[AOU])E|(?<=A)A|XX", "", each) for each in (one, other))
    return Levenshtein.distance(*plain)


def _compare(
    declared: tuple[Words, Words], read: tuple[Words, Words], truncated: bool
) -> NameMatch:
    (given, family), (read_given, read_family) = declared, read
    ours, theirs = given + family, read_given + read_family
    # People and issuers differ on where a name divides, and on which part comes first.
    wholes = {"".join(theirs), "".join(read_family + read_given)}
    if "".join(ours) in wholes or sorted(ours) == sorted(theirs):
        return "same"
    if truncated and (
        "".join(family + given).startswith("".join(read_family + read_given))
        or (read_given and _shortens(family, read_family) and _shortens(given, read_given))
    ):
        return "same"
    if not read_given:
        read_given, read_family = theirs[: -len(family)], theirs[-len(family) :]
    later = iter(read_given[1:])
    if (
        given
        and "".join(family) == "".join(read_family)
        and given[:1] == read_given[:1]
        and all(any(each in (other, other[0]) for other in later) for each in given[1:])
    ):
        return "partial"
    texts = " ".join(ours), " ".join(theirs)
    return "close" if fuzz.token_set_ratio(*texts) >= CLOSE else "different"


def _fills(
    given: Words, family: Words, last: NameField, first: NameField, middle: NameField
) -> bool:
    """Whether the name gives these fields, with only those cut short that say so."""

    def fits(whole: Words, field: NameField) -> bool:
        short = _spellings(field.text)[0]
        ours, theirs = "".join(whole), "".join(short)
        return ours == theirs or (
            field.truncated and (ours.startswith(theirs) or _shortens(whole, short))
        )

    return fits(family, last) and any(
        fits(given[:cut], first) and fits(given[cut:], middle) for cut in range(len(given) + 1)
    )


def _shortens(whole: Words, short: Words) -> bool:
    """Issuers cut words short, down to initials, and drop the last ones."""
    return 0 < len(short) <= len(whole) and all(map(str.startswith, whole, short, strict=False))


def _divided(given_names: str, family_name: str) -> list[tuple[Words, Words]]:
    return list(product(_spellings(given_names), _spellings(family_name)))


def _spellings(text: str) -> list[Words]:
    """The ways to write the text in capitals from A to Z, the plainest first."""
    letters = unicodedata.normalize("NFC", text).upper()
    choices = [(anyascii(each).upper(), *_ALSO_WRITTEN.get(each, "").split()) for each in letters]
    plain = ("".join(each) for each in islice(product(*choices), MAX_SPELLINGS))
    spelt_out = "".join(each[min(len(each) - 1, 1)] for each in choices)
    return [_words(each) for each in dict.fromkeys([*plain, spelt_out])]


def _words(text: str) -> Words:
    words = re.findall("[A-Z]+", re.sub("['`]", "", text))
    return tuple(word for index, word in enumerate(words) if not index or word not in _GENERATIONS)


def _runs(words: Words) -> set[str]:
    """The words, and neighbours joined, since OCR may put a space inside a word."""
    return {*words, *map("".join, pairwise(words))}
