"""Reads CSV and Excel tables as people save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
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


def read_table(
    path: Path, columns: Columns, needs: Sequence[Sequence[str]], encoding: str = "utf-8-sig"
) -> Table:
    """Open a table. Its header is the first row that has all the columns of one of `needs`."""
    known = {
        _heading_key(heading): name
        for name, others in columns.items()
        for heading in (name, *others)
    }
    data = read_bytes(path, MAX_TABLE_BYTES)
    workbook = data.startswith(_WORKBOOK_STARTS)
    readings = _sheets(path, data) if workbook else _splits(path, decode(path, data, encoding))
    found = []
    for label, rows in readings.items():
        if header := _find_header(rows, known, needs):
            found.append((label, header, rows))
    if not found:
        wanted = ", or ".join(" and ".join(need) for need in needs)
        raise NoHeader(f"{path}: no header row was found with these columns: {wanted}")
    if workbook and len(found) > 1:
        sheets = ", ".join(repr(label) for label, _, _ in found)
        raise BadInput(f"{path}: several sheets hold such a table ({sheets}); keep one to a file")
    _, (number, headings), rows = max(found, key=lambda each: len(each[1][1]))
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


def _splits(path: Path, text: str) -> dict[str, _Rows]:
    """The text as each separator would split it. The right one gives the widest header."""
    return {each: csv_rows(path, _lines(text), each) for each in _SEPARATORS}


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def _sheets(path: Path, data: bytes) -> dict[str, _Rows]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise BadInput(f"{path}: not a workbook that can be read ({error})") from None
    return {
        name: ((number, list(map(_cell_text, row))) for number, row in enumerate(rows, 1))
        for name, rows in sheets.items()
    }


def _cell_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _find_header(
    rows: _Rows, known: dict[str, str], needs: Sequence[Sequence[str]]
) -> tuple[int, list[str]] | None:
    try:
        for number, cells in islice(rows, HEADER_WITHIN_ROWS):
            names = {known.get(_heading_key(cell)) for cell in cells}
            if any(names.issuperset(need) for need in needs):
                return number, [cell.strip() for cell in cells]
    except BadInput:
        pass  # quotes that suit another separator
    return None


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
        values = {name: cells[at] for name, at in positions.items() if cells[at]}
        yield Row(number, values, cells, fault)
