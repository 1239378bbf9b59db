"""Where each field stands in a zone, which characters it may hold, and its check digits.

A position counts through the zone's lines as if they were one.
"""

from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase, digits

FILLER = "<"
CHARACTERS = digits + ascii_uppercase + FILLER

_LETTERS, _DIGITS = ascii_uppercase + FILLER, digits + FILLER
_ALLOWED = {
    "code": ascii_uppercase,
    "subcode": _LETTERS + "123456789",
    "issuer": _LETTERS,
    "name": _LETTERS,
    "nationality": _LETTERS,
    "birth": _DIGITS,
    "expiry": _DIGITS,
    "sex": "FMX<",
}


@dataclass(frozen=True)
class Layout:
    name: str
    lines: int
    width: int
    fields: str  # each as name:length, in order

    @cached_property
    def spans(self) -> dict[str, range]:
        spans, start = {}, 0
        for field in self.fields.split():
            name, _, length = field.partition(":")
            spans[name] = range(start, start + int(length or 1))
            start = spans[name].stop
        return spans

    @cached_property
    def allowed(self) -> list[str]:
        return [
            _DIGITS if name.endswith("_check") else _ALLOWED.get(name, CHARACTERS)
            for name, span in self.spans.items()
            for _ in span
        ]

    def field(self, text: str, name: str) -> str:
        span = self.spans.get(name, range(0))
        return text[span.start : span.stop]

    def number(self, text: str) -> tuple[str, str]:
        """The document number and its check digit.

        A card's number of more than nine characters runs on into the optional data.
        """
        number, check = self.field(text, "number"), self.field(text, "number_check")
        rest = self.field(text, "optional").partition(FILLER)[0]
        if check == FILLER and len(rest) > 1 and self.name in ("TD1", "TD2"):
            return number + rest[:-1], rest[-1]
        return number, check

    def failed_checks(self, text: str) -> list[str]:
        """The fields whose check digits are wrong."""
        failed = []
        number, check = self.number(text)
        # Issuers differ on whether the filler inside a long number counts towards its digit.
        spellings = {number, number[:9] + FILLER + number[9:]}
        if check not in map(check_digit, spellings):
            failed.append("number")
        for name in ("birth", "expiry", "optional"):
            value, check = self.field(text, name), self.field(text, f"{name}_check")
            unused = name != "birth" and not (value + check).strip(FILLER)
            if check and check != check_digit(value) and not unused:
                failed.append(name)
        if check := self.field(text, "composite_check"):
            covered = "".join(
                self.field(text, name)
                for name in self.spans
                if name.partition("_")[0] in ("number", "birth", "expiry", "optional")
            )
            if check != check_digit(covered):
                failed.append("composite")
        return failed


def check_digit(text: str) -> str:
    values = (0 if character == FILLER else int(character, 36) for character in text)
    return str(sum(value * (7, 3, 1)[index % 3] for index, value in enumerate(values)) % 10)


_HEAD = "code subcode issuer:3"
_NUMBER = "number:9 number_check"
_DATES = "birth:6 birth_check sex expiry:6 expiry_check"
_BODY = f"{_NUMBER} nationality:3 {_DATES}"

TD1 = Layout(
    "TD1",
    3,
    30,
    f"{_HEAD} {_NUMBER} optional:15 {_DATES} nationality:3 optional_2:11 composite_check name:30",
)
TD2 = Layout("TD2", 2, 36, f"{_HEAD} name:31 {_BODY} optional:7 composite_check")
TD3 = Layout("TD3", 2, 44, f"{_HEAD} name:39 {_BODY} optional:14 optional_check composite_check")
MRV_A = Layout("MRV-A", 2, 44, f"{_HEAD} name:39 {_BODY} optional:16")
MRV_B = Layout("MRV-B", 2, 36, f"{_HEAD} name:31 {_BODY} optional:8")

LINES_BY_WIDTH = {layout.width: layout.lines for layout in (TD1, TD2, TD3)}


def layout_of(width: int, first_character: str) -> Layout:
    visa = first_character == "V"
    return {30: TD1, 36: MRV_B if visa else TD2, 44: MRV_A if visa else TD3}[width]
