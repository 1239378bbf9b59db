"""Reads a table's figures: label from the row, period and scale from headings and captions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kyc_briefing.ledger.amounts import CURRENCIES, Amount, Measure, amount_in_cell, is_year, measure_in
from kyc_briefing.ledger.columns import Column, Line, Part
from kyc_briefing.ledger.dates import NEVER, When, agreed, mentions, when_in
from kyc_briefing.ledger.figure import Figure
from kyc_briefing.ledger.labels import cleaned, without_periods
from kyc_briefing.ledger.periods import UNKNOWN, Calendar, Period
from kyc_briefing.reading.blocks import Table


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.I)


_PER_SHARE = _words(
    r"per[ -](?:\w+ ){0,3}(?:share|unit|rsu|ads|option)|eps|exercise price|share price"
    r"|average (?:grant[ -]date fair value|price)|grant[ -]date fair value"
)
_SHARE_COUNT = _words(
    r"shares|(?:number|no\.) of (?:\w+ )?(?:rsus|options|units|rights|awards)"
    r"|dilutive (?:\w+[ -]){0,3}(?:securities|awards|options)|denominator|common stock equivalents"
)
_OTHER_COUNT = _words(r"number of|no\. of|employees|headcount|stores|ratio")
_PERCENT = re.compile(r"%(?! ?(?:senior|notes?|conv|deb))|percent|\b(?:tax|interest|discount) rate", re.I)
_DURATION = _words(r"\(?in years|\(years\)|life|(?:contractual|lease|expected) term")
_CHANGE = _words(r"change|increase|decrease|variance|growth|vs|versus")
_NOT_FIGURES = re.compile(r"(?:notes?|pages?|ref|exhibit|form|age|item)(?: no\.?| number)?", re.I)
_OPENING = _words(r"beginning|opening|start of|brought forward")
_CLOSING = _words(r"ending|closing|end of|carried forward")
_STATE = _words(r"balances?|as of|as at|at|outstanding|(?:un|non-?)vested")
_NOT_ITS_PERIOD = _words(
    r"due|matur\w+|expir\w+|through|notes?|plan|program|act|issuance|asu|thereafter|after|beyond"
)
_BARE_QUARTERS = {"first": 1, "second": 2, "third": 3, "fourth": 4}


@dataclass(frozen=True)
class Surroundings:
    """What the text above a table says of it."""

    measure: Measure
    usual: Measure  # the document's own rule, for money in a table that states none
    whens: list[When]
    calendar: Calendar
    decimal_comma: bool


@dataclass(frozen=True, slots=True)
class _Heading:
    """What a column's headings, a row's label or the heading over some rows say."""

    text: str = ""
    name: str = ""
    when: When = NEVER
    measure: Measure = Measure()
    kind: str | None = None  # per_share, shares, count, percent or years


def _kind(text: str) -> str | None:
    text = re.sub(r"(?i)\bexcept\b[^)]*|\bin (?:shares|dollars) \w+", "", text)
    per_share, shares = _PER_SHARE.search(text), _SHARE_COUNT.search(text)
    if shares and (not per_share or (shares.start() < per_share.start() and "used" in text)):
        return "shares"
    if per_share:
        return "per_share"
    if _PERCENT.search(re.sub(r"\d ?%", "", text)):
        return "percent"
    return "years" if _DURATION.search(text) else "count" if _OTHER_COUNT.search(text) else None


def column_when(column: Column) -> When:
    when = when_in(" ".join(column.headings))
    if not when.year:  # such as "2023 compared with 2022" over the two years themselves
        when = next((w for w in map(when_in, column.headings[::-1]) if w.year), NEVER).over(when)
    for heading in column.headings:
        if quarter := _BARE_QUARTERS.get(heading.lower()):
            when = When(months=3, quarter=quarter).over(when)
    return when


def _column_heading(column: Column, part: Part) -> _Heading:
    text = " ".join(column.headings)
    measure = Measure()
    for heading in (*column.headings, text):
        measure = measure.over(measure_in(heading)) if heading is text else measure_in(heading).over(measure)
    shared = [h for h in column.headings if len(part.columns) > 1 and all(h in c.headings for c in part.columns)]
    own = " ".join(heading for heading in column.headings if heading not in shared or when_in(heading) != NEVER)
    return _Heading(text, without_periods(own), column_when(column), measure, _kind(own))


def _row_heading(label: str, calendar: Calendar, heads_rows: bool) -> _Heading:
    when = when_in(label) if len(label) < 130 else NEVER
    rest = without_periods(label) if when != NEVER else ""
    if when.day and _STATE.search(label) and not when.months and not re.search(r"\d,\d|\$", label):
        when = replace(when, months=0)
    elif when != NEVER:
        future = bool(when.year and calendar.latest and when.year > calendar.latest.year)
        plain = not rest or heads_rows or when.months or label.rstrip(":").endswith(str(when.year))
        if future or not plain or _NOT_ITS_PERIOD.search(label) or (rest and not when.year):
            when = NEVER
    name = cleaned(label) if when == NEVER or not (rest or heads_rows) else rest
    measure = measure_in(" ".join(re.findall(r"\([^)]*\)|\bin \w+$", label)) or label * heads_rows)
    return _Heading(label, name, when, measure, _kind(label))


def read_table(table: Table, parts: list[Part], around: Surroundings) -> Iterator[Figure]:
    measure = around.measure
    for part in parts:
        leading = [line.label for line in part.lines[:3] if not line.values]
        for note in (*part.notes, *(label for label in leading if label.startswith("("))):
            measure = measure_in(note).over(measure)
        yield from _Part(table, part, replace(around, measure=measure)).figures()


class _Part:
    def __init__(self, table: Table, part: Part, around: Surroundings) -> None:
        self._table, self._part, self._around = table, part, around
        self._columns = [_column_heading(column, part) for column in part.columns]
        self._rows = [_row_heading(line.label, around.calendar, not line.values) for line in part.lines]
        noted = [w for m in mentions(" ".join(part.notes)) for w in m.whens]
        self._captions = [noted, around.whens]
        self._amounts = {
            (line.index, i): amount
            for line in part.lines
            for i in line.values
            if i >= 0 and (amount := amount_in_cell(table.rows[line.index][i].text, around.decimal_comma))
        }
        # A sign is often printed only in a column's first and last rows.
        self._signs: list[set[str]] = [set() for _ in part.columns]
        for (row, i), amount in self._amounts.items():
            if amount.unit:
                self._signs[part.column_of(table.rows[row][i])].add(amount.unit)
        currencies = (s for signs in self._signs for s in sorted(signs) if s in CURRENCIES)
        self._currency = next(currencies, None)
        self._has_dated_columns = any(column.when.year for column in self._columns)

    def figures(self) -> Iterator[Figure]:
        group = dated = _Heading()
        group_indent, indented = 0.0, False
        for n, (line, row) in enumerate(zip(self._part.lines, self._rows, strict=True)):
            if not line.values:
                dated = row if row.when != NEVER else dated
                if row.name or row.measure != Measure():
                    inner = n and not self._part.lines[n - 1].values and not row.kind
                    group = replace(row, kind=group.kind) if inner else row
                    group_indent, indented = line.indent, False
                continue
            if indented and line.indent <= group_indent + 1 and not row.name.startswith("Total"):
                group, indented = _Heading(), False
            indented |= bool(line.label) and line.indent > group_indent + 1
            yield from self._row(n, line, row, group, dated.when)
            if row.name.lower().startswith(("total", "net cash")) or not line.label:
                group = _Heading()

    def _row(self, n: int, line: Line, row: _Heading, group: _Heading, dated: When) -> Iterator[Figure]:
        cells = self._table.rows[line.index]
        quote = " | ".join(cell.text for cell in cells)[:400]
        amounts = [(i, amount) for i in line.values if (amount := self._amounts.get((line.index, i)))]
        row_signs = {amount.unit for _, amount in amounts}
        for i, amount in amounts:
            index = self._part.column_of(cells[i])
            column = self._columns[index]
            if _NOT_FIGURES.fullmatch(column.name) or (is_year(cells[i].text) and not column.when.year):
                continue
            unit, scale = self._measured(amount, index, row, group, row_signs)
            period = self._period(n, row, dated, column)
            if period.end is None and not unit and not scale and not column.text:
                if re.fullmatch(r"\d{1,3}", cells[i].text):
                    continue  # a page number in a table of contents
            name = row.name or ("Total" if group.name or not column.name else "")
            yield Figure(
                str(amount.number), scale, unit, period, name, group.name, column.name,
                at=(line.index, i), location=cells[i].place, quote=quote, box=cells[i].box, in_table=True,
            )  # fmt: skip

    def _measured(
        self, amount: Amount, index: int, row: _Heading, group: _Heading, row_signs: set[str | None]
    ) -> tuple[str | None, int]:
        """A value's unit and scale: its own signs come first, then the nearest heading's."""
        column, signs, around = self._columns[index], self._signs[index], self._around
        if amount.unit and amount.unit not in CURRENCIES:
            return amount.unit, 0
        kinds = [column.kind, row.kind, None if row.measure.scale else group.kind]
        if amount.unit:
            kinds = [kind for kind in kinds if kind == "per_share"]
        elif signs == {"%"} and not row_signs & CURRENCIES.keys() and "." in str(amount.number):
            kinds.append("percent")
        elif signs == {"%"} and (_CHANGE.search(column.text) or self._currency is None):
            kinds.append("percent")
        kind = next(filter(None, kinds), None)
        if kind == "percent" and abs(amount.number) >= 1000:
            kind = None
        if kind in ("percent", "years"):
            return {"percent": "%"}.get(kind, kind), 0
        near = row.measure.over(group.measure).over(column.measure)
        measure = near.over(around.measure)
        currency = amount.unit or measure.currency or self._currency or around.usual.currency
        if currency == "USD":  # a bare dollar sign is whichever dollar the headings name
            named = measure.currency or around.usual.currency or ""
            currency = named if named.endswith("D") else currency
        if kind == "per_share" and "." in str(amount.number) or kind == "per_share" and abs(amount.number) < 100:
            in_cents = re.search(r"(?i)\b(cents|pence)\b", f"{row.text} {group.text} {column.text}")
            return in_cents[1].lower() if in_cents else f"{currency}/share" if currency else None, 0
        if amount.scale is not None:
            return ("shares" if kind == "shares" else None if kind else currency), amount.scale
        if kind == "shares":
            stated = (row.measure.scale, group.measure.scale, measure.share_scale, measure.scale)
            scale = next((each for each in stated if each is not None), around.usual.share_scale or 0)
            return "shares", 0 if abs(amount.number).scaleb(scale) > 10**12 else scale
        if kind == "count":
            return None, row.measure.scale or 0
        if measure.scale is None and self._currency:
            return currency, around.usual.scale or 0
        money = amount.unit or self._currency or measure.currency or measure.scale
        return currency if money else None, measure.scale or 0

    def _period(self, n: int, row: _Heading, dated: When, column: _Heading) -> Period:
        calendar = self._around.calendar
        if _CHANGE.search(column.name) and self._has_dated_columns and not column.when.year:
            return UNKNOWN
        future = calendar.latest and column.when.year and column.when.year > calendar.latest.year + 1
        when = dated if future else column.when.over(dated)
        if row.when.year and (row.when.day or not when.year):
            when = row.when.over(when if not row.when.day else NEVER)
        elif row.when != NEVER and not row.when.year:
            if row.when.day == 1:  # "At 1 April", in a column headed by the year's end
                return calendar.opening(calendar.period(self._captioned(when)))
            when = row.when.over(when)
        elif not when.year and (closing := self._next_balance(n)):
            when = closing
        period = calendar.period(self._captioned(when))
        if not row.when.year and _OPENING.search(f"{row.text} {column.name}"):
            return calendar.opening(period)
        if _CLOSING.search(row.text) and period.months:
            return calendar.period(replace(self._captioned(when), months=0)) if when.day else period
        return period

    def _next_balance(self, n: int) -> When | None:
        """A movement between two dated balances belongs to the period that the second closes."""

        def balance(indexes: range) -> When | None:
            whens = (self._rows[i].when for i in indexes)
            return next((when for when in whens if when.year and when.months == 0), None)

        before = balance(range(n - 1, max(n - 60, -1), -1))
        after = balance(range(n + 1, min(n + 60, len(self._rows))))
        if not (before and after):
            return None
        first, last = (self._around.calendar.period(each).month or 0 for each in (before, after))
        return replace(after, months=last - first) if last > first else None

    def _captioned(self, when: When) -> When:
        """Complete a period from the captions, but only where they leave no choice."""
        for whens in self._captions:
            if when.year:
                same_year = [each for each in whens if each.year in (when.year, None)]
                told = agreed(same_year or whens)
                when = when.over(replace(told, fiscal=None, quarter=None if when.month else told.quarter))
            elif not self._has_dated_columns:
                when = when.over(agreed(whens))
        return when
