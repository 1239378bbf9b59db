"""A PDF's own text, with positions. PDFium is not thread-safe: use it from one thread."""

import ctypes
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from kyc_documents.errors import Unreadable
from kyc_documents.text import Box, Text, TextPage

MAX_PAGE_CHARACTERS = 200_000
_LINE_END_HYPHEN = 2  # PDFium's code for a hyphen that splits a word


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
    with closing(open_page(pdf, number)) as page, closing(page.get_textpage()) as glyphs:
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
    word: list[str] = []
    boxes: list[Box] = []
    for index in range(count + 1):
        code = raw.FPDFText_GetUnicode(handle, index) if index < count else 0
        character = "-" if code == _LINE_END_HYPHEN else chr(min(code, sys.maxunicode))
        box = None
        if not character.isspace() and character > " ":
            raw.FPDFText_GetLooseCharBox(handle, index, pointer)
            box = Box(rect.left, rect.bottom, rect.right, rect.top)
        if word and (box is None or _apart(boxes[-1], box)):
            # Characters outside the basic plane arrive as two surrogates.
            text = "".join(word).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            yield unicodedata.normalize("NFC", text), Box.around(boxes)
            word, boxes = [], []
        if box:
            word.append(character)
            boxes.append(box)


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
