"""Reads HTML as a browser would show it. Nothing that it refers to is fetched."""

import codecs
import re
from typing import Any

from lxml import etree

from kyc_briefing.reading.blocks import Block, Cell, Paragraph, Reading, Table, joined, tidy
from kyc_briefing.reading.plain import read_plain
from kyc_documents.errors import Unreadable

_BLOCKS = {
    *("p", "div", "li", "ul", "ol", "hr", "br", "section", "article", "center", "blockquote"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "dt", "dd", "tr", "td", "th", "table", "caption"),
}
_UNSEEN = {"head", "script", "style", "template", "ix:header"}
_HIDDEN = re.compile(r"display\s*:\s*none", re.I)
_PAGE_BREAK = re.compile(r"break-(before|after)\s*:\s*(always|page)", re.I)
_RAISED = re.compile(r"vertical-align\s*:\s*super|[; ]top\s*:\s*-[2-9]", re.I)
_CHARSET = re.compile(rb"<meta\s[^<>]*charset\s*=\s*[\"']?([\w-]+)", re.I)
_STANDS_FOR = dict.fromkeys(("iso-8859-1", "latin1", "us-ascii"), "cp1252")  # in the HTML standard
MAX_SPAN = 200


def charset_of(content: bytes) -> str:
    """What a page declares, by a byte-order mark or else a `meta` element. By default, UTF-8."""
    declared = None if content.startswith(codecs.BOM_UTF8) else _CHARSET.search(content, 0, 8192)
    name = declared[1].decode().lower() if declared else "utf-8-sig"
    return _STANDS_FOR.get(name, name)


def read_html(text: str) -> Reading:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(text.encode(), parser)
    if root is None:
        return Reading([])
    walk = _Walk(paged=bool(_PAGE_BREAK.search(text)))
    try:
        walk.visit(root)
    except RecursionError:
        raise Unreadable("file_too_complex") from None
    walk.end_paragraph()
    return Reading(walk.blocks)


def _is_unseen(element: Any) -> bool:
    """Hidden text is left out, and so are raised note marks, which would join a number."""
    style = element.get("style", "")
    if not isinstance(element.tag, str) or element.tag in _UNSEEN or _HIDDEN.search(style):
        return True
    raised = element.tag == "sup" or _RAISED.search(style)
    return bool(raised) and len("".join(element.itertext())) < 10


class _Walk:
    def __init__(self, paged: bool) -> None:
        self.blocks: list[Block] = []
        self._pending: list[str] = []
        self._paged, self._page, self._tables, self._paragraphs = paged, 1, 0, 0

    def visit(self, element: Any) -> None:
        if _is_unseen(element):
            return
        if element.tag in _BLOCKS:
            self.end_paragraph()
        page_break = _PAGE_BREAK.search(element.get("style", ""))
        self._page += bool(page_break and page_break[1].lower() == "before")
        if element.tag == "table" and element.find(".//table") is None:
            self._table(element)
        elif element.tag == "pre":
            self.end_paragraph()
            self.blocks += read_plain("".join(element.itertext())).blocks
        else:
            self._pending.append(element.text or "")
            for child in element:
                self.visit(child)
                self._pending.append(child.tail or "")
        if element.tag in _BLOCKS:
            self.end_paragraph()
        self._page += bool(page_break and page_break[1].lower() == "after")

    def end_paragraph(self) -> None:
        if text := tidy("".join(self._pending)):
            self._paragraphs += 1
            self.blocks.append(Paragraph(text, self._place(f"paragraph {self._paragraphs}")))
        self._pending = []

    def _place(self, without_pages: str) -> str:
        return f"page {self._page}" if self._paged else without_pages

    def _table(self, table: Any) -> None:
        for caption in table.iter("caption"):
            self.visit(caption)
        rows, spans = [], False
        taken: dict[int, int] = {}  # for each column, the last row that a tall cell fills
        for number, row in enumerate(row for row in table.iter("tr") if not _is_unseen(row)):
            cells, column = [], 0
            for cell in row.iter("td", "th"):
                if _is_unseen(cell):
                    continue
                while taken.get(column, -1) >= number:
                    column += 1
                wide, tall = _span(cell.get("colspan")), _span(cell.get("rowspan"))
                if tall > 1:
                    taken |= dict.fromkeys(range(column, column + wide), number + tall - 1)
                if (len(cell) or cell.text) and (text := tidy(_text(cell))):
                    cells.append(Cell(text, column, column + wide))
                    spans |= wide > 1
                column += wide
            if cells := joined(cells):
                rows.append(cells)
        if rows:
            self._tables += 1
            self.blocks.append(Table(rows, self._place(f"table {self._tables}"), spans=spans))


def _span(value: str | None) -> int:
    return min(int(value), MAX_SPAN) or 1 if value and value.isdecimal() and len(value) < 9 else 1


def _text(element: Any) -> str:
    parts = [element.text or ""]
    for child in element:
        if not _is_unseen(child):
            parts.append(f" {_text(child)} " if child.tag in _BLOCKS else _text(child))
        parts.append(child.tail or "")
    return "".join(parts)
