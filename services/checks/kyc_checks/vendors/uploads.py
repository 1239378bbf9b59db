"""Makes an upload into a file that a vendor accepts."""

from typing import NamedTuple

import filetype

from kyc_documents import images
from kyc_documents.decoders import Decoders
from kyc_documents.errors import Unreadable
from kyc_documents.pages import Document

EXTENSIONS = {"image/jpeg": "jpg", "image/png": "png", "application/pdf": "pdf"}
SIDES = (3000, 2000, 1200)


class File(NamedTuple):
    name: str
    content: bytes
    media_type: str


async def fit(decoders: Decoders, content: bytes, sizes: range) -> File:
    """The original if it will do, since that shows tampering best; else its first page as JPEG."""
    kind = filetype.guess_mime(content)
    if kind not in EXTENSIONS or len(content) not in sizes:
        return File("upload.jpg", await decoders.run(_as_jpeg, content, sizes), "image/jpeg")
    if kind == "application/pdf":
        await decoders.run(_open, content)  # so that a locked one costs nothing, and gets advice
    return File(f"upload.{EXTENSIONS[kind]}", content, kind)


def _open(content: bytes) -> None:
    Document(content)


def _as_jpeg(content: bytes, sizes: range) -> bytes:
    document = Document(content)
    for side in SIDES:
        jpeg = images.jpeg(document.image(longest=side), side)
        if len(jpeg) < sizes.start:
            raise Unreadable("image_too_small")
        if len(jpeg) in sizes:
            return jpeg
    raise Unreadable("file_too_complex")
