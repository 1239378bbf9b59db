"""Collects an entry's details in whatever order a publisher gives them."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from kyc_screening.countries import country_code
from kyc_screening.dates import DateOrder, parse_birth
from kyc_screening.errors import BadInput
from kyc_screening.model import Birth, Entry, Gender, Identifier, Kind, Name, PartyType, Strength

_STRENGTHS = ("primary", "strong", "weak")
_DATE = re.compile(r"\b(\d\d?[./]\d\d?[./]\d{4}|(19|20)\d\d-(19|20)\d\d|\d{4}-\d\d-\d\d)\b")
_NUMBER = re.compile(
    r"\b(?:(?!ID )[A-Z]{1,2} )?[A-Z]{0,12}[-/]?\d(?:[A-Z\d]|[-/.](?=[A-Z\d])| (?=\d{2}))*"
)


@dataclass
class Draft:
    id: str
    type: PartyType
    kind: Kind = "sanction"
    gender: Gender | None = None
    names: list[Name] = field(default_factory=list)
    births: list[Birth] = field(default_factory=list)
    nationalities: list[str] = field(default_factory=list)
    identifiers: list[Identifier] = field(default_factory=list)
    programs: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    former_ids: list[str] = field(default_factory=list)

    def add_name(self, text: str, strength: Strength, family: str = "") -> None:
        """`text` is the whole name, or the given names that go with `family`."""
        pieces = filter(None, (" ".join(family.split()), " ".join(text.split())))
        if name := ", ".join(pieces):
            self.names.append(Name(name, strength))

    def add_birth(self, text: str, order: DateOrder | None = None, *, about: bool = False) -> None:
        """A date that cannot be read is left out: no match is the weaker for that."""
        with suppress(BadInput):
            birth = parse_birth(text, order)
            self.births.append(birth._replace(approximate=True) if about else birth)

    def add_nationality(self, text: str) -> None:
        if code := country_code(text):
            self.nationalities.append(code)

    def add_identifier(self, number: str, label: str = "", country: str = "") -> None:
        if any(map(str.isalnum, number)):
            self.identifiers.append(
                Identifier(number.strip(), label.strip(), country_code(country) or "")
            )

    def add_numbers_in(self, text: str, label: str, country: str = "") -> None:
        """For a field in which a publisher mixes numbers with prose."""
        for number in _NUMBER.findall(_DATE.sub(" ", text)):
            if sum(map(str.isdigit, number)) > 4:
                self.add_identifier(number, label, country)

    def entry(self) -> Entry:
        names: dict[str, Name] = {}
        for text, strength in sorted(self.names, key=lambda name: _STRENGTHS.index(name.strength)):
            later = "strong" if strength == "primary" else strength
            names.setdefault(text, Name(text, later if names else "primary"))
        if not self.id or not names:
            raise BadInput(f"entry {self.id} has no name" if self.id else "an entry has no ID")
        return Entry(
            id=self.id,
            names=tuple(names.values()),
            type=self.type,
            kind=self.kind,
            births=tuple(dict.fromkeys(self.births)),
            nationalities=tuple(dict.fromkeys(self.nationalities)),
            gender=self.gender,
            identifiers=tuple(dict.fromkeys(self.identifiers)),
            programs=tuple(dict.fromkeys(filter(None, self.programs))),
            remarks="; ".join(dict.fromkeys(filter(None, self.remarks))),
            former_ids=tuple(self.former_ids),
        )
