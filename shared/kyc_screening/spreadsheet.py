"""Writes a screened table back, with the results beside each row."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from kyc_screening.batch import Result
from kyc_screening.errors import BadInput
from kyc_screening.tables import file_faults

MAX_SHEET_ROWS = 1_048_575
_RESULT_HEADINGS = ["Screening result", "Hits", "Best score", "Best match", "Why"]
_HIT_HEADINGS = ["Row", "Screened", "Score", "Kind", "List", "Entry", "Matched name", "Programs"]
_RESULT_WORDS = {"hit": "Possible match", "clear": "Clear", "error": "Not screened"}

_Cells = Sequence[str | float]


def write_results(
    path: Path, headings: list[str], results: list[Result], versions: dict[str, Any]
) -> None:
    """An xlsx file also gets a sheet with every hit, and a sheet with the versions."""
    about = [*versions["lists"].items(), *((k, v) for k, v in versions.items() if k != "lists")]
    rows = [[*headings, *_RESULT_HEADINGS], *(_row(result, len(headings)) for result in results)]
    if path.suffix.lower() == ".csv":
        note = ", ".join(map(" ".join, about))
        text = csv_text([[*rows[0], "Screened against"], *([*row, note] for row in rows[1:])])
        data = text.encode("utf-8-sig")
    else:
        hits = [[*_HIT_HEADINGS, "Why"], *_hit_rows(results)]
        if max(len(rows), len(hits)) > MAX_SHEET_ROWS:
            raise BadInput(f"{path}: too many rows for a sheet; write a .csv instead")
        data = _xlsx({"Results": rows, "Hits": hits, "Versions": [("Of", "Version"), *about]})
    with file_faults(path):
        path.write_bytes(data)


def _row(result: Result, width: int) -> _Cells:
    start = [*result.row.cells[:width], _RESULT_WORDS[result.status]]
    if not result.hits:
        return [*start, "" if result.fault else 0, "", "", result.fault or ""]
    best = result.hits[0]
    match = f"{best.matched_name} ({best.list} {best.entry.id})"
    why = best.why + (f" Also, {result.fault}." if result.fault else "")
    return [*start, len(result.hits), best.score, match, why]


def _hit_rows(results: list[Result]) -> Iterator[_Cells]:
    for result in results:
        for hit in result.hits:
            yield (
                *(result.row.number, result.subject.name, hit.score, hit.entry.kind, hit.list),
                *(hit.entry.id, hit.matched_name, ", ".join(hit.entry.programs), hit.why),
            )


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV for a spreadsheet. An apostrophe keeps it from running a user's text as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if str(cell).startswith(tuple("=+-@\t\r")) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


def _xlsx(sheets: dict[str, Sequence[_Cells]]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if not isinstance(cell, str):
                        sheet.write_number(number, column, cell)
                    elif cell:  # never `write`, which takes some text for a formula or a link
                        sheet.write_string(number, column, cell, None if number else bold)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
            sheet.set_column(0, len(rows[0]) - 1, 22)
    return data.getvalue()
