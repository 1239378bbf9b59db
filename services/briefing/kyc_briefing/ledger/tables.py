"""Reads a table's figures: label from the row, period and scale from headings and captions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from kyc_briefing.ledger.amounts import (
    CURRENCIES,
    NO_MEASURE,
    Amount,
    Measure,
    amount_in_cell,
    is_year,
    measure_in,
)
from kyc_briefing.ledger.columns import Column, Line, Part
from kyc_briefing.ledger.dates import NEVER, When, agreed, mentions, when_in
from kyc_briefing.ledger.figure import Figure
from kyc_briefing.ledger.labels import cleaned, without_periods
from kyc_briefing.ledger.periods import UNKNOWN, Calendar, Period
from kyc_briefing.ledger.prose import read_prose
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
_OTHER_COUNT = _words(
    r"number of|no\. of|employees|headcount|square feet|(?:total|new) stores?|stores open\w*|ratio"
)
_PERCENT = re.compile(
    r"%(?! ?(?:senior|notes?|conv|deb))|percent|\b(?:effective|discount|interest)(?: \w+)? rates?$",
    re.I,
)
_DURATION = _words(r"\(?in years|\(years\)|life|(?:contractual|lease|expected) term")
_CHANGE = _words(r"change|increase|decrease|variance|growth|vs|versus")
_NOT_FIGURES = re.compile(r"(?:notes?|pages?|ref|exhibit|form|age|item)(?: no\.?| number)?", re.I)
_OPENING = _words(r"beginning|(?<!-)opening(?! (?:costs|expenses))|start of|brought forward")
_CLOSING = _words(r"ending|closing|end of|carried forward")
_STATE = _words(r"balances?|as of|as at|at|outstanding|(?:un|non-?)vested")
_NOT_ITS_PERIOD = _words(
    r"due|matur\w+|expir\w+|through|notes?|plan|program|act|issuance|asu|thereafter|after|beyond"
)
# Its label tells of shares, but its cells hold money.
_STOCK_ACCOUNT = re.compile(
    r"par value|\d (?:\w+ ){0,2}shares|\$ ?[\d.]+ per (?:\w+ )?share|at cost", re.I
)
_NETTED = _words(r"net of|less|including|includes|(?:amortized )?cost of")
_ADDS_NOTHING = re.compile(
    r"assets|liabilities(?: and [\w’' ]*equity)?|equity|commitments and cont.*", re.I
)
_A_COUNT = _words(
    r"weighted|average|outstanding|number|no\.|used|dilut\w+|basic|denominator|^shares"
)
_STANDS_ALONE = re.compile(r"net cash|total (?:assets|liabilities)|cash (?:generated|used)", re.I)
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
    measure: Measure = NO_MEASURE
    kind: str | None = None  # per_share, shares, count, percent or years


def _kind(text: str) -> str | None:
    if _STOCK_ACCOUNT.search(text):
        return None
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
    for heading in reversed(column.headings):  # where they disagree, the lowest is the column's own
        when = when.over(when_in(heading))
    if when.months == 3 and re.search(r"(?i)\bYTD\b|year.to.date", " ".join(column.headings)):
        when = replace(when, months=3 * when.quarter if when.quarter else None)
    for heading in column.headings:
        if quarter := _BARE_QUARTERS.get(heading.lower()):
            when = When(months=3, quarter=quarter).over(when)
    return when


def _column_heading(column: Column, part: Part) -> _Heading:
    text = " ".join(column.headings)
    measure = Measure()
    for heading in (*column.headings, text):
        measure = (
            measure.over(measure_in(heading))
            if heading is text
            else measure_in(heading).over(measure)
        )
    shared = [
        h
        for h in column.headings
        if len(part.columns) > 1 and all(h in c.headings for c in part.columns)
    ]
    own = " ".join(
        heading for heading in column.headings if heading not in shared or when_in(heading) != NEVER
    )
    name = re.sub(r"(?i)^(?:amount|value)$| ended$", "", without_periods(own))
    return _Heading(text, name, column_when(column), measure, _kind(own))


def _row_heading(label: str, calendar: Calendar, heads_rows: bool) -> _Heading:
    when = when_in(label) if len(label) < 130 else NEVER
    rest = without_periods(label) if when != NEVER else ""
    if len(rest) > 60 or re.search(r"\d,\d{3}|\$", rest):
        when = NEVER  # the date belongs to something that the label mentions
    elif when.day and _STATE.search(label) and not when.months:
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
        self._rows = [
            _row_heading(line.label, around.calendar, not line.values) for line in part.lines
        ]
        noted = [w for m in mentions(" ".join(part.notes)) for w in m.whens]
        self._captions = [noted, around.whens]
        self._amounts = {
            (line.index, i): amount
            for line in part.lines
            for i in line.values
            if i >= 0
            and (amount := amount_in_cell(table.rows[line.index][i].text, around.decimal_comma))
        }
        # A sign is often printed only in a column's first and last rows.
        self._signs: list[set[str]] = [set() for _ in part.columns]
        for (row, i), amount in self._amounts.items():
            if amount.unit:
                self._signs[part.column_of(table.rows[row][i])].add(amount.unit)
        currencies = (s for signs in self._signs for s in sorted(signs) if s in CURRENCIES)
        self._currency = next(currencies, None)
        decimals = [-int(amount.number.as_tuple().exponent) for amount in self._amounts.values()]
        self._mostly_rounder = sum(count < 2 for count in decimals) > len(decimals) / 2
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

    def _row(
        self, n: int, line: Line, row: _Heading, group: _Heading, dated: When
    ) -> Iterator[Figure]:
        cells = self._table.rows[line.index]
        quote = " | ".join(cell.text for cell in cells)[:400]
        amounts = [
            (i, amount) for i in line.values if (amount := self._amounts.get((line.index, i)))
        ]
        for i, _ in amounts:  # a column named "Year" dates its row
            heading = self._columns[self._part.column_of(cells[i])].text
            if is_year(cells[i].text) and re.fullmatch(r"(?i)(?:fiscal )?year|period|fy", heading):
                dated = when_in(cells[i].text)
        row_signs = {amount.unit for _, amount in amounts}
        for i, amount in amounts:
            index = self._part.column_of(cells[i])
            column = self._columns[index]
            if _NOT_FIGURES.fullmatch(column.name) or (
                is_year(cells[i].text) and not column.when.year
            ):
                continue
            unit, scale = self._measured(amount, index, row, group, row_signs)
            scale = scale or cells[i].scale
            period = self._period(n, row, dated, column)
            bare = not (unit or scale or column.text)
            if bare and re.fullmatch(r"\d{1,3}", cells[i].text) and not period.end:
                continue  # a page number in a table of contents
            name = row.name or ("Total" if group.name or not column.name else "")
            alone = _STANDS_ALONE.match(name) or (row.name and _ADDS_NOTHING.fullmatch(group.name))
            over = "" if alone else group.name
            figure = Figure(str(amount.number), scale, unit, period, name, over, column.name)
            if row.when.year and column.name and not without_periods(row.text):
                figure.row, figure.column = column.name, ""  # the periods run down the side
            yield self._placed(figure, line.index, i, quote)
        if re.search(r"\d,\d{3}|\$ ?\d", row.text):
            yield from self._inside_label(n, line, dated, quote)

    def _inside_label(self, n: int, line: Line, dated: When, quote: str) -> Iterator[Figure]:
        """As in "net of allowances of $12 and $9": a pair follows the order of the columns."""
        around, cell = self._around, self._table.rows[line.index][0]
        found = list(read_prose(cell.text, around.calendar, around.decimal_comma))
        periods = [self._period(n, _Heading(), dated, column) for column in self._columns]
        periods = [period for period in periods if period.end]
        for one, other in pairwise(found if len(periods) == 2 else ()):
            paired = re.fullmatch(r"(?: [a-z]+){0,4},? and ", cell.text[one.at[1] : other.at[0]])
            if paired and one.period == other.period == UNKNOWN:
                one.period, other.period = periods
                one.unit, one.row = other.unit, one.row if one.unit else other.row
        for figure in found:
            if not figure.scale and figure.unit == "shares":
                stated = around.measure.share_scale
                scale = (around.measure.scale or 0) if stated is None else stated
                figure.scale = scale if figure.value.scaleb(scale) < 10**11 else 0
            elif not figure.scale and figure.unit in CURRENCIES and _NETTED.search(cell.text):
                figure.scale = around.measure.scale or 0
            elif not figure.scale:
                continue
            figure.group = re.split(r"[,:;(]", cell.text)[0]
            yield self._placed(figure, line.index, 0, quote)

    def _placed(self, figure: Figure, row: int, index: int, quote: str) -> Figure:
        cell = self._table.rows[row][index]
        figure.at, figure.location, figure.box = (row, index), cell.place, cell.box
        figure.quote, figure.in_table = quote, True
        return figure

    def _measured(
        self, amount: Amount, index: int, row: _Heading, group: _Heading, row_signs: set[str | None]
    ) -> tuple[str | None, int]:
        """A value's unit and scale: its own signs come first, then the nearest heading's."""
        column, signs, around = self._columns[index], self._signs[index], self._around
        if amount.unit and amount.unit not in CURRENCIES:
            return amount.unit, 0
        has_decimals = "." in str(amount.number)
        kinds = [column.kind, row.kind, None if row.measure.scale else group.kind]
        if signs & CURRENCIES.keys() and row.kind == "shares" and not _A_COUNT.search(row.text):
            kinds[1] = None  # "Repurchase of shares", in a column of money
        if amount.unit:
            kinds = [kind for kind in kinds if kind == "per_share"]
        elif row_signs & CURRENCIES.keys() and signs & CURRENCIES.keys():
            kinds = [kind for kind in kinds if kind != "percent"]
        elif signs == {"%"}:
            like_a_rate = has_decimals and not row_signs & CURRENCIES.keys()
            if like_a_rate or _CHANGE.search(column.text) or self._currency is None:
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
        if kind == "per_share" and (has_decimals or abs(amount.number) < 100):
            in_cents = re.search(r"(?i)\b(cents|pence)\b", f"{row.text} {group.text} {column.text}")
            return in_cents[1].lower() if in_cents else f"{currency}/share" if currency else None, 0
        if amount.scale is not None:
            return ("shares" if kind == "shares" else None if kind else currency), amount.scale
        if kind == "shares":
            stated = (row.measure.scale, group.measure.scale, measure.share_scale, measure.scale)
            scale = next(
                (each for each in stated if each is not None), around.usual.share_scale or 0
            )
            return "shares", 0 if abs(amount.number).scaleb(scale) > 10**12 else scale
        if self._mostly_rounder and re.fullmatch(r"-?\d\d?\.\d{2,}", str(amount.number)):
            return amount.unit, 0  # a price or a ratio among amounts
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
        future = (
            calendar.latest and column.when.year and column.when.year > calendar.latest.year + 1
        )
        when = dated if future else column.when.over(dated)
        if row.when.year and (row.when.day or not when.year):
            when = row.when.over(when if not row.when.day else NEVER)
        elif row.when != NEVER and not row.when.year:
            if row.when.day == 1:  # "At 1 April", in a column headed by the year's end
                return calendar.opening(calendar.period(self._captioned(when)))
            when = row.when.over(when)
        elif not when.year and (closing := self._next_balance(n) or self._next_column(column)):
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
        return self._span(before, after) if before and after else None

    def _next_column(self, column: _Heading) -> When | None:
        """The same, for a table whose first and last columns are the two balances."""
        first, *between, last = self._columns if len(self._columns) > 2 else [_Heading()] * 2
        if column not in between or any(each.when.year for each in between):
            return None
        return self._span(first.when, last.when) if first.when.day and last.when.day else None

    def _span(self, before: When, after: When) -> When | None:
        first, last = (self._around.calendar.period(each).month or 0 for each in (before, after))
        return replace(after, months=last - first) if 0 < first < last else None

    def _captioned(self, when: When) -> When:
        """Complete a period from the captions, but only where they leave no choice. A day in
        the middle of a month is when the report was issued, and ends none of its years."""
        for whens in self._captions:
            if when.year:
                same_year = [each for each in whens if each.year in (when.year, None)]
                told = agreed([w for w in same_year or whens if not 8 < (w.day or 0) < 22])
                when = when.over(
                    replace(told, fiscal=None, quarter=None if when.month else told.quarter)
                )
            elif not self._has_dated_columns:
                when = when.over(agreed(whens))
        return when
