"""Birth dates as people and publishers write them."""

import re
from datetime import date
from functools import lru_cache
from typing import Literal

from kyc_screening.errors import BadInput
from kyc_screening.model import Birth

DateOrder = Literal["dmy", "mdy"]

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_TIME = re.compile(r"[ t]+\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?$")
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\bof\b")
_PIECE = re.compile(r"\d+|[^\W\d]+")
_ABOUT = re.compile(r"^(circa|about|approximately|approx\.?|ca?\.) *")
_RANGE = re.compile(r" to |(?<=^\d{4}) ?- ?(?=\d{4}$)")


def parse_date(text: str, order: DateOrder | None = None) -> date:
    """A whole date. One that reads two ways is refused unless `order` settles it."""
    span = _span(text, order)
    if span.earliest != span.latest:
        raise BadInput(f"{text!r} needs a day, a month and a year")
    return span.earliest


@lru_cache(maxsize=2**15)
def parse_birth(text: str, order: DateOrder | None = None) -> Birth:
    """A date, a month, a year or a range of them, perhaps after `circa`."""
    if len(text) == 10 and text[4] == text[7] == "-":
        return _span(text, order)
    rest, approximate = _ABOUT.subn("", text.strip().lower())
    ends = [_span(end, order) for end in _RANGE.split(rest, maxsplit=1)]
    if ends[0].earliest > ends[-1].latest:
        raise BadInput(f"{text!r} ends before it starts")
    return Birth(ends[0].earliest, ends[-1].latest, bool(approximate))


def _span(text: str, order: DateOrder | None) -> Birth:
    try:
        if len(text) == 10 and text[4] == text[7] == "-":
            day = date.fromisoformat(text)
            return Birth(day, day)
        return Birth.of(*_year_month_day(text, order))
    except BadInput:
        raise
    except ValueError, KeyError, OverflowError:
        raise BadInput(f"{text!r} is not a date; write it as YYYY-MM-DD") from None


def _year_month_day(text: str, order: DateOrder | None) -> tuple[int, ...]:
    pieces = _PIECE.findall(_FILLER.sub("", _TIME.sub("", text.strip().lower())))
    if len(pieces) == 1 and len(pieces[0]) == 8:
        pieces = [pieces[0][:4], pieces[0][4:6], pieces[0][6:]]
    years = [piece for piece in pieces if len(piece) == 4 and piece.isdigit()]
    if len(pieces) == 3 and not years and pieces[2].isdigit():
        raise BadInput(f"{text!r} is ambiguous: its year needs four digits")
    (year,) = years
    rest = [piece for piece in pieces if piece != year]
    if len(rest) > 2 or not 1000 < int(year) < 3000:
        raise ValueError
    if words := [piece for piece in rest if not piece.isdigit()]:
        return int(year), _MONTHS[words[0]], *(int(each) for each in rest if each is not words[0])
    numbers = list(map(int, rest))
    if len(numbers) == 2 and pieces[0] != year:
        first, second = numbers
        if order is None and first != second and 0 < min(numbers) <= max(numbers) <= 12:
            raise BadInput(
                f"{text!r} is ambiguous: day or month first? "
                "Write it as YYYY-MM-DD, or give the date order"
            )
        if order == "dmy" or (order is None and second <= 12):
            numbers.reverse()
    return int(year), *numbers
