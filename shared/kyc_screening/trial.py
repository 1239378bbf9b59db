"""Measures a screener on its own lists: what it finds, and whom it alerts on needlessly."""

from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from random import Random
from typing import NamedTuple

from kyc_screening import variations
from kyc_screening.matching.screener import Screener, compare
from kyc_screening.model import Entry, Subject
from kyc_screening.watchlist import Watchlist

_Z_95 = 1.96


class Outcome(NamedTuple):
    screened: str
    listed: str  # the entry that should have been found, or that was alerted on
    score: float  # 0 if there is none


class Trial(NamedTuple):
    name: str
    wants_hits: bool
    outcomes: list[Outcome]

    def hits(self, threshold: float) -> int:
        return sum(outcome.score >= threshold for outcome in self.outcomes)

    def percent(self, threshold: float) -> float:
        return round(100 * self.hits(threshold) / len(self.outcomes), 2)

    def interval(self, threshold: float) -> tuple[float, float]:
        """Wilson's 95% interval for the percentage."""
        count, hits, z2 = len(self.outcomes), self.hits(threshold), _Z_95**2
        spread = _Z_95 * sqrt(hits * (count - hits) / count + z2 / 4)
        low, high = (100 * (hits + z2 / 2 + side) / (count + z2) for side in (-spread, spread))
        return round(low, 2), round(high, 2)

    def misses(self, threshold: float) -> list[Outcome]:
        return [each for each in self.outcomes if each.score < threshold and self.wants_hits]


_Listed = tuple[Watchlist, Entry]


def listed_trials(screener: Screener, sample: int, seed: int) -> Iterator[Trial]:
    """Screen altered names of up to `sample` entries for each trial. A seed repeats them."""
    everyone = [(watchlist, entry) for watchlist in screener.lists for entry in watchlist.entries]
    people = [each for each in everyone if each[1].type == "person"]
    others = [each for each in everyone if each[1].type != "person"]
    for label, listed, reshaped in (
        ("People", people, variations.reshaped_person),
        ("Organisations and others", others, variations.reshaped_organisation),
    ):
        for name, variation in (
            ("exact name", variations.exact),
            ("one typo", variations.typo),
            ("reshaped", reshaped),
        ):
            random = Random(f"{seed}/{name}")
            outcomes = _sampled(listed, sample, random, _altered(screener, variation, random))
            if outcomes:
                yield Trial(f"{label}: {name}", True, outcomes)
    random = Random(seed)
    if outcomes := _sampled(people, sample, random, _by_alias(screener.threshold, random)):
        yield Trial("People: an alias, against the primary name alone", True, outcomes)


def _sampled(
    listed: list[_Listed], sample: int, random: Random, run: Callable[[_Listed], Outcome | None]
) -> list[Outcome]:
    outcomes = []
    for each in random.sample(listed, len(listed)):
        if outcome := run(each):
            outcomes.append(outcome)
        if len(outcomes) == sample:
            break
    return outcomes


def _altered(
    screener: Screener, variation: variations.Variation, random: Random
) -> Callable[[_Listed], Outcome | None]:
    def run(listed: _Listed) -> Outcome | None:
        watchlist, entry = listed
        name = variation(variations.spoken_order(entry, entry.name), random)
        if name is None:
            return None
        hits = screener.screen(Subject(name, entry.type))
        score = next((hit.score for hit in hits if hit.entry is entry), 0)
        return Outcome(name, f"{entry.name} ({watchlist.name} {entry.id})", score)

    return run


def _by_alias(threshold: float, random: Random) -> Callable[[_Listed], Outcome | None]:
    """Real spelling variation. Some aliases are other names altogether, which nothing can find."""

    def run(listed: _Listed) -> Outcome | None:
        watchlist, entry = listed
        aliases = [text for text, strength in entry.names if strength == "strong"]
        if not aliases:
            return None
        name = " ".join(variations.spoken_order(entry, random.choice(aliases)))
        hit = compare(Subject(name), entry._replace(names=entry.names[:1]), threshold)
        return Outcome(name, f"{entry.name} ({watchlist.name} {entry.id})", hit.score if hit else 0)

    return run


def unlisted_trials(screener: Screener, subjects: Sequence[Subject]) -> Iterator[Trial]:
    """Screen subjects who are taken to be on no list, so that every alert counts as false."""

    def outcome(subject: Subject) -> Outcome:
        for hit in screener.screen(subject):
            return Outcome(
                subject.name, f"{hit.matched_name} ({hit.list} {hit.entry.id})", hit.score
            )
        return Outcome(subject.name, "", 0)

    names = [Subject(subject.name, subject.type) for subject in subjects]
    yield Trial("Unlisted, by name alone: alerted", False, list(map(outcome, names)))
    if detailed := [each for each, name in zip(subjects, names, strict=True) if each != name]:
        yield Trial("Unlisted, with their details: alerted", False, list(map(outcome, detailed)))
