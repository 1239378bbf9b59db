"""Words as they are compared, and the vocabulary that gives some of them a meaning."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from anyascii import anyascii

VOCABULARY: dict[str, Any] = tomllib.loads(
    Path(__file__).with_name("vocabulary.toml").read_text("utf-8")
)
MAX_JOINED = 4  # words that may be written as one

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_LOOK_ALIKES = str.maketrans("i10", "llo")


class Word(NamedTuple):
    """Three spellings of one word. Two words are the same if they share any."""

    plain: str
    umlauts_spelt_out: str
    in_full: str


def entries(text: str) -> list[str]:
    """The entries of one of the vocabulary's lists."""
    return [" ".join(entry.split()) for entry in text.split(",")]


@cache
def terms(section: str, key: str) -> frozenset[str]:
    """One of the vocabulary's lists, squeezed."""
    return frozenset(map(squeezed, entries(VOCABULARY[section][key])))


def folded(text: str) -> str:
    return anyascii(text).lower()


def spaced(text: str) -> str:
    """Letters and digits, with one space for whatever stood between them."""
    return " ".join(re.findall("[a-z0-9]+", folded(text)))


def squeezed(text: str) -> str:
    """Letters and digits alone, because OCR drops and adds spaces."""
    return spaced(text).replace(" ", "")


def in_full_by_short_form(table: Mapping[str, str]) -> dict[str, str]:
    return {short: full for full, shorts in table.items() for short in entries(shorts)}


def word(text: str, in_full: Mapping[str, str]) -> Word:
    plain = squeezed(text)
    return Word(plain, squeezed(text.lower().translate(_UMLAUTS)), in_full.get(plain, plain))


def unconfused(text: str) -> str:
    """The same for any two texts that differ only in characters which print alike."""
    return text.translate(_LOOK_ALIKES)


def same(one: Sequence[Word], other: Sequence[Word], by_ocr: bool) -> bool:
    """Whether two runs of words spell the same, wherever their spaces fall."""
    ours, theirs = (
        {"".join(spelling) for spelling in zip(*run, strict=True)} for run in (one, other)
    )
    if by_ocr:
        ours, theirs = set(map(unconfused, ours)), set(map(unconfused, theirs))
    return not ours.isdisjoint(theirs)
