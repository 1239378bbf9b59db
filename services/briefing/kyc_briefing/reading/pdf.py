"""Reads a PDF: its own text where it has some, and by OCR where a page is a picture."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import pypdfium2

from kyc_briefing.reading.blocks import Reading
from kyc_briefing.reading.layout import blocks_of
from kyc_documents.errors import Unreadable
from kyc_documents.pdf import open_page, open_pdf, words_on
from kyc_documents.text import Box, Text, TextPage

if TYPE_CHECKING:
    from kyc_documents.images import Pixels
    from kyc_documents.ocr import Scan

MAX_PAGES = 5000
MAX_SCANNED_PAGES = 300
FEW_WORDS = 20  # a stamp or a page number, printed over a scan
LARGE_PICTURE = 0.1  # of its page
MARGIN = 0.05  # of a page's height
SCAN_SIDE = 2200
DETECT_SIDE = 1440  # a statement's print is smaller than an identity document's


def read_pdf(content: bytes) -> Reading:
    reading = Reading([])
    # An image's dictionary is never compressed, so a file of text alone is told at a glance.
    has_images = re.search(rb"/Subtype\s*/Image", content) is not None
    with closing(open_pdf(content, MAX_PAGES)) as pdf:
        for number in range(1, len(pdf) + 1):
            try:
                with closing(open_page(pdf, number)) as opened:
                    page = words_on(opened, number)
                    is_scan = len(page.words) < FEW_WORDS and _is_picture(opened)
                    if has_images and not is_scan and _has_unread_picture(opened, page):
                        reading.unread_pictures.append(f"page {number}")
                if is_scan:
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


def _is_picture(page: pypdfium2.PdfPage) -> bool:
    width, height = page.get_size()
    images = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    # Inside a form an image is measured in the form's units, so its pixels speak for it.
    pixels = sum(across * down for across, down in (each.get_px_size() for each in images))
    return bool(pixels > width * height / 2)


def _has_unread_picture(opened: pypdfium2.PdfPage, page: TextPage) -> bool:
    """One with words over it is a background, or a scan that carries its own text."""

    def words_over(box: Box) -> int:
        places = ((word.box.left, word.box.middle) for word in page.words)
        return sum(box.left <= x <= box.right and box.top <= y <= box.bottom for x, y in places)

    if not _has_room(page):
        return False
    bare = (box for box in _picture_boxes(opened) if words_over(box) < FEW_WORDS)
    area = sum(box.width * (box.bottom - box.top) for box in bare)
    return area >= LARGE_PICTURE * page.width * page.height


def _has_room(page: TextPage) -> bool:
    """Whether the text leaves a gap for a large picture. It saves searching most pages."""
    for on_left in (True, False):
        half = (w.box.middle for w in page.words if (w.box.left < page.width / 2) == on_left)
        heights = sorted([page.height * MARGIN, *half, page.height * (1 - MARGIN)])
        if any(low - high >= LARGE_PICTURE * page.height for high, low in pairwise(heights)):
            return True
    return False


def _picture_boxes(page: pypdfium2.PdfPage) -> Iterator[Box]:
    """Where a viewer shows each image."""
    raw = pypdfium2.raw

    def images(objects: Iterator[Any], outer: pypdfium2.PdfMatrix) -> Iterator[tuple[float, ...]]:
        for each in objects:
            kind = raw.FPDFPageObj_GetType(each)
            if kind not in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
                continue
            raw.FPDFPageObj_GetMatrix(each, own := raw.FS_MATRIX())
            matrix = pypdfium2.PdfMatrix.from_raw(own).multiply(outer)
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                yield matrix.on_rect(0, 0, 1, 1)
            else:
                inner = range(raw.FPDFFormObj_CountObjects(each))
                yield from images(map(partial(raw.FPDFFormObj_GetObject, each), inner), matrix)

    view = pypdfium2.PdfPosConv(page, (0, 0, *map(round, page.get_size()), 0))
    # Raw calls, since wrapping each piece of text would take longer than reading it.
    count = raw.FPDFPage_CountObjects(page.raw)
    objects = map(partial(raw.FPDFPage_GetObject, page.raw), range(count))
    for left, bottom, right, top in images(objects, pypdfium2.PdfMatrix()):
        across, down = zip(view.to_bitmap(left, top), view.to_bitmap(right, bottom), strict=True)
        yield Box(min(across), min(down), max(across), max(down))


def _pixels(pdf: pypdfium2.PdfDocument, number: int) -> Pixels:
    with closing(open_page(pdf, number)) as page:
        pixels: Pixels = page.render(scale=SCAN_SIDE / max(page.get_size())).to_numpy()[:, :, :3]
        return pixels.copy()


def _scan(pdf: pypdfium2.PdfDocument, number: int) -> Scan:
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
