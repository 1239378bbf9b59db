"""Which words of a text to highlight. Each piece comes with whether it is marked."""

import re
from collections.abc import Iterable

from anyascii import anyascii

from kyc_shared.hits import CaseHit

# Split at spaces and punctuation, and not at the vowel signs that `\W` would take for them.
_BETWEEN = re.compile(r"([\s,.;:/()-]+)")

Pieces = list[tuple[str, bool]]


def _plain(word: str) -> str:
    return re.sub(r"[^a-z0-9]", "", anyascii(word).lower())


def _words(texts: Iterable[str]) -> set[str]:
    return {_plain(word) for text in texts for word in _BETWEEN.split(text)} - {""}


def differing(text: str, other: str | None) -> Pieces:
    """Mark what `other` lacks; or all of it, if only the order differs."""
    theirs = _words([other or ""]) | {""}
    pieces = [(piece, _plain(piece) not in theirs) for piece in _BETWEEN.split(text)]
    return [(text, True)] if _words([text]) == theirs - {""} else pieces


def matching(hit: CaseHit, side: str) -> Pieces:
    """Mark the parts of the `subject`'s or the `entry`'s name that the matcher paired."""
    name, other = hit.subject_name, hit.matched_name
    if side == "entry":
        name, other = other, name
    paired = [getattr(part, side) for part in hit.parts if part.subject and part.entry]
    # A vendor's hit has no aligned parts, so there the words in common are marked.
    wanted = _words(paired if hit.parts else [other])
    return [(piece, _plain(piece) in wanted) for piece in _BETWEEN.split(name)]
