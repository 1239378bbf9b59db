"""Turns what a heading says about time into a period, by the document's own calendar."""

import re
from calendar import monthrange
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from kyc_briefing.ledger.dates import MONTHS, When

_LENGTHS = {3: "quarter", 6: "six months", 9: "nine months", 12: "year"}
_NEAR = timedelta(days=8)  # a year of 52 or 53 weeks ends this near a month's end


@dataclass(frozen=True, slots=True)
class Period:
    end: str | None = None  # YYYY or YYYY-MM-DD
    name: str = "period not stated"
    # For comparing documents: the month end nearest its own end, counted from year 0.
    month: int | None = None
    months: int | None = None  # how long it lasted; 0 for a moment


UNKNOWN = Period()


def _day(when: When) -> date | None:
    try:
        return date(when.year or 0, when.month or 0, when.day or 0)
    except ValueError:
        return None


def _nearest_month(day: date) -> int:
    return day.year * 12 + day.month - 1 - (day.day < 15)


def _month_end(month: int) -> date:
    year, index = divmod(month, 12)
    return date(year, index + 1, monthrange(year, index + 1)[1])


class Calendar:
    """Learns from the document when its financial year ends, and what it calls each year."""

    def __init__(self, whens: Iterable[When], text: str) -> None:
        """`whens` are the periods that its headings and sentences name."""
        counted = Counter(whens)
        days, year_ends, names = Counter[date](), Counter[int](), Counter[int]()
        lengths = Counter[int]()
        for when, count in counted.items():
            if when.months and when.year:
                lengths[when.months] += count
            if day := _day(when):
                days[day] += count * (3 if when.months else 1)
                if when.months == 12:
                    year_ends[_nearest_month(day) % 12] += count
                elif when.months in (6, 9):
                    year_ends[(_nearest_month(day) + 12 - when.months) % 12] += 1
            elif when.year and not when.month:
                names[when.year] += count
        self._by_weeks = any(
            when.months and (day := _day(when)) and day != _month_end(_nearest_month(day))
            for when in counted
        )
        # For each month end, the day near it that the document names most.
        near = (d for d, _ in days.most_common()[::-1] if _is_near_month_end(d))
        self._days = {_nearest_month(day): day for day in near if day.day > 1 or self._by_weeks}
        self._last_month = year_ends.most_common(1)[0][0] if year_ends else None
        self.annual = lengths[12] > sum(lengths.values()) / 3 or bool(_ANNUAL.search(text, 0, 3000))
        often = max(days.values(), default=0) / 3
        self.latest = max((day for day, count in days.items() if count >= often), default=None)
        self._named_early = self._names_year_by_its_start(names)
        self._known: dict[When, Period] = {}

    def _names_year_by_its_start(self, names: Counter[int]) -> bool:
        """A retailer's "2022" may end in January 2023, where a chip maker's ends in 2022."""
        if self._last_month not in (0, 1, 2) or not names or not self.latest:
            return False
        month = _nearest_month(self.latest)
        ends_in = (month + (self._last_month - month) % 12) // 12
        often = max(names.values()) / 2
        return max(year for year, count in names.items() if count >= often) == ends_in - 1

    def period(self, when: When) -> Period:
        if when not in self._known:
            self._known[when] = self._resolve(when)
        return self._known[when]

    def opening(self, period: Period) -> Period:
        """The moment at which a period began, which is the end of the one before it."""
        months = period.months or (12 if self.annual or len(period.end or "") == 4 else None)
        if period.month is None or months is None:
            return UNKNOWN
        name = (
            f"start of the {period.name}"
            if period.months
            else f"start of the year to {period.name}"
        )
        if len(period.end or "") == 4:
            if self._last_month is None and months < 12:
                return UNKNOWN
            return self._around(period.month - months, 0, f"start of {period.name}", exact=False)
        return self._around(period.month - months, 0, name)

    def _resolve(self, when: When) -> Period:
        if when.year is None:
            return UNKNOWN
        if when.month and when.fiscal and self._last_month is not None:
            end = self._year_end(when.year)
            month = (
                end - (end - _nearest_month(date(2000, when.month, min(when.day or 28, 28)))) % 12
            )
            year = (month + (when.month == 1 and month % 12 == 11)) // 12
            when = When(year, when.month, when.day, when.months)
        assert when.year
        if day := _day(when):
            if day.day == 1 and when.months == 0 and not self._by_weeks:
                day -= timedelta(days=1)  # an opening balance is the night before's closing one
            return self._on(day, when.months)
        if when.month and 1 <= when.month <= 12:
            month = when.year * 12 + when.month - 1
            if when.months:
                return self._around(month, when.months, f"{MONTHS[when.month - 1]} {when.year}")
            return Period(str(when.year), f"{MONTHS[when.month - 1]} {when.year}", month)
        return self._by_name(when.year, when)

    def _by_name(self, year: int, when: When) -> Period:
        name, months, quarter = (
            f"fiscal {year}" if when.fiscal else str(year),
            when.months,
            when.quarter,
        )
        if quarter and months in (3, 6):
            name = f"Q{quarter} {name}" if months == 3 else f"H{quarter // 2} {name}"
        elif months in (6, 9):
            name, quarter = f"first {_LENGTHS[months]} of {name}", months // 3
        elif months not in (None, 0, 12):
            return Period(str(year), f"{months} months in {name}", None, months)
        elif months != 12 and not self.annual and not when.fiscal:
            # In an interim report a bare year may head a quarter as well as the year.
            interim = (
                self.latest is not None and self._last_month != _nearest_month(self.latest) % 12
            )
            return Period(str(year), name, None if interim else self._year_end(year), months)
        month = self._year_end(year) - 3 * (4 - (quarter or 4))
        if self._last_month is None:
            return Period(str(year), name, month, months)
        return self._around(month, months, name, exact=False)

    def _year_end(self, year: int) -> int:
        last_month = 11 if self._last_month is None else self._last_month
        return (year + self._named_early) * 12 + last_month

    def _around(self, month: int, months: int | None, name: str, exact: bool = True) -> Period:
        """The day near this month's end, if the document gives it or it follows; else the year."""
        if day := self._days.get(month):
            return self._on(day, months)
        if exact and not self._by_weeks:
            return self._on(_month_end(month), months)
        return Period(str(month // 12), name, month, months)

    def _on(self, day: date, months: int | None) -> Period:
        name = f"{day.day} {MONTHS[day.month - 1]} {day.year}"
        if months:
            name = f"{_LENGTHS.get(months, f'{months} months')} ended {name}"
        return Period(day.isoformat(), name, _nearest_month(day), months)


_ANNUAL = re.compile(r"annual report|form 10-K|form 20-F", re.I)


def _is_near_month_end(day: date) -> bool:
    return abs(day - _month_end(_nearest_month(day))) <= _NEAR
