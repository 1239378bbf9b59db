"""A table's shape: which rows are headings, which cells form a column, and what heads each."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from kyc_briefing.ledger.amounts import is_filler, is_value, is_year, measure_in
from kyc_briefing.ledger.dates import NEVER, when_in
from kyc_briefing.reading.blocks import Cell, Table

MAX_SPREAD = 20
_RANGE = re.compile(r"[$€£]?[\d.,]+ ?%? ?(?:[-–—]|to) ?[$€£]?[\d.,]+ ?%?(?: years)?")
_CHANGE = re.compile(r"(?:percent(?:age)?|%) change", re.I)
# As in "Exported on | 3 May 2024", whose date is not the period of anything.
_ABOUT_THE_FILE = re.compile(r"#|(?:exported|generated|created|printed|downloaded|updated)\b", re.I)
_TITLE = re.compile(
    r"statements? of|balance sheets?$|(?:income|flows?) statements?$|subsidiaries$|^exhibit \d"
    r"|^the .* company$|\b(?:inc|ltd|limited|plc|corp|corporation)\.?$",
    re.I,
)


@dataclass(slots=True)
class Column:
    left: float
    right: float
    headings: list[str] = field(default_factory=list)  # from the top


@dataclass(slots=True)
class Line:
    """A row of the body. With no values, it heads the rows below it."""

    index: int
    label: str
    indent: float
    values: list[int]  # indexes of cells


@dataclass
class Part:
    """The rows under one set of headings. A table may have several, one below another."""

    notes: list[str] = field(default_factory=list)  # headings that stand over no column
    columns: list[Column] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)

    def column_of(self, cell: Cell) -> int:
        return bisect_right(self.columns, cell.left, key=lambda column: column.right)


def parts_of(table: Table) -> list[Part]:
    values = [_values(row) for row in table.rows]
    starts = [table.rows[i][found[0]].left for i, found in enumerate(values) if found]
    if not starts:
        return []
    label_left = min(row[0].left for row in table.rows)
    edge = sorted(starts)[len(starts) // 10]

    def over_columns(cell: Cell) -> bool:
        # Numbers are set to the right, so a centred heading may end before they begin.
        room = edge - label_left
        if not room:  # the labels are not on the left
            return when_in(cell.text) != NEVER or measure_in(cell.text).scale is not None
        return cell.right > edge - room / 8 and cell.left > label_left + room / 2

    groups: list[tuple[list[list[Cell]], Part]] = [([], Part())]
    for index, (row, found) in enumerate(zip(table.rows, values, strict=True)):
        headings, part = groups[-1]
        heads = [] if found else [c for c in row if over_columns(c) and not _is_blank(c.text)]
        if len(row) <= 2 and not headings and _ABOUT_THE_FILE.match(row[0].text):
            continue
        begun = any(line.values for line in part.lines)
        if heads and begun and not _restarts(table.rows[index : index + 4], values[index:]):
            # One date across the columns heads rows, and leaves the columns' names standing.
            if when_in(text := " ".join(cell.text for cell in row)) != NEVER and len(text) < 80:
                part.lines.append(Line(index, text, label_left, []))
        elif heads:
            if begun:
                groups.append(([], Part()))
                while not part.lines[-1].values:
                    groups[-1][1].lines.insert(0, part.lines.pop())
                headings, part = groups[-1]
            part.notes += [line.label for line in part.lines]
            part.notes += [cell.text for cell in row if not over_columns(cell)]
            part.lines.clear()
            if len(heads) == 1 and _TITLE.search(heads[0].text):
                part.notes.append(heads[0].text)
            else:
                headings.append(heads)
        else:
            words = row[: found[0]] if found else row
            words = words or [cell for cell in row if not is_value(cell.text)][:1]  # on the right
            label = " ".join(cell.text for cell in words if not _is_blank(cell.text))
            nothing_but_dashes = not found and len(row) > 1 and _is_blank(row[-1].text)
            part.lines.append(
                Line(index, label, row[0].left, [-1] if nothing_but_dashes else found)
            )
    for headings, part in groups:
        part.columns = _columns(table, part)
        for heads in headings if part.columns else ():
            _assign(heads, part, table.spans)
        _widen_percent_change(part.columns)
    return [part for _, part in groups if part.columns]


def _is_blank(text: str) -> bool:
    return (is_filler(text) or bool(_RANGE.fullmatch(text))) and when_in(text) == NEVER


def _values(row: list[Cell]) -> list[int]:
    """The cells that hold figures. A row whose only numbers are years is a heading."""
    found = [i for i, c in enumerate(row) if is_value(c.text) and c.text.strip("$€£()") != "000"]
    if found[:1] == [0] and (is_year(row[0].text) or (len(found) == 1 and len(row) > 1)):
        found = found[1:]  # a year or an item's number, as the row's label
    return [] if all(is_year(row[i].text) or "year" in row[i].text for i in found) else found


def _restarts(rows: list[list[Cell]], values: list[list[int]]) -> bool:
    """Whether headings in the middle of a table name its columns afresh."""
    for row, found in zip(rows, values, strict=False):
        if found:
            break
        if sum(not _is_blank(cell.text) for cell in row[1:]) > 1 or (
            len(row) == 2 and all(when_in(cell.text) != NEVER for cell in row)
        ):
            return True
    return False


def _columns(table: Table, part: Part) -> list[Column]:
    cells = [table.rows[line.index][i] for line in part.lines for i in line.values if i >= 0]
    cells += [
        cell
        for line in part.lines
        if line.values
        for cell in table.rows[line.index][1:]
        if cell.text[-1] in "—–-" and is_filler(cell.text)
    ]
    columns: list[Column] = []
    for cell in sorted(cells, key=lambda cell: cell.left):
        if columns and cell.left < columns[-1].right:
            columns[-1].right = max(columns[-1].right, cell.right)
        else:
            columns.append(Column(cell.left, cell.right))
    return columns


def _assign(heads: list[Cell], part: Part, spans: bool) -> None:
    """Add one row of headings to the columns that each stands over."""
    columns = part.columns
    if spans:
        under = [
            [
                i
                for i, each in enumerate(columns)
                if cell.left < each.right and each.left < cell.right
            ]
            for cell in heads
        ]
    else:
        under = _spread(heads, _borders(columns))
    for cell, indexes in zip(heads, under, strict=True):
        for index in indexes:
            columns[index].headings.append(cell.text)
        # One heading alone, or a scale that is not one column's own, speaks for the whole table.
        general = not indexes or (len(indexes) > 2 and cell.text.endswith(")"))
        if (len(heads) == 1 and not is_year(cell.text)) or (
            general and measure_in(cell.text).scale
        ):
            part.notes.append(cell.text)


def _borders(columns: list[Column]) -> list[float]:
    """Numbers are set to the right, so most of the gap before a column belongs to it."""
    gaps = [later.left - earlier.right for earlier, later in pairwise(columns)]
    usual = median(gaps) if gaps else columns[0].right - columns[0].left
    inner = [each.right + min(gap, usual) / 4 for each, gap in zip(columns, gaps, strict=False)]
    return [columns[0].left - usual * 3 / 4, *inner, columns[-1].right + usual / 4]


def _spread(heads: list[Cell], borders: list[float]) -> list[list[int]]:
    """On paper a heading is centred over its columns, and is seldom as wide as they are."""
    count = len(borders) - 1
    pitch = (borders[-1] - borders[0]) / count
    under: list[list[int]] = []
    for cell in heads:
        shares = [min(cell.right, b) - max(cell.left, a) for a, b in pairwise(borders)]
        enough = min(cell.right - cell.left, pitch) * 0.4
        under.append([i for i, share in enumerate(shares) if share > enough])
    if len(heads) == count and all(i in found or not found for i, found in enumerate(under)):
        return [[i] for i in range(count)] if under[0] or not under[-1] else under
    wide = [_may_span(cell.text) for cell in heads]
    in_grid = heads[0].right - heads[0].left == 1
    size, left_over = divmod(count, len(heads))
    if all(wide) and not left_over:
        even = [list(range(n * size, (n + 1) * size)) for n in range(len(heads))]
        inside = all(
            found and {*found} <= {*group} for found, group in zip(under, even, strict=True)
        )
        centred = all(
            abs(borders[group[0]] + borders[group[-1] + 1] - cell.left - cell.right) < pitch / 2
            for cell, group in zip(heads, even, strict=True)
        )
        if inside and (in_grid or centred):
            return even
    start = 0
    for n, (cell, found) in enumerate(zip(heads, under, strict=True)):
        if found and (wide[n] or len(found) > 1):
            stop = next((later[0] for later in under[n + 1 :] if later), count)
            stop = max(stop, found[-1] + 1)
            # The widest run of free columns that has this heading at its centre.
            runs = [
                (abs(borders[a] + borders[b + 1] - cell.left - cell.right), a, b)
                for a in range(max(min(start, found[0]), found[0] - MAX_SPREAD), found[0] + 1)
                for b in range(found[-1], min(stop, found[-1] + MAX_SPREAD))
            ]
            slack = min(runs)[0] + pitch / 2
            _, first, last = max((r for r in runs if r[0] <= slack), key=lambda r: r[2] - r[1])
            if in_grid and found[0] == start and under[0][:1] == [0]:
                first, last = start, stop - 1  # typed in the first of its columns
            under[n] = list(range(first, last + 1))
        start = under[n][-1] + 1 if under[n] else start
    return under


def _widen_percent_change(columns: list[Column]) -> None:
    """It heads every column around it as far as the next that has a year of its own."""
    for dated, group in groupby(columns, lambda column: any(map(is_year, column.headings))):
        run = list(group)
        heading = next((h for c in run for h in c.headings[:-1] if _CHANGE.fullmatch(h)), None)
        for column in run if heading and not dated else ():
            if heading and heading not in column.headings:
                column.headings.insert(0, heading)


def _may_span(text: str) -> bool:
    return when_in(text) != NEVER or measure_in(text).scale is not None
