"""Reads text, whose tables may be lined up with spaces or marked with tabs, bars or commas."""

import csv
import io
import re
from itertools import groupby

from kyc_briefing.ledger.amounts import is_value
from kyc_briefing.reading.blocks import Block, Cell, Paragraph, Reading, Table, joined, tidy
from kyc_briefing.reading.layout import blocks_of
from kyc_documents.errors import Unreadable
from kyc_documents.text import Box, Text

# A character's size, chosen so that one space parts words and two spaces part cells.
WIDE, TALL = 3, 6
_RULE = re.compile(r"[\s|:+-]*")


def read_plain(text: str) -> Reading:
    blocks: list[Block] = []
    lines = list(enumerate(text.splitlines(), 1))
    for marked, group in groupby(lines, lambda line: _is_marked_row(line[1])):
        if marked:
            kept = [(n, line) for n, line in group if not _RULE.fullmatch(line)]
            rows = [(n, re.split(r"[|\t]", line.strip(" ").strip("|"))) for n, line in kept]
            blocks += _table(rows)
        else:
            blocks += _lined_up(list(group))
    return Reading(blocks)


def read_csv(text: str) -> Reading:
    def rows(separator: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))

    def whole_rows(table: list[list[str]]) -> int:
        return sum(any(is_value(cell.strip()) for cell in row[1:]) for row in table)

    try:
        # A comma may also stand inside numbers, so in a tie it loses.
        table = max([rows(separator) for separator in "\t;|,"], key=whole_rows)
        return Reading(_table(list(enumerate(table, 1))))
    except csv.Error:
        raise Unreadable("file_damaged") from None


def _is_marked_row(line: str) -> bool:
    return "\t" in line.strip() or "|" in line.strip(" |") or line.startswith("|")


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
