"""Finds, among many names, all that `align` could pair with a given one.

`align` asks for two firm pairs; or one that covers the cores of both names; or a close pair of
words that covers the core of either. A firm pair shares a key, so looking up each word's keys
finds it. The rule is the same from both sides, so the index may hold listed names or subjects.
"""

from collections.abc import Hashable
from itertools import chain

from kyc_screening.matching.names import MINOR_ROLES, Form
from kyc_screening.matching.words import Word, joint_likeness, likeness

# Sharing a key does not make two words alike, but testing that costs as much as reading this many
# names. So a word with fewer is tested only once one of its names turns up for another word too.
_FEW_NAMES = 24
_REMEMBERED_WORDS = 50_000


class _Postings:
    """The names that have one word. `alone` are those whose core it is."""

    __slots__ = ("alone", "names", "twice", "word")

    def __init__(self, word: Word | None, names: list[int]) -> None:
        self.word = word  # None for words run together
        # A set once there are many, so that meeting a rare word costs only the rare word's names.
        self.names: list[int] | set[int] = names
        self.alone: list[int] | None = None
        self.twice: list[int] | None = None


class Shelves(dict[Hashable, int | list[int]]):
    """Numbers by key. Most keys have one number, and a list for each would triple the memory."""

    def put(self, key: Hashable, number: int) -> None:
        held = self.setdefault(key, number)
        if isinstance(held, list):
            held.append(number)
        elif held != number:
            self[key] = [held, number]

    def numbers(self, key: Hashable) -> list[int]:
        held = self.get(key)
        return [] if held is None else held if isinstance(held, list) else [held]


type _Near = tuple[list[_Postings], list[int]]  # words, and names that need no second pair


class NameIndex:
    """Holds names of one kind, people's or organisations', under the caller's numbers."""

    def __init__(self) -> None:
        self._words: tuple[dict[str, _Postings], ...] = ({}, {})  # with vowels, then without
        self._by_consonants: tuple[dict[bytes, list[_Postings]], ...] = ({}, {})
        self._by_key: dict[Hashable, tuple[_Postings] | list[_Postings]] = {}
        self._by_joint_key: dict[bytes, list[_Postings]] = {}
        self._joints, self._joints_alone = Shelves(), Shelves()
        self._near: dict[Word, _Near] = {}

    def add(self, number: int, form: Form) -> None:
        if self._near:
            self._near.clear()
        core, roles = form.core, form.roles
        for at, word in enumerate(form.words):
            if roles[at] not in MINOR_ROLES:
                postings = self._words[word.unvowelled].get(word.text) or self._enter(word)
                names = postings.names
                if number in names if isinstance(names, set) else names and names[-1] == number:
                    postings.twice = _appended(postings.twice, number)
                elif isinstance(names, set):
                    names.add(number)
                elif len(names) < _FEW_NAMES:
                    names.append(number)
                else:
                    postings.names = {*names, number}
                if core == 1 << at:
                    postings.alone = _appended(postings.alone, number)
        for bits, _, key in form.joints():
            (self._joints_alone if core and core & bits == core else self._joints).put(key, number)

    def _enter(self, word: Word) -> _Postings:
        postings = self._words[word.unvowelled][word.text] = _Postings(word, [])
        by_key, only = self._by_key, (postings,)  # one tuple for all the keys that are its alone
        for key in word.index_keys():
            held = by_key.setdefault(key, only)
            if held is only:
                continue
            if isinstance(held, list):
                held.append(postings)
            else:
                by_key[key] = [*held, postings]
        self._by_joint_key.setdefault(word.joint_key, []).append(postings)
        for key in word.consonants():
            self._by_consonants[word.unvowelled].setdefault(key, []).append(postings)
        return postings

    def candidates(self, form: Form) -> set[int]:
        found: set[int] = set()
        core, roles = form.core, form.roles
        # For each place in the name, what may pair with a word or a joint that starts there.
        starts: dict[int, list[_Postings]] = {}
        for at, word in enumerate(form.words):
            if roles[at] not in MINOR_ROLES:
                near, close_cores = self._near.get(word) or self._look_up(word)
                if near:
                    starts[at] = near
                    if close_cores:
                        found.update(close_cores)
                    if core == 1 << at:
                        self._add_for_core(found, word, near)
        joined: dict[_Postings, int] = {}
        for bits, text, key in form.joints():
            for each in self._by_joint_key.get(key, ()):
                if each.word and joint_likeness(text, each.word):
                    if each.alone and form.stands_alone(bits):
                        found.update(each.alone)
                    at = (bits & -bits).bit_length() - 1
                    starts[at] = [*starts.get(at, ()), each]
                    joined[each] = joined.get(each, 0) | 1 << at
        if len(starts) > 1 and (maybe := _in_two(list(starts.values()))):
            found |= _confirmed(maybe, form, starts, joined)
        return found

    def _add_for_core(self, found: set[int], word: Word, near: list[_Postings]) -> None:
        found.update(self._joints_alone.numbers(word.joint_key))
        for each in near:
            if each.word and (alike := likeness(word, each.word)):
                found.update(each.names if alike.is_close else each.alone or ())

    def _look_up(self, word: Word) -> _Near:
        sharing = set(chain.from_iterable(filter(None, map(self._by_key.get, word.index_keys()))))
        if others := self._by_consonants[not word.unvowelled]:
            for key in word.consonants():
                sharing.update(others.get(key, ()))
        near, close_cores = [], []
        for each in sharing:
            if len(each.names) <= _FEW_NAMES and not each.alone:
                near.append(each)
            elif each.word and (alike := likeness(word, each.word)) and alike.firm:
                near.append(each)
                if each.alone and alike.is_close:
                    close_cores += each.alone
        for shelves in (self._joints, self._joints_alone):
            if word.joint_key in shelves:
                near.append(_Postings(None, shelves.numbers(word.joint_key)))
        if len(self._near) >= _REMEMBERED_WORDS:
            self._near.clear()
        found = self._near[word] = near, close_cores
        return found


def _appended(numbers: list[int] | None, number: int) -> list[int]:
    numbers = numbers or []
    numbers.append(number)
    return numbers


def _is_alike(word: Word, postings: _Postings) -> bool:
    return not postings.word or bool((alike := likeness(word, postings.word)) and alike.firm)


def _in_two(groups: list[list[_Postings]]) -> set[int]:
    """The names that are in at least two groups. The largest group is read, never copied."""
    names = [[each.names for each in group] for group in groups]
    if len(names) > 2:
        names.sort(key=lambda group: sum(map(len, group)))
    elif sum(map(len, names[0])) > sum(map(len, names[1])):
        names.reverse()
    seen: set[int] = set().union(*names[0])
    twice: set[int] = set()
    for group in names[1:-1]:
        twice.update(*map(seen.intersection, group))
        seen.update(*group)
    if not all(map(seen.isdisjoint, names[-1])):
        twice.update(*map(seen.intersection, names[-1]))
    return twice


def _confirmed(
    maybe: set[int], form: Form, starts: dict[int, list[_Postings]], places: dict[_Postings, int]
) -> set[int]:
    """Those in which two different words are really alike to words at two different places.

    `places` has a bit for each place at which a word is known to pair.
    """
    for at, near in starts.items():
        for each in near:
            if not maybe.isdisjoint(each.names) and _is_alike(form.words[at], each):
                places[each] = places.get(each, 0) | 1 << at
    found: set[int] = set()
    seen: dict[int, set[int]] = {}  # by the places that they were seen at
    for each, bits in places.items():
        names = maybe.intersection(each.names)
        if each.twice and bits.bit_count() > 1:
            found.update(each.twice)
        for other_bits, others in seen.items():
            if (bits | other_bits).bit_count() > 1:
                found |= names & others
        seen.setdefault(bits, set()).update(names)
    return found
