"""Reads a multipart request in memory, so that no document touches a disk unencrypted."""

from dataclasses import dataclass
from typing import Any

import filetype
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from kyc_shared.application import Application
from kyc_shared.errors import Invalid, TooLarge, UnsupportedType
from kyc_shared.events.applications import PARTS, Part
from kyc_shared.http import MAX_JSON_BYTES, as_request_fault

MAX_FILE_BYTES = 25 * 2**20
MAX_REQUEST_BYTES = len(PARTS) * MAX_FILE_BYTES + 2 * MAX_JSON_BYTES
MAX_PARTS = 30
ACCEPTED_TYPES = {"image/jpeg", "image/png", "image/webp", "image/heic", "application/pdf"}


@dataclass(frozen=True)
class Upload:
    application: Application | None
    documents: dict[Part, bytes]


class _Parts:
    """Collects what the parser finds. Starlette's collector would pass a body that is cut short."""

    def __init__(self) -> None:
        self.found: dict[str, bytes] = {}
        self.whole = False
        self._header = self._disposition = b""
        self._pieces: list[memoryview] = []

    def callbacks(self) -> Any:
        return {
            "on_header_field": self._header_name,
            "on_header_value": self._header_value,
            "on_header_end": self._header_end,
            "on_part_data": self._data,
            "on_part_end": self._part_end,
            "on_end": self._end,
        }

    def _header_name(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end].lower()

    def _header_value(self, data: bytes, start: int, end: int) -> None:
        if self._header == b"content-disposition":
            self._disposition += data[start:end]

    def _header_end(self) -> None:
        self._header = b""

    def _data(self, data: bytes, start: int, end: int) -> None:
        self._pieces.append(memoryview(data)[start:end])

    def _part_end(self) -> None:
        name = parse_options_header(self._disposition)[1].get(b"name", b"").decode(errors="replace")
        if not name or len(self.found) == MAX_PARTS:
            raise Invalid(f"A request has at most {MAX_PARTS} parts, and each needs a name.")
        if name in self.found:
            raise Invalid(f"{name}: sent twice.")
        self.found[name] = b"".join(self._pieces)
        self._disposition, self._pieces = b"", []

    def _end(self) -> None:
        self.whole = True


async def read_parts(request: Request) -> dict[str, bytes]:
    """Every part by name, whether it was sent as a file or as a field."""
    media_type, options = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise UnsupportedType("Send the request as multipart/form-data, with its boundary.")
    parts = _Parts()
    try:
        parser = MultipartParser(options[b"boundary"], parts.callbacks())
        async for chunk in request.stream():
            parser.write(chunk)
    except FormParserError:
        raise Invalid("The multipart body is malformed.") from None
    if not parts.whole:
        raise Invalid("The multipart body ends before its closing boundary.")
    return parts.found


async def read_upload(request: Request) -> Upload:
    parts = await read_parts(request)
    if unknown := parts.keys() - {"application", *PARTS}:
        raise Invalid(
            f"{min(unknown)}: unknown part. The parts are application, {', '.join(PARTS)}."
        )
    application = parse_application(parts["application"]) if "application" in parts else None
    return Upload(application, {p: checked_document(p, parts[p]) for p in PARTS if p in parts})


def parse_application(body: bytes) -> Application:
    if len(body) > MAX_JSON_BYTES:
        raise TooLarge(f"application: may be at most {MAX_JSON_BYTES // 2**20} MB.")
    with as_request_fault():
        return Application.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))


def checked_document(part: Part, content: bytes) -> bytes:
    """A file's type is judged by its content, never by its name or declared type."""
    if not content:
        raise Invalid(f"{part}: the file is empty.")
    if len(content) > MAX_FILE_BYTES:
        raise TooLarge(f"{part}: a file may be at most {MAX_FILE_BYTES // 2**20} MB.")
    if filetype.guess_mime(content) not in ACCEPTED_TYPES:
        raise UnsupportedType(f"{part}: send a JPEG, PNG, WebP, HEIC or PDF file.")
    return content
