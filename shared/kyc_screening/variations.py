"""The ways in which a listed name is altered for an accuracy trial."""

import re
from collections.abc import Callable
from random import Random
from string import ascii_lowercase

from kyc_screening.model import Entry

# Each takes a name's words, and returns the altered name, or None if it does not apply.
Variation = Callable[[list[str], Random], str | None]

_ACCENTS = str.maketrans("aeiouAEIOU", "áéíöüÁÉÍÖÜ")


def spoken_order(entry: Entry, name: str) -> list[str]:
    """A name's words as a customer would give them: given names first."""
    family, comma, given = name.partition(", ")
    return (f"{given} {family}" if comma and entry.type == "person" else name).split()


def exact(words: list[str], random: Random) -> str:
    return " ".join(words)


def typo(words: list[str], random: Random) -> str | None:
    """One letter added, dropped, replaced or exchanged with the next, in a word of four or more."""
    name = " ".join(words)
    letters = [at for word in re.finditer("[A-Za-z]{4,}", name) for at in range(*word.span())[:-1]]
    if not letters:
        return None
    at, letter = random.choice(letters), random.choice(ascii_lowercase)
    this, following = name[at], name[at + 1]
    slip = random.choice(
        [this + letter + following, following, letter + following, following + this]
    )
    return name[:at] + slip + name[at + 2 :]


def _family_first(words: list[str], random: Random) -> str | None:
    return " ".join(words[-1:] + words[:-1]) if len(words) > 1 else None


def _titled(words: list[str], random: Random) -> str:
    return " ".join([random.choice(["Mr.", "Dr", "Mrs"]), *words])


def _accented(words: list[str], random: Random) -> str:
    return " ".join(words).translate(_ACCENTS)


def _middle_initial(words: list[str], random: Random) -> str | None:
    return " ".join([words[0], f"{words[1][0]}.", *words[2:]]) if len(words) > 2 else None


def _no_middle_name(words: list[str], random: Random) -> str | None:
    return " ".join([words[0], *words[2:]]) if len(words) > 2 else None


def _joined(words: list[str], random: Random) -> str | None:
    if len(words) < 2:
        return None
    at = random.randrange(len(words) - 1)
    return " ".join([*words[:at], words[at] + words[at + 1], *words[at + 2 :]])


def reshaped_person(words: list[str], random: Random) -> str | None:
    shapes = (_family_first, _titled, _accented, _middle_initial, _no_middle_name, _joined)
    return random.choice(shapes)(words, random)


def reshaped_organisation(words: list[str], random: Random) -> str | None:
    """Two words joined, the last word first, accents, or a legal form added."""
    if random.random() < 0.25:
        return " ".join([*words, random.choice(["Ltd", "LLC", "Co."])])
    return random.choice((_family_first, _accented, _joined))(words, random)
