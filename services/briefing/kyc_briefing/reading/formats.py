"""Chooses a file's reader by its content."""

import re

from kyc_briefing.reading.blocks import Reading
from kyc_documents.errors import Unreadable

MAX_BYTES = 100 * 2**20
_MARKUP = re.compile(r"<(!doctype html|html|body|table|div|p|h1)[\s>]", re.I)
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19]")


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
    text = _decoded(content)
    if _NOT_TEXT.search(text, 0, 8192):
        raise Unreadable("file_damaged" if suffix == "pdf" else "file_type_unsupported")
    if suffix in ("pdf", "docx", "xlsx"):  # often an error page that was saved in its place
        raise Unreadable("file_damaged")
    if _MARKUP.search(text, 0, 8192):
        from kyc_briefing.reading.html import read_html

        return read_html(text)
    from kyc_briefing.reading.plain import read_csv, read_plain

    return read_csv(text) if suffix in ("csv", "tsv") else read_plain(text)


def _decoded(content: bytes) -> str:
    try:
        return content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")
