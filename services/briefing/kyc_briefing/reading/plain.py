"""Reads text, whose tables may be lined up with spaces or marked with tabs, bars or commas."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from kyc_briefing.ledger.amounts import is_value
from kyc_briefing.reading.blocks import Block, Cell, Paragraph, Reading, Table, joined, tidy
from kyc_briefing.reading.layout import blocks_of
from kyc_documents.errors import Unreadable
from kyc_documents.text import Box, Text

# A character's size, chosen so that one space parts words and two spaces part cells.
WIDE, TALL = 3, 6
LONG_LINE = 250
BATCH_LINES = 1000
_RULE = re.compile(r"[\s|:+-]*")


def read_plain(text: str) -> Reading:
    blocks: list[Block] = []
    lines = list(enumerate(text.splitlines(), 1))
    for kind, group in groupby(lines, lambda line: _kind(line[1])):
        if kind == "row":
            kept = [(n, line) for n, line in group if not _RULE.fullmatch(line)]
            rows = [(n, re.split(r"[|\t]", line.strip(" ").strip("|"))) for n, line in kept]
            blocks += _table(rows)
        elif kind == "paragraph":
            blocks += [Paragraph(tidy(line), f"line {n}") for n, line in group]
        else:
            blocks += [block for batch in _batches(group) for block in _lined_up(batch)]
    return Reading(blocks)


def read_csv(text: str) -> Reading:
    def rows(separator: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))

    def numbers(table: list[list[str]]) -> int:
        """Less the cells that another separator would have divided."""
        cells = [tidy(cell) for row in table if len(row) > 1 for cell in row]
        return sum(is_value(cell) - 2 * (";" in cell) for cell in cells)

    try:
        # A comma may also stand inside numbers, so in a tie it loses.
        table = max([rows(separator) for separator in "\t;|,"], key=numbers)
        return Reading(_table(list(enumerate(table, 1))))
    except csv.Error:
        raise Unreadable("file_damaged") from None


def _kind(line: str) -> str:
    if "\t" in line.strip() or "|" in line.strip(" |") or line.startswith("|"):
        return "row"
    return "paragraph" if len(line) > LONG_LINE and "   " not in line.strip() else "other"


def _batches(lines: Iterable[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    """Placing words takes much memory, so a long text is taken in parts, cut after a sentence."""
    batch = []
    for number, line in lines:
        batch.append((number, line))
        if len(batch) > BATCH_LINES and line.rstrip().endswith("."):
            yield batch
            batch = []
    yield batch


def _table(numbered: list[tuple[int, list[str]]]) -> list[Block]:
    rows = [
        joined([Cell(tidy(t).strip("*"), i, i + 1, None, f"line {n}") for i, t in enumerate(row)])
        for n, row in numbered
    ]
    return [Table(kept, kept[0][0].place)] if (kept := [row for row in rows if row]) else []


def _lined_up(lines: list[tuple[int, str]]) -> list[Block]:
    words = [
        Text(word[0], Box(word.start() * WIDE, n * TALL, word.end() * WIDE, (n + 1) * TALL))
        for n, line in lines
        for word in re.finditer(r"\S+", re.sub(r"^#+ ", "", line.expandtabs()))
    ]
    blocks = blocks_of(words, "", None)
    for block in blocks:
        if isinstance(block, Paragraph):
            block.place, block.words = f"line {block.words[0][1].top // TALL}", []
            continue
        for cell in (cell for row in block.rows for cell in row if cell.box):
            assert cell.box
            cell.place, cell.box = f"line {cell.box.top // TALL}", None
        block.place = block.rows[0][0].place
    return blocks
