"""One word of a name, and how alike two words are.

Two words are *firmly* alike only if they share one of their `index_keys`. The index looks words
up by those keys, and that is why it misses nothing.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA, LCSseq

from kyc_screening.matching import spelling, weights
from kyc_screening.matching.scripts import UNVOWELLED
from kyc_screening.reference import rows

MAX_TYPO_LENGTH = 30  # a longer word is not a word, and would have too many keys
MIN_SOUND_LENGTH = 6  # too many shorter words sound alike
STEM_LENGTH = 5

_PATRONYMIC = re.compile("..[oea][vw]([iy]t?[cs]h|na)$")
_FATHER = re.compile("[oea]v(i.|na)$")
_VOWELS = re.compile("[aeiou]")
_PINYIN = re.compile(
    "([bpmfdtnlgkhjqxrzcsyw]|[zcs]h)(a[io]?|[aei]ng?|ei?|i[aeu]?|iao|[iu]ang?|i?ong|ou?|u[aino]?)"
)


class Tables(NamedTuple):
    ranks: dict[str, int]  # by reading
    groups: dict[str, frozenset[int]]  # by reading: its lines in variants.txt
    classes: dict[str, frozenset[str]]


@cache
def tables() -> Tables:
    ranks: dict[str, int] = {}
    for rank, *names in sorted(rows("frequencies.txt"), reverse=True):
        ranks |= {spelling.readings(name)[0]: int(rank) for name in names}
    groups: dict[str, frozenset[int]] = {}
    inherited: dict[str, int] = {}
    for line, names in enumerate(rows("variants.txt")):
        readings = [spelling.readings(name)[0] for name in names]
        shared_rank = ranks.get(readings[0], 3)
        if shared_rank and len(names[0]) < 5:  # short forms are shared by unrelated names
            shared_rank = max(shared_rank, 2)
        for reading in readings:
            groups[reading] = groups.get(reading, frozenset()) | {line}
            inherited[reading] = min(ranks.get(reading, 3), inherited.get(reading, 3), shared_rank)
    classes: dict[str, frozenset[str]] = {}
    for name, *words in rows("words.txt"):
        classes[name] = classes.get(name, frozenset()).union(words)
    return Tables(ranks | inherited, groups, classes)


class Word:
    __slots__ = (
        "groups",
        "is_known",
        "is_syllable",
        "joint_key",
        "readings",
        "sounds",
        "text",
        "unvowelled",
        "weight",
    )

    def __init__(self, written: str) -> None:
        self.text = text = written.removesuffix(UNVOWELLED)
        self.unvowelled = text != written
        self.readings = readings = spelling.readings(text)
        self.sounds = tuple(map(spelling.sound, readings))
        self.joint_key = spelling.joint_key(text)
        ranks, groups, _ = tables()
        self.groups = groups.get(readings[0])
        rank = ranks.get(readings[0])
        self.is_syllable = len(text) < 7 and _PINYIN.fullmatch(text) is not None
        self.is_known = rank is not None or self.is_syllable
        if rank is not None:
            self.weight = weights.BY_RANK[rank]
        elif self.is_syllable:
            self.weight = weights.SYLLABLE
        elif is_patronymic(text):
            self.weight = weights.PATRONYMIC
            # Mykolaiovych is Nikolaevich, because Mykola is Nikolay.
            father = _FATHER.sub("", readings[0])
            lines = groups.get(father) or groups.get(father + "i") or groups.get(father[:-1])
            self.groups = lines and frozenset(-2 * line - 1 - text.endswith("a") for line in lines)
        else:
            self.weight = weights.BY_LENGTH[min(len(text) + 2 * self.unvowelled, 8)]

    def index_keys(self) -> list[str | bytes | int]:
        text = self.text
        keys: list[str | bytes | int] = [text, *self.readings, *(self.groups or ())]
        if len(text) >= MIN_SOUND_LENGTH:
            keys += self.sounds
        if len(self.readings[0]) > STEM_LENGTH:
            keys.append(self.readings[0][:STEM_LENGTH])
        if 2 < len(text) <= MAX_TYPO_LENGTH:
            keys += [text[:at] + text[at + 1 :] for at in range(len(text))]
        return keys

    def consonants(self) -> set[bytes]:
        """The keys by which a word without vowels meets other words."""
        return set(map(spelling.consonants, self.sounds))


word = lru_cache(maxsize=2**17)(Word)


def is_patronymic(text: str) -> bool:
    return len(text) > 6 and text[-1] in "ha" and _PATRONYMIC.search(text) is not None


class Likeness(NamedTuple):
    doubt: float
    how: str
    firm: bool = True

    @property
    def is_close(self) -> bool:
        return self.firm and self.doubt <= weights.VARIANT


SAME = Likeness(0, "the same")


@lru_cache(maxsize=2**16)
def likeness(a: Word, b: Word) -> Likeness | None:
    """How `a` may be `b`. The order of the two makes no difference."""
    if a.text == b.text:
        return SAME
    if a.groups and b.groups and not a.groups.isdisjoint(b.groups):
        return Likeness(weights.VARIANT, "another form of the same name")
    length, letters_apart = max(len(a.text), len(b.text)), OSA.distance(a.text, b.text)
    if letters_apart > 1 + length * 0.55 and a.unvowelled == b.unvowelled:
        return None
    if a.text.isdigit() or b.text.isdigit():
        return None
    edits: float = OSA.distance(a.readings[0], b.readings[0])
    if len(a.readings) + len(b.readings) > 2:
        fewest = min([OSA.distance(x, y) for x in a.readings for y in b.readings])
        edits = min(edits, fewest * 1.5)  # a choice of readings makes near misses cheap
    if not edits:
        return Likeness(weights.VARIANT, "another spelling of the same sounds")
    if a.unvowelled != b.unvowelled and not a.consonants().isdisjoint(b.consonants()):
        return _unvowelled(a, b) if a.unvowelled else _unvowelled(b, a)
    return _near_miss(a, b, edits, letters_apart == 1 and 1 < length <= MAX_TYPO_LENGTH)


def _near_miss(a: Word, b: Word, edits: float, is_typo: bool) -> Likeness | None:
    short, long = sorted((a.readings[0], b.readings[0]), key=len)
    shortest, longest = sorted((len(a.text), len(b.text)))
    # What the word would have earned is worn away by the share of it that differs.
    wear = min(a.weight, b.weight) * (1 if is_typo else edits) / max(len(long), 4)
    known = 0.0
    if a.is_known and b.is_known:
        are_syllables = longest < 4 or a.is_syllable or b.is_syllable  # such as Wang and Yang
        known = weights.BOTH_KNOWN + weights.SYLLABLES * are_syllables
    firm = (is_typo and longest > 2) or short[:STEM_LENGTH] == long[:STEM_LENGTH]
    if edits * 2 <= len(long) and not set(a.sounds).isdisjoint(b.sounds):
        if _VOWELS.sub("", short) == _VOWELS.sub("", long):
            wear *= weights.VOWELS_ONLY
        doubt = weights.SOUNDS_ALIKE + weights.SOUND_WEAR * wear + known
        return Likeness(doubt, "sounding alike", firm or shortest >= MIN_SOUND_LENGTH)
    if is_typo:
        return Likeness(weights.TYPO + weights.WEAR * wear + known, "one letter apart", firm)
    if len(short) > 3 and long.startswith(short):
        return Likeness(weights.SHORTENED + known, "one is the start of the other", firm)
    if edits * 3.5 <= longest:
        # If each is the other with one letter dropped and one added, they share a key.
        firm = firm or LCSseq.similarity(a.text, b.text) + 1 == longest <= MAX_TYPO_LENGTH
        return Likeness(weights.SIMILAR + weights.WEAR * wear + known, "spelt alike", firm)
    return None


def _unvowelled(bare: Word, full: Word) -> Likeness:
    """The vowels that the script does write should be there too, and in their places."""
    stray = min(
        len(x) - LCSseq.similarity(x, y)
        for x in map(_long_vowels, bare.readings)
        for y in map(_long_vowels, full.readings)
    )
    few_consonants = max(0, 3 - max(map(len, bare.consonants())))
    doubt = weights.UNVOWELLED * (1 + stray / 2 + few_consonants / 2)
    return Likeness(doubt, "the same consonants, from a script that leaves out vowels")


def _long_vowels(reading: str) -> str:
    return reading.replace("o", "u").replace("e", "i").replace("p", "b").replace("v", "f")


@lru_cache(maxsize=2**14)
def joint_likeness(joined: str, single: Word) -> Likeness | None:
    """How words run together may be one word, given that the two have the same joint key."""
    if joined == single.text:
        return Likeness(weights.JOINED, "the same, written as one word")
    edits = min(OSA.distance(x, y) for x in spelling.readings(joined) for y in single.readings)
    if edits * 4 > len(single.text):
        return None
    doubt = weights.JOINED + weights.VARIANT + weights.JOINT_EDIT * edits
    return Likeness(doubt, "written as one word, and spelt differently")
