"""Searches a proof of address for an Aadhaar, which people send as one or bind in with a bill."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from kyc_documents.errors import Unreadable
from kyc_documents.identity import aadhaar
from kyc_documents.identity.barcodes import find_barcodes
from kyc_documents.identity.masking import painted
from kyc_documents.images import Pixels
from kyc_documents.ocr import Scan
from kyc_documents.pages import Document
from kyc_documents.text import Box, Text, TextPage, rows_of

MAX_CODE_SEARCHES = 3  # pages of a PDF that are drawn in order to look for a QR code

_MENTION = re.compile(r"(?i)aadhaa?r|uidai|unique ?identification|government ?of ?india")
_GROUPED = re.compile(r"(?<!\d)\d{4} \d{4} \d{4}(?!\d)")


@dataclass
class Search:
    found: bool = False
    is_complete: bool = True  # no page, or part of one, was left unread
    masked: Pixels | None = None  # the page to show, if it needs a mask


def search(document: Document, scans: Mapping[int, Scan], shown: int, read_on: bool) -> Search:
    """Search every page's own text, and the scans. `read_on` finishes those read only in part."""
    result, drawn = Search(), 0
    for number in sorted(document.page_numbers, key=lambda each: each != shown):
        if scan := scans.get(number):
            lines = scan.read() if read_on or _may_show(scan.lines_read) else scan.lines_read
            result.is_complete &= scan.is_read
            if _may_show(lines) and (_has_number(lines, by_ocr=True) or _has_code(scan.image)):
                image = painted(scan.image, lines, misread_too=True) if number == shown else None
                return Search(True, masked=image)
            continue
        page = _own_text(document, number)
        result.is_complete &= page is not None and page.is_typeset
        if page is None or not _may_show(lines := page.lines):
            continue
        found = _has_number(lines, by_ocr=False)
        if not found:
            drawn += 1
            result.is_complete &= drawn <= MAX_CODE_SEARCHES
            found = drawn <= MAX_CODE_SEARCHES and _has_code(document.image(number))
        if found:
            return Search(True, masked=_painted(document, page) if number == shown else None)
    return result


def _own_text(document: Document, number: int) -> TextPage | None:
    try:
        return document.words(number)
    except Unreadable:  # a page that the check itself did not need
        return None


def _rows(lines: Sequence[Text]) -> list[str]:
    """A number's groups may be read as separate lines."""
    return [" ".join(line.text for line in row) for row in rows_of(lines)]


def _may_show(lines: Sequence[Text]) -> bool:
    """One in ten account numbers of twelve digits has an Aadhaar's check digit by chance."""
    return any(_MENTION.search(row) or _GROUPED.search(row) for row in _rows(lines))


def _has_number(lines: Sequence[Text], by_ocr: bool) -> bool:
    rows = _rows(lines)
    if any(aadhaar.numbers_in(text) for text in chain(rows, (line.text for line in lines))):
        return True
    # OCR may have misread a digit, which spoils the check digit.
    return by_ocr and any(map(_MENTION.search, rows)) and any(map(_GROUPED.search, rows))


def _has_code(page: Pixels) -> bool:
    codes = chain(find_barcodes(page), find_barcodes(page, try_harder=True))
    return any(aadhaar.read_code(code.content, []) for code in codes)


def _painted(document: Document, page: TextPage) -> Pixels:
    image = document.image(page.number)
    scale = image.shape[0] / page.height
    lines = [replace(line, box=Box(*(edge * scale for edge in line.box))) for line in page.lines]
    return painted(image, lines, misread_too=True)
