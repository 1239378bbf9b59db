"""Builds a report's ledger from its file."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator

from kyc_briefing.ledger.amounts import Measure, measure_in, uses_decimal_comma
from kyc_briefing.ledger.columns import Part, parts_of
from kyc_briefing.ledger.dates import When, mentions
from kyc_briefing.ledger.entity import entity_of
from kyc_briefing.ledger.figure import Figure, Passage, Report, Section
from kyc_briefing.ledger.labels import without_periods
from kyc_briefing.ledger.periods import Calendar
from kyc_briefing.ledger.prose import read_prose, sentences
from kyc_briefing.ledger.tables import Surroundings, column_when, read_table
from kyc_briefing.reading.blocks import Block, Paragraph, Reading, Table
from kyc_briefing.reading.formats import read
from kyc_documents.errors import Unreadable
from kyc_documents.text import Box

LEDGER_VERSION = 1  # raise it whenever the same file would give other figures or sections
SECTION_CHARACTERS = 6000
FIGURE_CHARACTERS = 70  # about what a figure adds when it is listed for a model
CAPTION_BLOCKS = 4
_TELLS_OF_PERIOD = re.compile(r"ended|ending|as of|as at|fiscal|quarter", re.I)
_GENERAL_RULE = re.compile(r"^\(.*\)$|\b(?:all|tabular|tables)\b.{0,60}\bin (?:thousands|millions)", re.I)
_FURNITURE = re.compile(r"table of contents|\W*|\(.*\)|[\d\W]+|.*form 10-[KQ].*|exhibit [\d.]+", re.I)


def read_report(content: bytes, name: str) -> Report:
    """Raises `Unreadable`."""
    reading = read(content, name)
    if not reading.blocks:
        raise Unreadable("report_illegible" if reading.unread_pages else "report_empty")
    parts = {i: parts_of(b) for i, b in enumerate(reading.blocks) if isinstance(b, Table)}
    for index in [i for i, found in parts.items() if not found]:
        table = reading.blocks[index]  # one that only lays out text
        assert isinstance(table, Table)
        text = " ".join(cell.text for row in table.rows for cell in row)
        reading.blocks[index] = Paragraph(text, table.place, table.page)
        del parts[index]
    passages = [_passage(block) for block in reading.blocks]
    text = "\n".join(p.text or "\n".join("  ".join(row) for row in p.rows) for p in passages)
    calendar = Calendar(_named_periods(passages, parts), text)
    titles = _titles(reading.blocks, parts)
    figures = list(_figures(reading, parts, titles, calendar, uses_decimal_comma(text)))
    sections = _sections(passages, titles, figures)
    pages = len(reading.page_sizes) + len(reading.unread_pages)
    return Report(
        entity_of(text), figures, sections, passages, pages, reading.scanned_pages, reading.unread_pages
    )


def _passage(block: Block) -> Passage:
    if isinstance(block, Paragraph):
        return Passage(block.place, block.text)
    return Passage(block.place, rows=[[cell.text for cell in row] for row in block.rows])


def _named_periods(passages: list[Passage], parts: dict[int, list[Part]]) -> Iterator[When]:
    for index, passage in enumerate(passages):
        texts = [passage.text] if _TELLS_OF_PERIOD.search(passage.text) else []
        for part in parts.get(index, ()):
            yield from {column_when(column) for column in part.columns}
            texts += [*part.notes, *(line.label for line in part.lines if "alance" in line.label)]
        for text in texts:
            yield from (when for mention in mentions(text) for when in mention.whens)


def _titles(blocks: list[Block], parts: dict[int, list[Part]]) -> list[str]:
    """For each block, the last headings above it."""
    titles, recent, fresh = [], list[str](), False
    for index, block in enumerate(blocks):
        texts = [block.text] if isinstance(block, Paragraph) else parts[index][0].notes[:4]
        headings = [
            name
            for text in texts
            if len(text) < 100 and text[0].isupper() and not text.endswith((".", "follows:"))
            if not _FURNITURE.fullmatch(text) and (name := without_periods(text))
        ]
        if headings:
            recent = [*(recent if fresh else []), *headings][-3:]
        fresh = isinstance(block, Paragraph) and len(block.text) < 100
        titles.append(" / ".join(recent))
    return titles


def _figures(
    reading: Reading,
    parts: dict[int, list[Part]],
    titles: list[str],
    calendar: Calendar,
    decimal_comma: bool,
) -> Iterator[Figure]:
    usual = Measure()
    above: list[str] = []  # the paragraphs since the last table
    previous = Measure()
    for index, block in enumerate(reading.blocks):
        if isinstance(block, Paragraph):
            found = list(read_prose(block.text, calendar, decimal_comma))
            above.append(block.text)
            if len(block.text) < 400 and _GENERAL_RULE.search(block.text):
                stated = measure_in(block.text)
                usual = stated if stated.scale else usual
        else:
            measure, whens = _caption(above)
            if not any(len(text) > 100 for text in above):
                measure = measure.over(previous)  # the same table, carried on
            around = Surroundings(measure, usual, whens, calendar, decimal_comma)
            found = list(read_table(block, parts[index], around))
            for note in parts[index][0].notes:
                measure = measure_in(note).over(measure)
            above, previous = [], measure
        for figure in found:
            figure.block, figure.title = index, titles[index]
            figure.location = figure.location or block.place
            _put_on_page(figure, block, reading)
            yield figure


def _caption(above: list[str]) -> tuple[Measure, list[When]]:
    """The scale and periods named just above a table: in titles, or in the sentence before it."""
    measure, whens = Measure(), list[When]()
    for text in reversed(above[-CAPTION_BLOCKS:]):
        parts = [sentence for _, sentence in sentences(text)]
        stated = next((m for m in map(measure_in, parts[::-1]) if m.scale or m.share_scale), None)
        measure = measure.over(stated or (measure_in(text) if len(text) < 60 else Measure()))
        leading = next((s for s in parts[::-1] if re.search(r"follow|table|below", s)), parts[-1])
        introduces = len(text) < 100 or not leading.endswith(".") or re.search(r"follow|table", leading)
        if introduces and not any(when.year for when in whens) and not _FURNITURE.fullmatch(text):
            whens += [when for mention in mentions(leading) for when in mention.whens]
        if len(text) > 150 and not text.endswith(")"):
            break
    return measure, whens


def _put_on_page(figure: Figure, block: Block, reading: Reading) -> None:
    box = Box(*figure.box) if figure.box else None
    if isinstance(block, Paragraph) and block.words:
        first = bisect_right(block.words, figure.at[0], key=lambda word: word[0]) - 1
        last = bisect_left(block.words, figure.at[1], key=lambda word: word[0])
        boxes = [box for _, box in block.words[first:last]]
        box = Box.around(each for each in boxes if each.top < boxes[0].middle)
    if block.page:
        figure.page = block.page
        figure.box = tuple(box.as_fractions(*reading.page_sizes[block.page])) if box else None


def _sections(passages: list[Passage], titles: list[str], figures: list[Figure]) -> list[Section]:
    """Whole blocks, ending at a heading where one falls near the size limit."""
    counts = Counter(figure.block for figure in figures)
    starts, size = [0], 0
    for index, passage in enumerate(passages):
        length = len(passage.text) + FIGURE_CHARACTERS * counts[index]
        at_heading = titles[index] != titles[index - 1] and size > SECTION_CHARACTERS * 0.7
        if size > SECTION_CHARACTERS / 10 and (size + length > SECTION_CHARACTERS or at_heading):
            starts.append(index)
            size = 0
        size += length
    for figure in figures:
        figure.section = bisect_right(starts, figure.block) - 1
    return [
        Section(titles[first], _between(passages[first], passages[stop - 1]), first, stop - 1)
        for first, stop in zip(starts, [*starts[1:], len(passages)], strict=True)
    ]


def _between(first: Passage, last: Passage) -> str:
    return first.location if first.location == last.location else f"{first.location} to {last.location}"
