"""What one page says, before anything is compared with it. "Bill" stands for any proof."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from kyc_documents.address.blocks import Block, blocks_of, licence_blocks, names_an_organisation
from kyc_documents.address.dates import IssueDate, issue_dates
from kyc_documents.address.layout import Layout
from kyc_documents.address.words import VOCABULARY, entries, spaced
from kyc_documents.text import Text

MAX_LINES = 1000  # of a page, from its top

_TYPE_WORDS = {
    kind: re.compile(rf"\b(?:{'|'.join(entries(words))})\b")
    for kind, words in VOCABULARY["document_types"].items()
}


@dataclass(frozen=True)
class Bill:
    page: int
    width: float
    height: float
    by_ocr: bool
    blocks: list[Block]
    dates: list[IssueDate]
    document_type: str | None
    issuer: str | None

    @property
    def source(self) -> str:
        return "ocr" if self.by_ocr else "pdf_text"

    @property
    def issued_on(self) -> list[date]:
        """Every reading of every date that may be the day of issue."""
        return sorted({day for found in self.dates for day in found.readings})


def read_page(page: int, width: float, height: float, lines: Sequence[Text], by_ocr: bool) -> Bill:
    layout = Layout(sorted(lines, key=lambda line: line.box.top)[:MAX_LINES], height)
    kind = _document_type(layout)
    blocks = (kind == "driving_licence" and licence_blocks(layout)) or blocks_of(layout)
    dates = issue_dates(layout, is_payslip=kind == "payslip")
    return Bill(page, width, height, by_ocr, blocks, dates, kind, _issuer(layout, blocks))


def _document_type(layout: Layout) -> str | None:
    text = spaced(" ".join(line.text for line in layout.lines))
    counts = {kind: len(set(words.findall(text))) for kind, words in _TYPE_WORDS.items()}
    best = max(counts, key=lambda kind: counts[kind])
    return best if counts[best] else None


def _issuer(layout: Layout, blocks: list[Block]) -> str | None:
    """The largest organisation's name in the top quarter of the page, unless it is addressed."""
    names = [
        line
        for line in layout.lines
        if line.box.top < layout.height / 4
        and names_an_organisation(line.text)
        and 1 < len(line.text.split()) < 8
        and not re.search(r"(?i)\d|:|\b(bill|statement|application|your)\b", line.text)
        and not any(block.label and block.name.box == line.box for block in blocks)
    ]
    return max(names, key=lambda line: line.box.height).text if names else None
