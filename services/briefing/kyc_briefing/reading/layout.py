"""Finds the paragraphs and tables among words that have nothing but a position."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from kyc_briefing.ledger.amounts import is_filler, is_value, is_year
from kyc_briefing.reading.blocks import Block, Cell, Paragraph, Table, joined
from kyc_documents.text import Box, Text, rows_of

# Gaps, in line heights.
CELL_GAP = 0.55
NUMBER_GAP = 0.4
COLUMN_GAP = 0.9
PARAGRAPH_GAP = 0.55

_NOTE_MARK = re.compile(r"[\d,*†]{1,7}|(\(\w\),?)+")
_LEADERS = re.compile(r"[._=-]{3,}|[.…|]+|_+")
_UNFINISHED = {"and", "of", "to", "for", "in", "the", "at", "was", "were", "by", "ended", "from"}
_BULLETS = "•●▪◦·"


@dataclass(slots=True)
class _Line:
    runs: list[list[Text]]  # the words of each cell
    cells: list[Cell]
    box: Box
    values_from: float | None  # where its numbers start, if it is a row of a table


def blocks_of(words: list[Text], place: str, page: int | None) -> list[Block]:
    rows = rows_of(_without_note_marks(words))
    lines = _by_column([_line(runs) for row in rows if (runs := _runs(row))])
    blocks: list[Block] = []
    for table, pairs in groupby(zip(_tables(lines), lines, strict=True), lambda pair: pair[0]):
        run = [line for _, line in pairs]
        if table:
            blocks.append(Table(_rows(run), place, page))
        else:
            blocks += _paragraphs(run, place, page)
    return blocks


def _without_note_marks(words: list[Text]) -> list[Text]:
    """A small number close behind a larger word refers to a note, and is not a figure."""
    heights = [word.box[3] - word.box[1] for word in words]
    small = 0.85 * median(heights) if words else 0
    marks = [i for i, h in enumerate(heights) if h < small and _NOTE_MARK.fullmatch(words[i].text)]
    if not marks:
        return words
    by_height = sorted((word.box for word in words), key=lambda box: box.top)

    def is_raised(mark: Box) -> bool:
        first = bisect_left(by_height, mark.top - mark.height, key=lambda box: box.top)
        last = bisect_left(by_height, mark.bottom, key=lambda box: box.top)
        return any(
            -1 < mark.left - box.right < mark.height * 1.5 and mark.height < 0.8 * box.height
            for box in by_height[first:last]
        )

    raised = {i for i in marks if is_raised(words[i].box)}
    return [word for i, word in enumerate(words) if i not in raised]


def _runs(row: list[Text]) -> list[list[Text]]:
    runs: list[list[Text]] = []
    edge, height, after_digit = -1e9, 0.0, False
    for word in row:
        text, (left, top, right, bottom) = word.text, word.box
        gap = left - edge
        if text[0] in "._=-…|" and _LEADERS.fullmatch(text):
            continue
        limit = NUMBER_GAP if after_digit and text[0] in "0123456789($" else CELL_GAP
        if gap < limit * height:
            runs[-1].append(word)
        else:
            runs.append([word])
        edge, height, after_digit = right, bottom - top, text[-1] in "0123456789)%"
    # In a tight table, the next column's currency sign stands close behind a number.
    for index in range(len(runs) - 2, -1, -1):
        if len(runs[index]) > 1 and runs[index][-1].text in "$€£":
            runs[index + 1].insert(0, runs[index].pop())
    return runs


def _line(runs: list[list[Text]]) -> _Line:
    cells = []
    for run in runs:
        first, last = run[0].box, run[-1].box
        if len(run) > 1 and run[0].text in "$€£" and first.width < first.height:
            first = run[1].box
        box = Box(first.left, first.top, last.right, first.bottom)
        text = " ".join([word.text for word in run]).rstrip("…")
        cells.append(Cell(text.rstrip(". ") if text.endswith("..") else text, box[0], box[2], box))
    start = runs[0][0].box
    box = Box(start.left, start.top, cells[-1].right, start.bottom)
    cells = joined(cells)
    values_from = None
    for before, cell in pairwise(cells):
        apart = cell.left - before.right > COLUMN_GAP * box.height
        if apart and is_value(cell.text) and not is_year(cell.text):
            unlabelled = is_value(before.text) and len(before.text) > 2 and not is_year(before.text)
            values_from = before.left if unlabelled else cell.left
            break
    return _Line(runs, cells, box, values_from)


def _by_column(lines: list[_Line]) -> list[_Line]:
    """Where a page is set in columns of prose, put each column's lines together."""
    starts = Counter(
        round(run[0].box.left / 3) * 3
        for line in lines
        for before, run in pairwise(line.runs)
        if len(before) > 3 and len(run) > 3
    )
    gutter = min((left - 3 for left, count in starts.items() if count >= 5), default=None)
    if gutter is None:
        return lines

    def crosses(line: _Line) -> bool:
        return any(run[0].box.left < gutter < run[-1].box.right for run in line.runs)

    ordered: list[_Line] = []
    for across, group in groupby(lines, crosses):
        band = list(group)
        lefts = [[run for run in line.runs if run[0].box.left < gutter] for line in band]
        rights = [[run for run in line.runs if run[0].box.left >= gutter] for line in band]
        if across or sum(bool(runs) and len(runs[0]) > 3 for runs in rights) < max(
            len(band) / 4, 3
        ):
            ordered += band
        else:
            ordered += [_line(runs) for runs in lefts if runs]
            ordered += _by_column([_line(runs) for runs in rights if runs])
    return ordered


def _tables(lines: list[_Line]) -> list[int]:
    """Number each line by its table, or 0. A table is its rows of numbers, and what stands above
    them as far up as the last prose or the rows of a table with other headings."""
    numbers: list[int] = []
    below: _Line | None = None
    count, edge, headed = 0, 0.0, False
    for line in reversed(lines):
        if line.values_from is not None:
            if below is None or headed:
                count, edge, headed = count + 1, line.values_from, False
            edge, below = min(edge, line.values_from), line
        elif below and (_is_prose(line, edge) or not -2 < _gap(line, below) < 4):
            below = None
        elif below:
            names = [cell.text for cell in line.cells if cell.right > edge]
            headed |= (
                sum(not is_filler(name) and (is_year(name) or not is_value(name)) for name in names)
                > 1
            )
            below = line
        numbers.append(count if below else 0)
    return numbers[::-1]


def _gap(upper: _Line, lower: _Line) -> float:
    return (lower.box.top - upper.box.bottom) / max(upper.box.height, lower.box.height, 1)


def _is_prose(line: _Line, values_from: float) -> bool:
    longest = max(line.runs, key=len)
    left, right = longest[0].box.left, longest[-1].box.right
    if len(longest) > 3 and left < values_from - 10 * line.box.height and right > values_from:
        return True
    ends_sentence = longest[-1].text.endswith(".") or any("follow" in w.text for w in longest)
    return len(line.runs) == 1 and right < values_from and ends_sentence


def _rows(lines: list[_Line]) -> list[list[Cell]]:
    """The table's rows, with each label that was wrapped over lines made whole."""
    edge = min(line.values_from for line in lines if line.values_from is not None)
    rows: list[list[Cell]] = []
    for line in lines:
        cells = line.cells
        above = rows[-1][0] if rows else None
        if above and cells and len(rows[-1]) == 1 and above.left < edge - 6 * line.box.height:
            unfinished = above.text.endswith(",") or above.text.split()[-1] in _UNFINISHED
            if is_value(cells[0].text) and cells[0].left >= edge:
                cells = [rows.pop()[0], *cells]
            elif not above.text.endswith(":") and (unfinished or _continues(above, cells[0])):
                rows.pop()
                whole = Cell(f"{above.text} {cells[0].text}", above.left, cells[0].right, above.box)
                cells = [whole, *cells[1:]]
        elif above and len(cells) == 1 and cells[0].right < edge and _continues(above, cells[0]):
            above.text += f" {cells[0].text}"
            continue
        if cells:
            rows.append(cells)
    return rows


def _continues(above: Cell, cell: Cell) -> bool:
    open_bracket = above.text.count("(") > above.text.count(")")
    return open_bracket or (cell.text.split()[0].islower() and cell.text[0].isalpha())


def _paragraphs(lines: list[_Line], place: str, page: int | None) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    width = max(line.box.width for line in lines)
    previous = None
    for line in lines:
        words = [word for run in line.runs for word in run]
        if previous is None or _starts_paragraph(previous, line, words[0].text, width):
            paragraphs.append(Paragraph("", place, page))
        paragraph, previous = paragraphs[-1], line
        offset = len(paragraph.text) + bool(paragraph.text)
        paragraph.text += " " * bool(paragraph.text) + " ".join([word.text for word in words])
        for word in words:
            paragraph.words.append((offset, word.box))
            offset += len(word.text) + 1
    return paragraphs


def _starts_paragraph(previous: _Line, line: _Line, first_word: str, width: float) -> bool:
    last_word = previous.runs[-1][-1].text
    if first_word[0].islower() and _gap(previous, line) < 2:
        return False
    if last_word in _UNFINISHED or last_word.endswith(","):
        return not -1 < _gap(previous, line) < 2
    ended_early = previous.box.width < 0.7 * width or sum(map(len, previous.runs)) < 7
    return ended_early or first_word[0] in _BULLETS or _gap(previous, line) > PARAGRAPH_GAP
