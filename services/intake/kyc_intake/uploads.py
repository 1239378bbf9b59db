"""Reads a multipart request in memory, so that no document touches a disk unencrypted."""

from dataclasses import dataclass

import filetype
from starlette.requests import Request

from kyc_documents.limits import MAX_FILE_BYTES
from kyc_intake import multipart
from kyc_shared.application import Application
from kyc_shared.errors import Invalid, TooLarge, UnsupportedType
from kyc_shared.events.applications import PARTS, Part
from kyc_shared.http import MAX_JSON_BYTES, as_request_fault

MAX_REQUEST_BYTES = len(PARTS) * MAX_FILE_BYTES + 2 * MAX_JSON_BYTES
ACCEPTED_TYPES = [filetype.get_type(ext=ext) for ext in ("jpg", "pdf", "png", "webp", "heic")]


@dataclass(frozen=True)
class Upload:
    application: Application | None
    documents: dict[Part, bytes]


async def read_parts(request: Request) -> dict[str, bytes]:
    found = multipart.BOUNDARY.match(request.headers.get("content-type", "")[:300])
    if not found:
        raise UnsupportedType("Send the request as multipart/form-data, with its boundary.")
    # Not `request.body()`, which would keep a second copy for as long as the request lasts.
    body = b"".join([chunk async for chunk in request.stream()])
    return multipart.split(body, found[1].encode("latin-1"))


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
    if not filetype.match(content, ACCEPTED_TYPES):
        raise UnsupportedType(f"{part}: send a JPEG, PNG, WebP, HEIC or PDF file.")
    return content
