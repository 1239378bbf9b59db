"""What is screened, what it is screened against, and what comes out.

These are named tuples because a process may hold a million of each.
"""

import calendar
import hashlib
from datetime import date
from typing import Any, Literal, NamedTuple

import orjson

Kind = Literal["sanction", "pep"]
PartyType = Literal["person", "organisation", "vessel", "aircraft", "unknown"]
Strength = Literal["primary", "strong", "weak"]
Gender = Literal["female", "male"]


class Name(NamedTuple):
    """For a person, `FAMILY, Given` says which parts are the family name."""

    text: str
    strength: Strength = "primary"


class Birth(NamedTuple):
    """A birth date, known to lie between two days."""

    earliest: date
    latest: date
    approximate: bool = False

    @classmethod
    def of(cls, year: int, month: int | None = None, day: int | None = None) -> Birth:
        if not month:
            return cls(date(year, 1, 1), date(year, 12, 31))
        last = day or calendar.monthrange(year, month)[1]
        return cls(date(year, month, day or 1), date(year, month, last))

    def __str__(self) -> str:
        first, last = self.earliest, self.latest
        if self[:2] == Birth.of(first.year, first.month)[:2]:
            ends = [first.isoformat()[:7]]
        elif (first.month, first.day, last.month, last.day) == (1, 1, 12, 31):
            ends = [str(first.year), str(last.year)]
        else:
            ends = [first.isoformat(), last.isoformat()]
        return "about " * self.approximate + " to ".join(dict.fromkeys(ends))

    @classmethod
    def unpack(cls, packed: list[Any]) -> Birth:
        return cls(date.fromisoformat(packed[0]), date.fromisoformat(packed[1]), packed[2])


class Identifier(NamedTuple):
    number: str
    label: str = ""  # the publisher's word for it, such as Passport
    country: str = ""  # ISO 3166 alpha-2


class Entry(NamedTuple):
    """One listed party. Its first name is the primary one."""

    id: str  # the publisher's
    names: tuple[Name, ...]
    type: PartyType = "person"
    kind: Kind = "sanction"
    births: tuple[Birth, ...] = ()
    nationalities: tuple[str, ...] = ()  # ISO 3166 alpha-2
    gender: Gender | None = None
    identifiers: tuple[Identifier, ...] = ()
    programs: tuple[str, ...] = ()
    remarks: str = ""
    former_ids: tuple[str, ...] = ()  # IDs that the publisher has merged into this one

    @property
    def name(self) -> str:
        return self.names[0].text

    def identity_digest(self) -> str:
        """Covers all that a score depends on. Programs, remarks and order do not change it."""
        sets: Any = (self.names, self.births, self.nationalities, self.identifiers)
        details = (self.kind, self.type, self.gender, *(sorted(set(each)) for each in sets))
        return hashlib.sha256(_pack(details)).hexdigest()[:32]

    def pack(self) -> bytes:
        """One line of JSON."""
        return _pack(self)

    @classmethod
    def unpack(cls, packed: bytes) -> Entry:
        id_, names, type_, kind, births, nations, gender, numbers, programs, remarks, former = (
            orjson.loads(packed)
        )
        return cls(
            *(id_, tuple(map(Name._make, names)), type_, kind, tuple(map(Birth.unpack, births))),
            *(tuple(nations), gender, tuple(map(Identifier._make, numbers)), tuple(programs)),
            *(remarks, tuple(former)),
        )

    def describe(self) -> dict[str, Any]:
        """The entry as JSON for people to read."""
        return {
            "id": self.id,
            "kind": self.kind,
            "type": self.type,
            "name": self.name,
            "aliases": [name.text for name in self.names[1:] if name.strength != "weak"],
            "weak_aliases": [name.text for name in self.names[1:] if name.strength == "weak"],
            "birth_dates": list(map(str, self.births)),
            "nationalities": list(self.nationalities),
            "gender": self.gender,
            "identifiers": [
                f"{label} {number}".strip() + f" ({country})" * bool(country)
                for number, label, country in self.identifiers
            ],
            "programs": list(self.programs),
            "remarks": self.remarks,
        }


class Subject(NamedTuple):
    """A person or organisation to screen. All of it is personal data."""

    name: str
    type: PartyType = "person"
    date_of_birth: date | Birth | None = None
    nationalities: tuple[str, ...] = ()  # ISO 3166 alpha-2
    gender: Gender | None = None
    identifiers: tuple[str, ...] = ()  # passport, national ID or registration numbers

    @property
    def birth(self) -> Birth | None:
        born = self.date_of_birth
        return Birth(born, born) if isinstance(born, date) else born

    def pack(self) -> bytes:
        """One line of JSON."""
        return _pack(self)

    @classmethod
    def unpack(cls, packed: bytes | str) -> Subject:
        name, type_, born, nationalities, gender, identifiers = orjson.loads(packed)
        if born:
            born = date.fromisoformat(born) if isinstance(born, str) else Birth.unpack(born)
        return cls(name, type_, born, tuple(nationalities), gender, tuple(identifiers))


class PartMatch(NamedTuple):
    """One aligned part of two names. A side is empty where the part is missing from it."""

    subject: str
    entry: str
    how: str


class Hit(NamedTuple):
    list: str
    list_version: str
    entry: Entry
    score: float
    matched_name: str
    why: str
    parts: tuple[PartMatch, ...]

    def describe(self) -> dict[str, Any]:
        return {
            "list": self.list,
            "list_version": self.list_version,
            "entry_id": self.entry.id,
            "kind": self.entry.kind,
            "score": self.score,
            "matched_name": self.matched_name,
            "why": self.why,
            "parts": [part._asdict() for part in self.parts],
            "entry": self.entry.describe(),
        }


def _pack(value: tuple[Any, ...]) -> bytes:
    return orjson.dumps(value, default=tuple)
