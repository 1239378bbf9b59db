"""Reads CSV and Excel tables as people save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from kyc_screening.errors import BadInput

MAX_TABLE_BYTES = 1024**3
HEADER_WITHIN_ROWS = 50
_SEPARATORS = ",;\t|"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

# A column's own name, and the other headings that mean it. Case and punctuation do not count.
Columns = Mapping[str, Sequence[str]]
_Rows = Iterator[tuple[int, list[str]]]


class NoHeader(BadInput):
    """The file has no table with the columns that are needed."""


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    values: dict[str, str]  # by column name, trimmed; an empty cell is left out
    cells: list[str]  # the whole row
    fault: str | None = None  # set if the cells do not line up with the headings


@dataclass
class Table:
    path: Path
    headings: list[str]
    columns: dict[str, int]  # the position of each column that was found
    rows: Iterator[Row]  # read once; empty rows are left out

    def place(self, row: Row) -> str:
        return f"{self.path}: row {row.number}"


class _Line(NamedTuple):
    """One of a table's first rows, any of which may be its header."""

    number: int
    cells: list[str]
    known: dict[int, str]  # the column that each cell would name, by position
    has_needs: bool

    @property
    def rank(self) -> tuple[int, bool]:
        return len(set(self.known.values())), self.has_needs

    @property
    def is_one_cell(self) -> bool:
        return sum(map(bool, self.cells)) == 1


def read_table(
    path: Path, columns: Columns, needs: Sequence[Sequence[str]], encoding: str = "utf-8-sig"
) -> Table:
    """Open a table. Its header is the row with the most known columns, and must meet a need."""
    known = {
        _heading_key(heading): name
        for name, others in columns.items()
        for heading in (name, *others)
    }
    data = read_bytes(path, MAX_TABLE_BYTES)
    workbook = data.startswith(_WORKBOOK_STARTS)
    readings = _sheets(path, data) if workbook else _splits(path, decode(path, data, encoding))
    starts = {label: _first_lines(rows(), known, needs) for label, rows in readings.items()}
    best = {label: max(lines, key=_precedence) for label, lines in starts.items() if lines}
    if workbook:
        found = [label for label, line in best.items() if line.has_needs]
    else:  # the right separator gives the best header, and then the widest
        found = sorted(
            best, key=lambda each: (best[each].rank, len(best[each].cells)), reverse=True
        )
        found = [label for label in found[:1] if best[label].has_needs]
    if not found:
        wanted = ", or ".join(" and ".join(need) for need in needs)
        raise NoHeader(f"{path}: no header row was found with these columns: {wanted}")
    if len(found) > 1:
        sheets = ", ".join(map(repr, found))
        raise BadInput(f"{path}: several sheets hold such a table ({sheets}); keep one to a file")
    header = best[found[0]]
    _check_header(path, header, starts[found[0]])
    number, headings = header.number, header.cells
    rows = islice(readings[found[0]](), number, None)
    positions: dict[str, int] = {}
    for position, heading in enumerate(headings):
        name = known.get(_heading_key(heading))
        if name and positions.setdefault(name, position) != position:
            both = f"{headings[positions[name]]!r} and {heading!r}"
            raise BadInput(f"{path}: row {number}: {both} both mean {name}; rename one")
    return Table(path, headings, positions, _body(rows, headings, positions, workbook))


def read_bytes(path: Path, limit: int) -> bytes:
    with file_faults(path), path.open("rb") as file:
        data = b"" if (too_large := path.stat().st_size > limit) else file.read()
    if too_large:
        raise BadInput(f"{path}: the file is larger than {limit // 1024**2:,} MB")
    if not data or data.isspace():
        raise BadInput(f"{path}: the file is empty")
    return data


@contextmanager
def file_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror or error}") from None


def decode(path: Path, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise BadInput(f"{encoding!r} is not an encoding; try cp1252 or utf-16") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(
            f"{path}: row {line}: the text is not {error.encoding.upper()}; "
            "save the file as CSV UTF-8 or xlsx, or name its encoding"
        ) from None


def csv_rows(path: Path, lines: Iterable[str], separator: str = ",") -> _Rows:
    # Strict, because a quote left open would otherwise swallow the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        cause = f"a quote is out of place, or the file is truncated ({error})"
        raise BadInput(f"{path}: row {number + 1}: {cause}") from None


def _heading_key(heading: str) -> str:
    # A note in brackets, as in "DOB (dd/mm/yyyy)", is no part of the heading.
    return re.sub(r"\(.*\)|[\W_]", "", heading[:100].casefold())


def _splits(path: Path, text: str) -> dict[str, Callable[[], _Rows]]:
    """The text as each separator would split it."""

    def rows(separator: str) -> _Rows:
        return csv_rows(path, _lines(text), separator)

    return {each: partial(rows, each) for each in _SEPARATORS}


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def _sheets(path: Path, data: bytes) -> dict[str, Callable[[], _Rows]]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise BadInput(f"{path}: not a workbook that can be read ({error})") from None
    return {name: partial(_sheet_rows, rows) for name, rows in sheets.items()}


def _sheet_rows(rows: Iterable[Iterable[object]]) -> _Rows:
    return ((number, list(map(_cell_text, row))) for number, row in enumerate(rows, 1))


def _cell_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _first_lines(rows: _Rows, known: dict[str, str], needs: Sequence[Sequence[str]]) -> list[_Line]:
    lines = []
    with suppress(BadInput):  # quotes that suit another separator
        for number, raw in islice(rows, HEADER_WITHIN_ROWS):
            cells = [cell.strip() for cell in raw]
            names = {
                at: name for at, cell in enumerate(cells) if (name := known.get(_heading_key(cell)))
            }
            has_needs = any(set(need) <= set(names.values()) for need in needs)
            if any(cells):
                lines.append(_Line(number, cells, names, has_needs))
    return lines


def _precedence(line: _Line) -> tuple[tuple[int, bool], bool]:
    return line.rank, not (line.is_one_cell or _is_labelled_value(line))


def _is_labelled_value(line: _Line) -> bool:
    """As in "Client name: | Acme Bank"."""
    return bool(line.known) and all(
        line.cells[at].endswith(":") and "".join(line.cells[at + 1 : at + 2])[-1:] not in ("", ":")
        for at in line.known
    )


def _check_header(path: Path, header: _Line, lines: list[_Line]) -> None:
    """Under a wrong header the wrong column is read, and above it rows are lost."""
    at = lines.index(header)
    # An empty heading over a filled cell, to the right of the only heading that there is.
    beside = slice(max(header.known) + 1, len(header.cells))
    is_narrow = header.is_one_cell and any(any(each.cells[beside]) for each in lines[at + 1 :][:1])
    if is_narrow or _is_labelled_value(header):
        raise BadInput(
            f"{path}: row {header.number} looks like a title, and no other row is a header; "
            "give each column a heading"
        )
    for index, other in enumerate(lines):
        if not other.has_needs or other.cells == header.cells or _is_labelled_value(other):
            continue
        ties = other.rank == header.rank and not (index < at and other.is_one_cell)
        heads_rows = any(
            cell and not cell.endswith(":") and position in other.known
            for line in lines[index + 1 : at]
            for position, cell in enumerate(line.cells)
        )
        if ties or heads_rows:
            first, second = sorted((header.number, other.number))
            raise BadInput(
                f"{path}: rows {first} and {second} could each be the header; "
                "delete the title, or keep one table to a file"
            )


def _body(
    rows: _Rows, headings: list[str], positions: dict[str, int], workbook: bool
) -> Iterator[Row]:
    width = len(headings)
    for number, raw in rows:
        cells = [cell.strip() for cell in raw]
        # In a CSV file of one column, "" is how a program writes an empty value.
        is_value = width == len(cells) == 1 and not workbook
        if not (any(cells) or is_value) or cells == headings:
            continue
        fault = None
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif not workbook and any(cells[width:]):
            fault = "it has more cells than the header; put quotes around a value with a separator"
        values = {name: _plain(cells[at]) for name, at in positions.items() if cells[at]}
        yield Row(number, values, cells, fault)


def _plain(cell: str) -> str:
    """A value that only looks the same would count as a change, and void its cleared hits."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ")
