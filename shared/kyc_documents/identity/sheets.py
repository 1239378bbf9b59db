"""One page of an identity document, and the views of it that are made only when needed."""

from functools import cached_property

import numpy as np

from kyc_documents.identity import aadhaar
from kyc_documents.identity.masking import painted
from kyc_documents.identity.printed import type_of
from kyc_documents.images import Pixels, Points, bounds, crop, edge_slope, moved, rotate
from kyc_documents.ocr import Scan
from kyc_documents.outline import flatten
from kyc_documents.pages import Document
from kyc_documents.text import Box, Text

MAX_SLANT = 10
MAX_FIELD_ASPECT = 30  # longer lines are small print, which is costly and names nobody
# In widths of its zone: a larger page has room for a second document.
MAX_LONE_WIDTH, MAX_LONE_HEIGHT = 1.4, 1.0


class Sheet:
    def __init__(self, part: str, document: Document, number: int) -> None:
        self.part, self.document, self.number = part, document, number
        self.photo = document.image(number)
        # For a close search. Enlarging a small image would cost much and show nothing new.
        self.detect_side = int(np.clip(max(self.photo.shape), 512, 832))
        self._shown: Pixels | None = None
        self.zone_box: Box | None = None  # in the pixels of `shown`

    @cached_property
    def flat(self) -> Pixels:
        return flatten(self.photo)

    @cached_property
    def level(self) -> Pixels:
        """The whole photo, turned if its text runs too aslant to be found."""
        degrees = edge_slope(self.photo)
        return rotate(self.photo, degrees)[0] if abs(degrees) > MAX_SLANT else self.photo

    @property
    def shown(self) -> Pixels:
        """The upright page that the analyst sees, and that every place refers to."""
        return self.scan.image if self._shown is None else self._shown

    @cached_property
    def scan(self) -> Scan:
        """The page's print. A zone is blanked first, so that it cannot confirm itself."""
        if self.zone_box is None:
            return Scan(self.photo if self.flat is not self.photo else self.level, self.detect_side)
        page = np.array(self.shown)
        zone = crop(page, self.zone_box, margin=self.zone_box.width / 100)
        zone[:] = np.median(zone[::4, ::4], axis=(0, 1))
        return Scan(page, self.detect_side, whole=True)

    @cached_property
    def lines(self) -> list[Text]:
        return self.scan.read(b for b in self.scan.boxes if b.width < MAX_FIELD_ASPECT * b.height)

    def show(self, view: Pixels, degrees: float, zone: Points) -> Points:
        """Show the view in which a zone was found, upright. Returns the matrix that turns it."""
        square = 90 * round(degrees / 90)
        self._shown, matrix = rotate(view, square if abs(degrees - square) < 2 else degrees)
        self.zone_box = bounds(moved(zone, matrix))
        return matrix

    def place(self, points: Points, matrix: Points) -> Box:
        return self.fractions(bounds(moved(points, matrix)))

    def fractions(self, box: Box) -> Box:
        return box.as_fractions(self.shown.shape[1], self.shown.shape[0])

    def masked(self, is_aadhaar: bool) -> Pixels | None:
        """The page with Aadhaar numbers painted out, or None if it shows none."""
        is_aadhaar = is_aadhaar or type_of(self.lines) == "aadhaar"
        if is_aadhaar:
            return painted(self.scan.image, self.scan.read(), misread_too=True)
        if any(aadhaar.numbers_in(line.text) for line in self.lines):
            return painted(self.scan.image, self.lines, misread_too=False)
        return None

    @property
    def has_room_beside_zone(self) -> bool:
        """Whether a second document could share the page with the one whose zone was found."""
        assert self.zone_box
        height, width = np.divide(self.shown.shape[:2], self.zone_box.width)
        return bool(width > MAX_LONE_WIDTH or height > MAX_LONE_HEIGHT)
