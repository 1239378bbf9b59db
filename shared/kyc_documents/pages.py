"""Opens an uploaded file as page images, within stated limits."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager

import filetype
import numpy as np
import pi_heif
from PIL import Image, ImageOps

from kyc_documents.errors import Unreadable
from kyc_documents.images import Pixels, shrink
from kyc_documents.limits import MAX_FILE_BYTES
from kyc_documents.pdf import open_page, open_pdf, read_words
from kyc_documents.text import TextPage

MAX_PIXELS = 120_000_000  # above a 108-megapixel phone's
MAX_PAGES = 30
MIN_SIDE = 100
WORKING_SIDE = 2000  # the longer side of a page image, unless the caller asks for another

_IMAGE_FORMATS = {
    "image/jpeg": "JPEG",
    "image/png": "PNG",
    "image/webp": "WEBP",
    "image/heic": "HEIF",
}

pi_heif.register_heif_opener(thumbnails=False, decode_threads=1)
Image.MAX_IMAGE_PIXELS = None  # MAX_PIXELS is checked instead, before anything is decoded


class Document:
    """A JPEG, PNG, WebP, HEIC or PDF file. Every method may raise `Unreadable`."""

    def __init__(self, content: bytes) -> None:
        if len(content) > MAX_FILE_BYTES:
            raise Unreadable("file_too_large")
        kind = filetype.guess_mime(content) if content else None
        if kind != "application/pdf" and kind not in _IMAGE_FORMATS:
            raise Unreadable("file_type_unsupported")
        self._content, self._kind = content, kind
        self._pdf = None if kind in _IMAGE_FORMATS else open_pdf(content, MAX_PAGES)
        self._decoded: Pixels | None = None
        self._decoded_whole = False
        self.is_pdf = self._pdf is not None
        self.page_numbers = range(1, 1 + (1 if self._pdf is None else len(self._pdf)))

    def image(self, number: int = 1, longest: int = WORKING_SIDE) -> Pixels:
        """A page as a viewer shows it, at most `longest` pixels on its longer side."""
        if self._pdf is not None:
            with closing(open_page(self._pdf, number)) as page:
                width, height = page.get_size()
                if min(width, height) * longest < MIN_SIDE * max(width, height) / 4:
                    raise Unreadable("image_too_small")
                bitmap = page.render(scale=longest / max(width, height))
                return np.array(bitmap.to_numpy()[:, :, :3])
        if self._decoded is None or (
            not self._decoded_whole and max(self._decoded.shape) < 0.75 * longest
        ):
            self._decoded = self._decode(longest)
        return shrink(self._decoded, longest)

    def words(self, number: int = 1) -> TextPage | None:
        """A PDF page's own text. None for a photo or a scan, which need OCR."""
        page = None if self._pdf is None else read_words(self._pdf, number)
        return page if page and page.words else None

    def _decode(self, longest: int) -> Pixels:
        with _damage_as_unreadable():
            image: Image.Image = Image.open(
                io.BytesIO(self._content), formats=[_IMAGE_FORMATS[self._kind]]
            )
            width, height = image.size
            if width * height > MAX_PIXELS:
                raise Unreadable("image_too_many_pixels")
            if min(width, height) < MIN_SIDE:
                raise Unreadable("image_too_small")
            # A JPEG decodes at a half, a quarter or an eighth of its size for much less work.
            scale = 0.75 * longest / max(width, height)
            image.draft(None, (max(int(width * scale), 1), max(int(height * scale), 1)))
            self._decoded_whole = image.size == (width, height)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I"):  # a 16-bit scan
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            if image.has_transparency_data:
                paper = Image.new("RGBA", image.size, "white")
                image = Image.alpha_composite(paper, image.convert("RGBA"))
            if image.mode != "RGB":
                image = image.convert("RGB")
            pixels = np.frombuffer(image.tobytes("raw", "BGR"), np.uint8)
            return pixels.reshape(image.height, image.width, 3)


@contextmanager
def _damage_as_unreadable() -> Iterator[None]:
    """Image decoders report a broken file with many kinds of exception."""
    try:
        yield
    except Unreadable, MemoryError:
        raise
    except Exception:
        raise Unreadable("file_damaged") from None
