"""Reads a multipart request in memory, so that no document touches a disk unencrypted."""

from dataclasses import dataclass

import filetype
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from kyc_shared.application import Application
from kyc_shared.errors import Invalid, TooLarge, UnsupportedType
from kyc_shared.events.applications import PARTS, Part
from kyc_shared.http import MAX_JSON_BYTES, as_request_fault

MAX_FILE_BYTES = 25 * 2**20
MAX_REQUEST_BYTES = len(PARTS) * MAX_FILE_BYTES + 2 * MAX_JSON_BYTES
ACCEPTED_TYPES = {"image/jpeg", "image/png", "image/webp", "image/heic", "application/pdf"}


class _InMemoryParser(MultiPartParser):
    spool_max_size = MAX_REQUEST_BYTES


@dataclass(frozen=True)
class Upload:
    application: Application | None
    documents: dict[Part, bytes]


async def read_parts(request: Request, max_fields: int = 10) -> dict[str, bytes]:
    """Every part by name, whether it was sent as a file or as a field."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise UnsupportedType("Send the request as multipart/form-data.")
    parser = _InMemoryParser(request.headers, request.stream(), max_files=10, max_fields=max_fields)
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise Invalid(f"The multipart body is malformed: {error}") from None
    parts: dict[str, bytes] = {}
    for name, value in form.multi_items():
        if name in parts:
            raise Invalid(f"{name}: sent twice.")
        parts[name] = await value.read() if isinstance(value, UploadFile) else value.encode()
    await form.close()
    return parts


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
