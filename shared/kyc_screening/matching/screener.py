"""Screens a subject against lists, or an entry against many subjects."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

from anyascii import anyascii
from rapidfuzz import fuzz

from kyc_screening.model import Entry, Hit, PartMatch, Subject
from kyc_screening.watchlist import Watchlist

DEFAULT_THRESHOLD = 0.8
Key = TypeVar("Key", bound=Hashable)


def _words(name: str) -> list[str]:
    return sorted(re.findall("[a-z0-9]+", anyascii(name).lower()))


def compare(
    subject: Subject,
    entry: Entry,
    threshold: float = DEFAULT_THRESHOLD,
    watchlist: Watchlist | None = None,
) -> Hit | None:
    """Score one pair, with no index."""
    words = _words(subject.name)
    ratio, name = max(
        (fuzz.ratio(" ".join(words), " ".join(_words(name.text))), name.text)
        for name in entry.names
    )
    score = round(0.95 * (ratio / 100) ** 2, 3)
    if score < threshold or not set(words) & set(_words(name)):
        return None
    source = (watchlist.name, watchlist.version) if watchlist else ("", "")
    parts = (PartMatch(subject.name, name, "similar spelling"),)
    return Hit(*source, entry, score, name, "The names are spelt alike.", parts)


class Screener:
    def __init__(self, lists: Iterable[Watchlist], threshold: float = DEFAULT_THRESHOLD) -> None:
        self.lists, self.threshold = tuple(lists), threshold
        self._index: dict[str, list[tuple[Watchlist, Entry]]] = defaultdict(list)
        for watchlist in self.lists:
            for entry in watchlist.entries:
                for word in {word for name in entry.names for word in _words(name.text)}:
                    self._index[word].append((watchlist, entry))

    def screen(self, subject: Subject) -> list[Hit]:
        """Every hit, best first."""
        pairs = {pair for word in _words(subject.name) for pair in self._index.get(word, ())}
        hits = (compare(subject, entry, self.threshold, source) for source, entry in pairs)
        return sorted(filter(None, hits), key=lambda hit: (-hit.score, hit.list, hit.entry.id))


class SubjectIndex(Generic[Key]):
    """Many subjects, each under a key of the caller's, to be matched against single entries."""

    def __init__(self) -> None:
        self._subjects: dict[Key, Subject] = {}

    def __len__(self) -> int:
        return len(self._subjects)

    def __getitem__(self, key: Key) -> Subject:
        return self._subjects[key]

    def add(self, key: Key, subject: Subject) -> None:
        self._subjects[key] = subject

    def remove(self, key: Key) -> None:
        self._subjects.pop(key, None)

    def candidates(
        self, entries: Iterable[Entry], threshold: float = DEFAULT_THRESHOLD
    ) -> set[Key]:
        """The keys of exactly those subjects that have a hit on any of the entries."""
        return {
            key
            for entry in entries
            for key, subject in self._subjects.items()
            if compare(subject, entry, threshold)
        }

    def match(
        self, entry: Entry, watchlist: Watchlist, threshold: float = DEFAULT_THRESHOLD
    ) -> list[tuple[Key, Hit]]:
        return [
            (key, hit)
            for key, subject in self._subjects.items()
            if (hit := compare(subject, entry, threshold, watchlist))
        ]
