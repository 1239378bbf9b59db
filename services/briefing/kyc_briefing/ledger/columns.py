"""A table's shape: which rows are headings, which cells form a column, and what heads each."""

import re
from dataclasses import dataclass, field

from kyc_briefing.ledger.amounts import is_filler, is_value, is_year, measure_in
from kyc_briefing.ledger.dates import NEVER, when_in
from kyc_briefing.reading.blocks import Cell, Table

_RANGE = re.compile(r"[$€£]?[\d.,]+ ?%? ?(?:[-–—]|to) ?[$€£]?[\d.,]+ ?%?(?: years)?")
_CHANGE = re.compile(r"percent(?:age)? change", re.I)


@dataclass(slots=True)
class Column:
    left: float
    right: float
    headings: list[str] = field(default_factory=list)  # from the top

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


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
        return next(i for i, column in enumerate(self.columns) if cell.left < column.right)


def parts_of(table: Table) -> list[Part]:
    values = [_values(row) for row in table.rows]
    starts = [table.rows[i][found[0]].left for i, found in enumerate(values) if found]
    if not starts:
        return []
    label_left = min(row[0].left for row in table.rows)
    edge = sorted(starts)[len(starts) // 10]

    def over_columns(cell: Cell) -> bool:
        return cell.right > edge and cell.left > label_left + (edge - label_left) / 2

    groups: list[tuple[list[list[Cell]], Part]] = [([], Part())]
    for index, (row, found) in enumerate(zip(table.rows, values, strict=True)):
        headings, part = groups[-1]
        heads = [] if found else [c for c in row if over_columns(c) and not _is_blank(c.text)]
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
            headings.append(heads)
        else:
            words = row[: found[0]] if found else row
            label = " ".join(cell.text for cell in words if not _is_blank(cell.text))
            nothing_but_dashes = not found and len(row) > 1 and _is_blank(row[-1].text)
            part.lines.append(Line(index, label, row[0].left, [-1] if nothing_but_dashes else found))
    for headings, part in groups:
        part.columns = _columns(table, part)
        for heads in headings if part.columns else ():
            _assign(heads, part, table.spans)
    return [part for _, part in groups if part.columns]


def _is_blank(text: str) -> bool:
    return (is_filler(text) or bool(_RANGE.fullmatch(text))) and when_in(text) == NEVER


def _values(row: list[Cell]) -> list[int]:
    """The cells that hold figures. A row whose only numbers are years is a heading."""
    found = [i for i, cell in enumerate(row) if is_value(cell.text) and cell.text.strip("$€£") != "000"]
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
    under = [
        [i for i, column in enumerate(columns) if cell.left < column.right and column.left < cell.right]
        for cell in heads
    ]
    if not spans:
        under = _spread(heads, under, columns)
    for cell, indexes in zip(heads, under, strict=True):
        for index in indexes:
            columns[index].headings.append(cell.text)
        if len(heads) == 1:
            part.notes.append(cell.text)


def _spread(heads: list[Cell], under: list[list[int]], columns: list[Column]) -> list[list[int]]:
    """On paper a heading is centred over its columns, and is seldom as wide as they are."""
    count = len(columns)
    if len(heads) == count and all(found in ([], [i]) for i, found in enumerate(under)):
        return [[i] for i in range(count)]
    middles = [(cell.left + cell.right) / 2 for cell in heads]
    taken = {index for found in under for index in found}
    wide = [_may_span(cell.text) or len(found) != 1 for cell, found in zip(heads, under, strict=True)]
    for n, cell in enumerate(heads):
        if not under[n]:  # a short number, set to the right of a wide column
            nearest = min(range(count), key=lambda i: abs(columns[i].middle - middles[n]))
            reach = cell.right - cell.left + columns[nearest].right - columns[nearest].left
            if nearest not in taken and abs(columns[nearest].middle - middles[n]) < reach:
                under[n] = [nearest]
                taken.add(nearest)
    size, left_over = divmod(count, len(heads))
    if all(wide) and not left_over:
        even = [list(range(n * size, (n + 1) * size)) for n in range(len(heads))]
        if all(set(found) <= set(group) for found, group in zip(under, even, strict=True)):
            return even if len(heads) > 1 or _may_span(heads[0].text) else under
    start = 0
    for n, found in enumerate(under):
        if found and wide[n]:
            stop = next((later[0] for later in under[n + 1 :] if later), count)
            # The widest run of free columns that has this heading at its centre.
            runs = [
                (abs(columns[a].left + columns[b].right - 2 * middles[n]), a, b)
                for a in range(min(start, found[0]), found[0] + 1)
                for b in range(found[-1], max(stop, found[-1] + 1))
            ]
            slack = min(runs)[0] + (columns[found[0]].right - columns[found[0]].left)
            _, first, last = max((r for r in runs if r[0] <= slack), key=lambda r: r[2] - r[1])
            under[n] = list(range(first, last + 1))
        start = under[n][-1] + 1 if under[n] else start
    return under


def _may_span(text: str) -> bool:
    return when_in(text) != NEVER or measure_in(text).scale is not None or bool(_CHANGE.fullmatch(text))
