"""Finds, among many names, all that `align` could pair with a given one.

`align` asks for two firm pairs, or one that covers the core of either name. A firm pair shares a
key, so looking up each word's keys finds it. The rule is the same from both sides, so the index
may hold either listed names or subjects.
"""

from collections.abc import Hashable, Iterable

from kyc_screening.matching.names import MINOR_ROLES, Form
from kyc_screening.matching.spelling import joint_key
from kyc_screening.matching.words import Word, likeness

# It is cheaper to let a word's few names through than to test whether the word is really alike.
_FEW_NAMES = 3
_REMEMBERED_WORDS = 50_000


class _Postings:
    """The names that have one word. `alone` are those whose core it is."""

    __slots__ = ("alone", "names", "word")

    def __init__(self, word: Word) -> None:
        self.word = word
        self.names: list[int] = []
        self.alone: list[int] | None = None


class Shelves(dict[Hashable, int | list[int]]):
    """Numbers by key. Most keys have one number, and a list for each would triple the memory."""

    def put(self, key: Hashable, number: int) -> None:
        held = self.setdefault(key, number)
        if isinstance(held, list):
            held.append(number)
        elif held != number:
            self[key] = [held, number]

    def numbers(self, key: Hashable) -> list[int]:
        held = self.get(key, _NONE)
        return held if isinstance(held, list) else [held]


_NONE: list[int] = []
_Found = tuple[list[list[int]], list[int]]  # lists of names, and the names that need no more


class NameIndex:
    """Holds names of one kind, people's or organisations', under the caller's numbers."""

    def __init__(self) -> None:
        self._words: dict[tuple[str, bool] | str, _Postings] = {}
        self._by_key: dict[Hashable, tuple[_Postings, ...] | list[_Postings]] = {}
        self._by_joint_key: dict[bytes, list[_Postings]] = {}
        self._by_consonants: tuple[dict[bytes, list[_Postings]], ...] = ({}, {})
        self._joints, self._joints_alone = Shelves(), Shelves()
        self._near: dict[Word, _Found] = {}

    def add(self, number: int, form: Form) -> None:
        self._near.clear()
        for at, word in enumerate(form.words):
            if form.roles[at] not in MINOR_ROLES:
                name = (word.text, True) if word.unvowelled else word.text
                postings = self._words.get(name) or self._words.setdefault(name, self._enter(word))
                postings.names.append(number)
                if form.core == 1 << at:
                    postings.alone = postings.alone or []
                    postings.alone.append(number)
        for joint in form.joints():
            shelves = self._joints_alone if form.stands_alone(joint.places) else self._joints
            shelves.put(joint.key, number)

    def _enter(self, word: Word) -> _Postings:
        postings = _Postings(word)
        only = (postings,)  # shared by all the keys that no other word has
        for key in set(word.keys()):
            held = self._by_key.setdefault(key, only)
            if isinstance(held, list):
                held.append(postings)
            elif held is not only:
                self._by_key[key] = [*held, postings]
        self._by_joint_key.setdefault(joint_key(word.text), []).append(postings)
        for key in word.consonants():
            self._by_consonants[word.unvowelled].setdefault(key, []).append(postings)
        return postings

    def candidates(self, form: Form) -> set[int]:
        found: set[int] = set()
        if not self._words:
            return found
        # For each place in the name, the names paired by a word or a joint that starts there.
        starts: dict[int, list[list[int]]] = {}
        for at, word in enumerate(form.words):
            if form.roles[at] not in MINOR_ROLES:
                lists, alone = self._near.get(word) or self._look_up(word)
                found.update(alone)
                if form.core == 1 << at:
                    found.update(*lists)
                elif lists:
                    starts[1 << at] = lists
        for bits, _, key in form.joints():
            if key in self._by_joint_key:
                lists, alone = _gather(self._by_joint_key[key])
                found.update(alone)
                if form.stands_alone(bits):
                    found.update(*lists)
                else:
                    starts[bits & -bits] = starts.get(bits & -bits, []) + lists
        if len(starts) > 1:
            found |= _in_two(list(starts.values()))
        return found

    def _look_up(self, word: Word) -> _Found:
        near = {each for held in filter(None, map(self._by_key.get, word.keys())) for each in held}
        if others := self._by_consonants[not word.unvowelled]:
            near.update(*(others.get(key, ()) for key in word.consonants()))
        lists, alone = _gather(
            each
            for each in near
            if (len(each.names) <= _FEW_NAMES and not each.alone)
            or ((alike := likeness(word, each.word)) and alike.firm)
        )
        key = joint_key(word.text)
        if key in self._joints:
            lists.append(self._joints.numbers(key))
        alone += self._joints_alone.numbers(key)
        if len(self._near) >= _REMEMBERED_WORDS:
            self._near.clear()
        self._near[word] = lists, alone
        return lists, alone


def _gather(words: Iterable[_Postings]) -> _Found:
    lists, alone = [], []
    for postings in words:
        lists.append(postings.names)
        if postings.alone:
            alone += postings.alone
    return lists, alone


def _in_two(groups: list[list[list[int]]]) -> set[int]:
    """The numbers that are in at least two groups. The largest group is read, never copied."""
    groups.sort(key=lambda lists: sum(map(len, lists)))
    seen: set[int] = set().union(*groups[0])
    twice: set[int] = set()
    for count, lists in enumerate(groups[1:], 2):
        twice.update(*map(seen.intersection, lists))
        if count < len(groups):
            seen.update(*lists)
    return twice
