"""Reads a PDF: its own text where it has some, and by OCR where a page is a picture."""

from contextlib import closing
from typing import TYPE_CHECKING

import pypdfium2

from kyc_briefing.reading.blocks import Reading
from kyc_briefing.reading.layout import blocks_of
from kyc_documents.errors import Unreadable
from kyc_documents.pdf import open_page, open_pdf, read_words
from kyc_documents.text import Box, Text, TextPage

if TYPE_CHECKING:
    from kyc_documents.images import Pixels
    from kyc_documents.ocr import Scan

MAX_PAGES = 5000
MAX_SCANNED_PAGES = 300
FEW_WORDS = 20  # a stamp or a page number, printed over a scan
SCAN_SIDE = 2200
DETECT_SIDE = 1440  # a statement's print is smaller than an identity document's


def read_pdf(content: bytes) -> Reading:
    reading = Reading([])
    with closing(open_pdf(content, MAX_PAGES)) as pdf:
        for number in range(1, len(pdf) + 1):
            try:
                page = read_words(pdf, number)
                if len(page.words) < FEW_WORDS and _is_picture(pdf, number):
                    if len(reading.scanned_pages) >= MAX_SCANNED_PAGES:
                        raise Unreadable("file_too_many_pages")
                    page = _recognised(pdf, number)
                    reading.scanned_pages.append(number)
            except Unreadable:
                reading.unread_pages.append(number)
                continue
            reading.page_sizes[number] = (page.width, page.height)
            reading.blocks += blocks_of(page.words, f"page {number}", number)
    return reading


def page_picture(content: bytes, number: int, scanned: bool) -> bytes:
    """A page as a JPEG, lying as it did when its figures' boxes were measured."""
    from kyc_documents.images import jpeg

    with closing(open_pdf(content, MAX_PAGES)) as pdf:
        return jpeg(_scan(pdf, number).image if scanned else _pixels(pdf, number), 1600)


def _is_picture(pdf: pypdfium2.PdfDocument, number: int) -> bool:
    with closing(open_page(pdf, number)) as page:
        width, height = page.get_size()
        images = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        # Inside a form an image is measured in the form's units, so its pixels speak for it.
        pixels = sum(across * down for across, down in (each.get_px_size() for each in images))
        return bool(pixels > width * height / 2)


def _pixels(pdf: pypdfium2.PdfDocument, number: int) -> "Pixels":
    with closing(open_page(pdf, number)) as page:
        pixels: Pixels = page.render(scale=SCAN_SIDE / max(page.get_size())).to_numpy()[:, :, :3]
        return pixels.copy()


def _scan(pdf: pypdfium2.PdfDocument, number: int) -> "Scan":
    from kyc_documents.ocr import Scan

    return Scan(_pixels(pdf, number), DETECT_SIDE)


def _recognised(pdf: pypdfium2.PdfDocument, number: int) -> TextPage:
    scan = _scan(pdf, number)
    lines = scan.read()
    if not lines or len(lines) < len(scan.boxes) / 2:
        raise Unreadable("image_blurred")
    words = []
    for line in lines:
        # OCR places whole lines, so each word gets its share of the line's width.
        left, top, _, bottom = line.box
        step = line.box.width / len(line.text)
        for word in line.text.split(" "):
            if word:
                words.append(Text(word, Box(left, top, left + step * len(word), bottom)))
            left += step * (len(word) + 1)
    return TextPage(number, scan.width, scan.height, words)
