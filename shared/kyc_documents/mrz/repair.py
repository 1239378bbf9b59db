"""Turns the recogniser's chances into a zone's text.

A check digit only ever chooses between readings that the image supports. It is never computed
and put in, so a zone that is printed wrong stays wrong.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from kyc_documents.mrz.countries import codes
from kyc_documents.mrz.layouts import CHARACTERS, FILLER, Layout, layout_of
from kyc_documents.recogniser import Scores

# The recogniser learnt from prose, so among letters it takes a digit for the letter it resembles.
TWINS = ("O0", "I1", "Z2", "S5", "G6", "B8")
LOOK_ALIKES = (*TWINS, "Q0", "D0", "L1")
# A shape is another character once it differs this many times as much as prints of one do.
UNSEEN = 2.5
NOISE = 0.002  # the least difference that means anything
MIN_ODDS = 0.3  # of another reading against the first, for a check digit to prefer it
UNKNOWN_COUNTRY_ODDS = 0.02
MAX_DOUBTS = 8
MAX_REPAIRS = 2


@dataclass(frozen=True)
class Zone:
    layout: Layout
    text: str
    repaired: tuple[int, ...] = ()  # positions where a check digit chose the second reading

    @property
    def lines(self) -> list[str]:
        width = self.layout.width
        return [self.text[start : start + width] for start in range(0, len(self.text), width)]

    @property
    def failed_checks(self) -> list[str]:
        return self.layout.failed_checks(self.text)

    def field(self, name: str) -> str:
        return self.layout.field(self.text, name)


def decode(chances: Scores, unlike: Scores, width: int) -> tuple[Zone, Scores]:
    """The zone, and how sure each character is.

    `chances` is by position and character; `unlike` compares the shapes at every two positions.
    """
    layout = layout_of(width, CHARACTERS[chances[0].argmax()])
    chances = _by_position(chances, layout)
    if CHARACTERS[chances[1].argmax()] == "O" and CHARACTERS[chances[0].argmax()] == "I":
        chances[1, CHARACTERS.index("D")] = 1  # nearly every card's code is ID
    _by_shape(chances, unlike, layout)
    for name in ("issuer", "nationality"):
        _prefer_a_country(chances[layout.spans[name].start : layout.spans[name].stop])
    text = "".join(CHARACTERS[index] for index in chances.argmax(axis=1))
    zone = Zone(layout, text)
    return (_repair(zone, chances) if zone.failed_checks else zone), chances.max(axis=1)


def _by_position(chances: Scores, layout: Layout) -> Scores:
    """Give what a position cannot hold to its look-alike."""
    allowed = np.array([[each in place for each in CHARACTERS] for place in layout.allowed])
    result: Scores = chances * allowed
    for pair in LOOK_ALIKES:
        letter, digit = map(CHARACTERS.index, pair)
        result[:, digit] += chances[:, letter] * (allowed[:, digit] & ~allowed[:, letter])
        if pair in TWINS:
            result[:, letter] += chances[:, digit] * (allowed[:, letter] & ~allowed[:, digit])
    return result


def _by_shape(chances: Scores, unlike: Scores, layout: Layout) -> None:
    """Where a letter or a digit may stand, compare it with those in places that allow only one."""
    read = chances.argmax(axis=1)
    free = np.array([place == CHARACTERS for place in layout.allowed])
    sure = ~free & (chances.max(axis=1) > 0.8) & (read != CHARACTERS.index(FILLER))
    twins = (read[:, None] == read) & sure & sure[:, None] & ~np.eye(len(read), dtype=bool)
    if not twins.any():
        return
    usual = np.median(np.where(twins, unlike, np.inf).min(axis=1)[twins.any(axis=1)]) + NOISE
    # Prints of one character change slowly along a line, so compare by way of those between.
    for via in np.flatnonzero(free):
        unlike = np.minimum(unlike, np.maximum(unlike[:, via, None], unlike[None, via, :]))
    for position in np.flatnonzero(free):
        pair = next((each for each in TWINS if CHARACTERS[read[position]] in each), None)
        if pair is None:
            continue
        both = list(map(CHARACTERS.index, pair))
        gaps = [
            unlike[position, sure & (read == each)].min(initial=np.inf) + NOISE for each in both
        ]
        gaps = [gap if gap < np.inf else UNSEEN * usual for gap in gaps]
        prior = chances[position, both] + 0.02
        if pair == "O0":
            # The recogniser cannot tell them apart. Most issuers avoid the O, above all in digits.
            near = slice(position - 1, position + 2)
            beside = (CHARACTERS[each] for each in read[near][free[near]])
            prior = np.array([0.15 if any(c.isalpha() and c != "O" for c in beside) else 0.05, 1])
        weights = prior / np.array(gaps) ** 3
        chances[position, both] = chances[position, both].sum() * weights / weights.sum()


def _prefer_a_country(chances: Scores) -> None:
    """A country's code has no check digit, but few codes exist."""
    known = _country_codes()
    likelihoods = np.maximum(chances, 1e-4)[range(3), known].prod(axis=1)
    if likelihoods.max() > UNKNOWN_COUNTRY_ODDS * chances.max(axis=1).prod():
        chances[range(3), known[likelihoods.argmax()]] = 1


@cache
def _country_codes() -> Scores:
    return np.array(
        [[CHARACTERS.index(each) for each in code.ljust(3, FILLER)] for code in codes()]
    )


def _repair(zone: Zone, chances: Scores) -> Zone:
    """Take second readings if one choice of them, clearly likelier than any other, is valid."""
    checked = [
        position
        for name, span in zone.layout.spans.items()
        if name.partition("_")[0] in ("number", "birth", "expiry", "optional", "composite")
        for position in span
    ]
    doubts = []
    for position in checked:
        second, first = np.argsort(chances[position])[-2:]
        odds = chances[position, second] / max(chances[position, first], 1e-9)
        if CHARACTERS[first] + CHARACTERS[second] == "O0":
            odds = min(10 * odds, 1)  # an O that breaks a check digit is nearly always a zero
        if odds >= MIN_ODDS and (CHARACTERS[second] != FILLER or odds > 0.5):
            doubts.append((float(odds), position, CHARACTERS[second]))
    doubts = sorted(doubts, reverse=True)[:MAX_DOUBTS]
    valid = []
    for count in range(1, MAX_REPAIRS + 1):
        for chosen in combinations(doubts, count):
            odds = np.prod([each[0] for each in chosen])
            text = list(zone.text)
            for _, position, character in chosen:
                text[position] = character
            if odds >= MIN_ODDS and not zone.layout.failed_checks("".join(text)):
                valid.append((odds, "".join(text), tuple(sorted(each[1] for each in chosen))))
    valid.sort(reverse=True)
    if not valid or (len(valid) > 1 and valid[1][0] > valid[0][0] / 2):
        return zone
    return Zone(zone.layout, *valid[0][1:])
