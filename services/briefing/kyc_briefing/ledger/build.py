"""Builds a report's ledger from its file."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from kyc_briefing.ledger.amounts import Measure, measure_in, uses_decimal_comma
from kyc_briefing.ledger.columns import Part, parts_of
from kyc_briefing.ledger.dates import When, mentions
from kyc_briefing.ledger.entity import entity_of
from kyc_briefing.ledger.figure import Figure, Passage, Report, Section
from kyc_briefing.ledger.labels import without_periods
from kyc_briefing.ledger.periods import Calendar
from kyc_briefing.ledger.prose import read_prose, sentences
from kyc_briefing.ledger.tables import Surroundings, column_when, read_table
from kyc_briefing.reading.blocks import Block, Cell, Paragraph, Reading, Table
from kyc_briefing.reading.formats import read
from kyc_documents.errors import Unreadable
from kyc_documents.text import Box

SECTION_CHARACTERS = 6000
FIGURE_CHARACTERS = 70  # about what a figure adds when it is listed for a model
CAPTION_BLOCKS = 4
_TELLS_OF_PERIOD = re.compile(r"ended|ending|as of|as at|fiscal|quarter", re.I)
_GENERAL_RULE = re.compile(
    r"\([^()]*\bin (?:thousands|millions)[^()]*\)$|^\(.*\)$"
    r"|\b(?:all|tabular|tables)\b.{0,60}\bin (?:thousands|millions)",
    re.I,
)
_FURNITURE = re.compile(
    r"table of contents|\W*|\(.*\)|[\d\W]+|.*form 10-[KQ].*|exhibit [\d.]+", re.I
)


def read_report(content: bytes, name: str) -> Report:
    """Raises `Unreadable`."""
    reading = read(content, name)
    if not reading.blocks:
        pictures = reading.unread_pages or reading.unread_pictures
        raise Unreadable("report_illegible" if pictures else "report_empty")
    blocks, parts = list[Block](), dict[int, list[Part]]()
    for block in (each for whole in reading.blocks for each in _without_sentences(whole)):
        if isinstance(block, Table) and (found := parts_of(block)):
            parts[len(blocks)] = found
        elif isinstance(block, Table):  # it only lays out text
            text = " ".join(cell.text for row in block.rows for cell in row)
            block = Paragraph(text, block.place, block.page)
        blocks += _shortened(block)
    reading.blocks = blocks
    passages = [_passage(block) for block in reading.blocks]
    text = "\n".join(p.text or "\n".join("  ".join(row) for row in p.rows) for p in passages)
    calendar = Calendar(_named_periods(passages, parts), text)
    titles = _titles(reading.blocks, parts)
    figures = list(_figures(reading, parts, titles, calendar, uses_decimal_comma(text)))
    sections = _sections(passages, titles, figures)
    count = len(reading.page_sizes) + len(reading.unread_pages)
    pages = [reading.page_sizes.get(number, (0, 0)) for number in range(1, count + 1)]
    return Report(
        entity_of(text),
        figures,
        sections,
        passages,
        calendar.annual,
        pages,
        reading.scanned_pages,
        reading.unread_pages,
        reading.unread_pictures,
    )


def _without_sentences(block: Block) -> list[Block]:
    """A row that is one sentence, as in a spreadsheet's notes, is read as a paragraph."""
    if isinstance(block, Paragraph) or block.page:
        return [block]
    above, rows, below = list[Block](), list[list[Cell]](), list[Block]()
    begun = False
    for row in block.rows:
        text = row[-1].text
        if len(row) == 1 and text.endswith(".") and text.count(" ") > 5:
            (below if begun else above).append(Paragraph(text, row[0].place or block.place))
        else:
            rows.append(row)
            begun |= len(row) > 1
    return [*above, *([replace(block, rows=rows)] if rows else []), *below]


def _passage(block: Block) -> Passage:
    if isinstance(block, Paragraph):
        return Passage(block.place, block.text)
    edges = [] if block.page else [[(c.left, c.right) for c in row] for row in block.rows]
    return Passage(block.place, "", [[cell.text for cell in row] for row in block.rows], edges)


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
        if index and block.page != blocks[index - 1].page and index - 1 in parts:
            recent = []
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
    previous, whens = Measure(), list[When]()
    for index, block in enumerate(reading.blocks):
        if isinstance(block, Paragraph):
            found = list(read_prose(block.text, calendar, decimal_comma))
            above.append(block.text)
            if len(block.text) < 400 and _GENERAL_RULE.search(block.text):
                stated = measure_in(block.text)
                usual = stated if stated.scale else usual
        else:
            measure, whens = _caption(above) if above else (Measure(), whens)
            if not above or (
                block.page != reading.blocks[index - len(above) - 1].page
                and sum(map(len, above)) < 60
            ):
                measure = measure.over(previous)  # the same table, carried on
            nearby = previous if sum(map(len, above)) < 300 else Measure()
            around = Surroundings(measure, nearby.over(usual), whens, calendar, decimal_comma)
            found = list(read_table(block, parts[index], around))
            for note in parts[index][0].notes:
                measure = measure_in(note).over(measure)
            above, previous = [], measure.over(nearby)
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
        introduces = (
            len(text) < 100 or not leading.endswith(".") or re.search(r"follow|table", leading)
        )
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
    """End each at a heading where one falls near the size limit. Only a table is ever cut."""
    counts = Counter(figure.block for figure in figures)
    most = SECTION_CHARACTERS // FIGURE_CHARACTERS
    starts, size, seen = [(0, 0)], 0, 0  # each start is a block and a figure
    for index, passage in enumerate(passages):
        length = len(passage.text) + FIGURE_CHARACTERS * counts[index]
        at_heading = titles[index] != titles[index - 1] and size > SECTION_CHARACTERS * 0.7
        if size > SECTION_CHARACTERS / 10 and (size + length > SECTION_CHARACTERS or at_heading):
            starts.append((index, seen))
            size = 0
        if passage.rows:
            starts += [(index, seen + cut) for cut in range(most, counts[index] - most // 4, most)]
        size, seen = size + length, seen + counts[index]
    sections = []
    for (block, figure), (stop, stop_figure) in pairwise([*starts, (len(passages), seen)]):
        location = _between(passages[block], passages[max(block, stop - 1)])
        sections.append(Section(titles[block], location, (block, stop), (figure, stop_figure)))
    return sections


def _shortened(block: Block) -> Iterator[Block]:
    """A text with no line breaks is one paragraph, which could outgrow any section."""
    if isinstance(block, Table) or block.words or len(block.text) < SECTION_CHARACTERS:
        yield block
        return
    for _, group in groupby(sentences(block.text), lambda each: 2 * each[0] // SECTION_CHARACTERS):
        yield Paragraph(" ".join(text for _, text in group), block.place, block.page)


def _between(first: Passage, last: Passage) -> str:
    return (
        first.location
        if first.location == last.location
        else f"{first.location} to {last.location}"
    )
