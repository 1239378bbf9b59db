"""Chooses a file's reader by its content."""

import re

from kyc_briefing.reading.blocks import Reading
from kyc_documents.errors import Unreadable

MAX_BYTES = 100 * 2**20
_MARKUP = re.compile(rb"<(!doctype html|html|body|table|div|p|h1)[\s>]", re.I)
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19]")
_TEXT_SUFFIXES = ("txt", "md", "csv", "tsv", "htm", "html")


def read(content: bytes, name: str) -> Reading:
    """Raises `Unreadable`. Each reader is imported only when it is needed."""
    suffix = name.lower().rpartition(".")[2]
    if not content:
        raise Unreadable("report_empty")
    if len(content) > MAX_BYTES:
        raise Unreadable("file_too_large")
    if b"%PDF-" in content[:1024]:
        from kyc_briefing.reading.pdf import read_pdf

        return read_pdf(content)
    if content.startswith(b"PK\x03\x04"):
        from kyc_briefing.reading.office import read_office

        return read_office(content)
    if _NOT_TEXT.search(content, 0, 8192):
        if suffix in _TEXT_SUFFIXES:
            raise Unreadable("report_not_utf8")
        raise Unreadable("file_damaged" if suffix == "pdf" else "file_type_unsupported")
    if suffix in ("pdf", "docx", "xlsx"):  # often an error page that was saved in its place
        raise Unreadable("file_damaged")
    if _MARKUP.search(content, 0, 8192):
        from kyc_briefing.reading.html import charset_of, read_html

        return read_html(_decoded(content, charset_of(content)))
    from kyc_briefing.reading.plain import read_csv, read_plain

    text = _decoded(content, "utf-8-sig")
    return read_csv(text) if suffix in ("csv", "tsv") else read_plain(text)


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeError, LookupError:
        raise Unreadable("report_not_utf8") from None
