"""Screens a subject against lists, or an entry against many subjects. Both give the same hits."""

from collections.abc import Hashable, Iterable, Iterator
from weakref import WeakKeyDictionary

from kyc_screening.errors import BadInput
from kyc_screening.matching import weights
from kyc_screening.matching.index import NameIndex, Shelves
from kyc_screening.matching.profiles import (
    Listed,
    Profile,
    identifier_marks,
    listed_names,
    subject_profile,
)
from kyc_screening.matching.scoring import Scored, explain, score_entry
from kyc_screening.memory import bulk_load
from kyc_screening.model import Entry, Hit, Subject
from kyc_screening.watchlist import Watchlist

DEFAULT_THRESHOLD = weights.BALANCE


def compare(
    subject: Subject,
    entry: Entry,
    threshold: float = DEFAULT_THRESHOLD,
    watchlist: Watchlist | None = None,
) -> Hit | None:
    """Score one pair, with no index. This defines a hit; the indexes only find hits sooner."""
    scored = score_entry(subject, subject_profile(subject), entry, listed_names(entry), threshold)
    source = (watchlist.name, watchlist.version) if watchlist else ("", "")
    return scored and explain(scored, *source)


class _ProfileIndex:
    def __init__(self) -> None:
        self._names = NameIndex(), NameIndex()  # organisations', then people's
        self._marks = Shelves()

    def add(self, number: int, profile: Profile) -> None:
        for form in profile.forms:
            self._names[form.is_person].add(number, form)
        for mark in profile.marks:
            self._marks.put(mark, number)

    def candidates(self, profile: Profile) -> set[int]:
        found: set[int] = set()
        for form in profile.forms:
            found |= self._names[form.is_person].candidates(form)
        for mark in profile.marks:
            if mark in self._marks:
                found.update(self._marks.numbers(mark))
        return found


class _ListIndex:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._index = _ProfileIndex()
        self._items: list[Listed | Entry] = []  # an entry stands for its identifiers
        for entry in entries:
            for listed in listed_names(entry):
                self._index.add(len(self._items), Profile((listed.form,), listed.marks))
                self._items.append(listed)
            if entry.identifiers:
                self._index.add(len(self._items), Profile((), tuple(identifier_marks(entry))))
                self._items.append(entry)

    def score(self, subject: Subject, profile: Profile, threshold: float) -> list[Scored]:
        numbers = self._index.candidates(profile)
        if not numbers:
            return []
        found: dict[int, tuple[Entry, list[Listed]]] = {}
        for number in sorted(numbers):
            item = self._items[number]
            if isinstance(item, Listed):
                found.setdefault(id(item.entry), (item.entry, []))[1].append(item)
            else:
                found.setdefault(id(item), (item, []))
        return [
            scored
            for entry, names in found.values()
            if (scored := score_entry(subject, profile, entry, names, threshold))
        ]


# A list version is indexed once, however many screeners use it.
_indexes: WeakKeyDictionary[Watchlist, _ListIndex] = WeakKeyDictionary()


class Screener:
    def __init__(self, lists: Iterable[Watchlist], threshold: float = DEFAULT_THRESHOLD) -> None:
        self.lists, self.threshold = tuple(lists), _checked(threshold)
        if not self.lists:
            raise BadInput("There is no list to screen against.")
        for watchlist in self.lists:
            if watchlist not in _indexes:
                with bulk_load():
                    _indexes[watchlist] = _ListIndex(watchlist.entries)
        self._indexes = [(watchlist, _indexes[watchlist]) for watchlist in self.lists]

    def screen(self, subject: Subject) -> list[Hit]:
        """Every hit, best first."""
        profile = subject_profile(subject)
        hits = [
            explain(scored, watchlist.name, watchlist.version)
            for watchlist, index in self._indexes
            for scored in index.score(subject, profile, self.threshold)
        ]
        if len(hits) > 1:
            hits.sort(key=lambda hit: (-hit.score, hit.list, hit.entry.id))
        return hits


class SubjectIndex[Key: Hashable]:
    """Many subjects, each under a key of the caller's, to be matched against single entries."""

    def __init__(self) -> None:
        self._index = _ProfileIndex()
        self._numbers: dict[Key, int] = {}
        self._held: list[tuple[Key, Subject, Profile] | None] = []

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, key: Key) -> Subject:
        held = self._held[self._numbers[key]]
        assert held is not None
        return held[1]

    def add(self, key: Key, subject: Subject) -> None:
        """Add a subject, in place of any that the key had."""
        if key in self._numbers and self[key] == subject:
            return
        self.remove(key)
        profile = subject_profile(subject)
        number = self._numbers[key] = len(self._held)
        self._held.append((key, subject, profile))
        self._index.add(number, profile)

    def add_many(self, subjects: Iterable[tuple[Key, Subject]]) -> None:
        with bulk_load():
            for key, subject in subjects:
                self.add(key, subject)

    def remove(self, key: Key) -> None:
        if key in self._numbers:
            self._held[self._numbers.pop(key)] = None

    def candidates(
        self, entries: Iterable[Entry], threshold: float = DEFAULT_THRESHOLD
    ) -> set[Key]:
        """The keys of exactly those subjects that have a hit on any of the entries."""
        return {key for entry in entries for key, _ in self._score(entry, threshold)}

    def match(
        self, entry: Entry, watchlist: Watchlist, threshold: float = DEFAULT_THRESHOLD
    ) -> list[tuple[Key, Hit]]:
        """Each subject's hit on one entry of `watchlist`, just as a `Screener` would give it."""
        return [
            (key, explain(scored, watchlist.name, watchlist.version))
            for key, scored in self._score(entry, threshold)
        ]

    def _score(self, entry: Entry, threshold: float) -> Iterator[tuple[Key, Scored]]:
        _checked(threshold)
        by_identifier = self._index.candidates(Profile((), tuple(identifier_marks(entry))))
        found: dict[int, list[Listed]] = {number: [] for number in by_identifier}
        for listed in listed_names(entry):
            for number in self._index.candidates(Profile((listed.form,), listed.marks)):
                found.setdefault(number, []).append(listed)
        for number in sorted(found):
            if held := self._held[number]:
                key, subject, profile = held
                if scored := score_entry(subject, profile, entry, found[number], threshold):
                    yield key, scored


def _checked(threshold: float) -> float:
    if not 0 < threshold <= weights.SAME_NAME:
        raise BadInput(f"The threshold must be above 0, and at most {weights.SAME_NAME}.")
    return threshold
