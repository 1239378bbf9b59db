"""Finds the QR and PDF417 codes on a page."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import zxingcpp

from kyc_documents.images import Pixels, Points, edge_slope, grey, moved, rotate

_FORMATS = zxingcpp.barcode_formats_from_str("QRCode,PDF417")
MAX_ENLARGED_SIDE = 4200


@dataclass(frozen=True)
class Barcode:
    content: bytes
    outline: Points


def find_barcodes(image: Pixels, *, try_harder: bool = False) -> Iterator[Barcode]:
    for view, matrix in _better_views(grey(image)) if try_harder else [(grey(image), np.eye(2, 3))]:
        for code in zxingcpp.read_barcodes(view, _FORMATS, try_invert=False):
            at = code.position
            points = [
                (p.x, p.y) for p in (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
            ]
            yield Barcode(code.bytes, moved(np.array(points), cv2.invertAffineTransform(matrix)))


def _better_views(image: Pixels) -> Iterator[tuple[Pixels, Points]]:
    """The page sharpened, and then level too, since a PDF417 code is read along rows of pixels."""
    scale = min(2, MAX_ENLARGED_SIDE / max(image.shape))
    large = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    sharp = cv2.addWeighted(large, 2.5, cv2.GaussianBlur(large, (0, 0), 1.5 * scale), -1.5, 0)
    yield sharp, np.eye(2, 3) * scale
    if abs(degrees := edge_slope(image)) > 0.5:
        level, matrix = rotate(sharp, degrees)
        yield level, matrix * (scale, scale, 1)
