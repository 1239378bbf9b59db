"""A PDF's own text, with positions. PDFium is not thread-safe: use it from one thread."""

import ctypes
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from kyc_documents.errors import Unreadable
from kyc_documents.text import Box, Text, TextPage

MAX_PAGE_CHARACTERS = 200_000
_WORD = re.compile(r"[^\s\x00-\x20]+")
_LINE_END_HYPHENS = {2: "-", 0xFFFE: "-"}  # PDFium's codes for a hyphen that splits a word


def open_pdf(content: bytes, max_pages: int) -> pypdfium2.PdfDocument:
    try:
        pdf = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable("file_password_protected" if locked else "file_damaged") from None
    if len(pdf) > max_pages:
        raise Unreadable("file_too_many_pages")
    return pdf


def open_page(pdf: pypdfium2.PdfDocument, number: int) -> pypdfium2.PdfPage:
    try:
        return pdf[number - 1]
    except pypdfium2.PdfiumError:
        raise Unreadable("file_damaged") from None


def read_words(pdf: pypdfium2.PdfDocument, number: int) -> TextPage:
    """The words of one page, placed as a viewer shows it. A scanned page has none.

    Order them by position (`rows_of`): the order in the file can swap a table's columns.
    """
    with closing(open_page(pdf, number)) as page:
        return words_on(page, number)


def words_on(page: pypdfium2.PdfPage, number: int) -> TextPage:
    with closing(page.get_textpage()) as glyphs:
        width, height = page.get_size()
        shown = _as_shown(page)
        words = [Text(text, shown(box)) for text, box in _words(glyphs)]
    on_page = [
        word
        for word in words
        if word.box.right > 0 and word.box.left < width and 0 < word.box.middle < height
    ]
    return TextPage(number, width, height, on_page)


def _words(glyphs: pypdfium2.PdfTextPage) -> Iterator[tuple[str, Box]]:
    """Words, with boxes in the file's own space, where y grows upwards."""
    count = glyphs.count_chars()
    if count > MAX_PAGE_CHARACTERS:
        raise Unreadable("file_too_complex")
    handle, rect = glyphs.raw, raw.FS_RECTF()
    pointer = ctypes.byref(rect)

    def box_of(index: int) -> Box:
        raw.FPDFText_GetLooseCharBox(handle, index, pointer)
        return Box(rect.left, rect.bottom, rect.right, rect.top)

    text = glyphs.get_text_range()
    if len(text) != count:  # it left something out, so its indexes are not the glyphs'
        codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(count))
        text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
    for word in _WORD.finditer(text.translate(_LINE_END_HYPHENS)):
        start, end = word.span()
        left, low, _, high = box_of(start)
        _, last_low, right, last_high = box_of(end - 1)
        # Nearly every word runs level from its first glyph to its last, which saves the others.
        level = abs(low - last_low) + abs(high - last_high) < (high - low) / 10
        if level and 0 < right - left < (end - start) * (high - low) * 0.75:
            yield _composed(word[0]), Box(left, low, right, high)
            continue
        boxes, first = [box_of(index) for index in range(start, end)], 0
        for index in range(1, len(boxes) + 1):
            if index == len(boxes) or _parted(boxes[index - 1], boxes[index]):
                yield _composed(word[0][first:index]), Box.around(boxes[first:index])
                first = index


def _composed(word: str) -> str:
    if word.isascii():
        return word
    # Characters outside the basic plane may arrive as two surrogates.
    text = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return unicodedata.normalize("NFC", text)


def _parted(one: Box, other: Box) -> bool:
    """Apart, or the second is a raised note mark, which must not become a number's last digit."""
    height = one[3] - one[1]
    raised = other[1] - one[1] > height / 5 and other[3] - other[1] < height * 0.8
    return _apart(one, other) or (raised and other[0] > one[0] + one.width / 2)


def _apart(one: Box, other: Box) -> bool:
    gap = max(
        other[0] - one[2], one[0] - other[2], (other[1] - one[3]) * 4, (one[1] - other[3]) * 4
    )
    return gap > max(one[3] - one[1], one[2] - one[0]) / 2


def _as_shown(page: pypdfium2.PdfPage) -> Callable[[Box], Box]:
    """The change from the file's space to the viewer's, by the page's crop box and rotation."""
    x0, y0, x1, y1 = page.get_bbox()
    turns: dict[int, Callable[[Box], Box]] = {
        0: lambda b: Box(b[0] - x0, y1 - b[3], b[2] - x0, y1 - b[1]),
        90: lambda b: Box(b[1] - y0, b[0] - x0, b[3] - y0, b[2] - x0),
        180: lambda b: Box(x1 - b[2], b[1] - y0, x1 - b[0], b[3] - y0),
        270: lambda b: Box(y1 - b[3], x1 - b[2], y1 - b[1], x1 - b[0]),
    }
    return turns[page.get_rotation()]
