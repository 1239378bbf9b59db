"""One page of an identity document, and the views of it that are made only when needed."""

from functools import cached_property

import numpy as np

from kyc_documents.identity import aadhaar
from kyc_documents.identity.barcodes import find_barcodes
from kyc_documents.identity.printed import type_of
from kyc_documents.images import Pixels, Points, bounds, crop, edge_slope, moved, rotate
from kyc_documents.ocr import Scan
from kyc_documents.outline import flatten
from kyc_documents.pages import Document
from kyc_documents.text import Box, Text

MAX_SLANT = 10
MAX_FIELD_ASPECT = 30  # longer lines are small print, which is costly and names nobody


class Sheet:
    def __init__(self, part: str, document: Document, number: int) -> None:
        self.part, self.document, self.number = part, document, number
        self.photo = document.image(number)
        # For a close search. Enlarging a small image would cost much and show nothing new.
        self.detect_side = int(np.clip(max(self.photo.shape), 512, 832))
        self._shown: Pixels | None = None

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
        return Scan(self.photo if self.flat is not self.photo else self.level, self.detect_side)

    @cached_property
    def lines(self) -> list[Text]:
        return self.scan.read(b for b in self.scan.boxes if b.width < MAX_FIELD_ASPECT * b.height)

    def show(self, view: Pixels, degrees: float) -> Points:
        """Show this view, turned upright. Returns the matrix that takes its points there."""
        square = 90 * round(degrees / 90)
        self._shown, matrix = rotate(view, square if abs(degrees - square) < 2 else degrees)
        return matrix

    def place(self, points: Points, matrix: Points) -> Box:
        return self.fractions(bounds(moved(points, matrix)))

    def fractions(self, box: Box) -> Box:
        return box.as_fractions(self.shown.shape[1], self.shown.shape[0])

    def masked(self, is_aadhaar: bool) -> Pixels | None:
        """The page with Aadhaar numbers painted out, or None if it shows none."""
        is_aadhaar = is_aadhaar or type_of(self.lines) == "aadhaar"
        lines = self.scan.read() if is_aadhaar else self.lines
        hidden = [
            line.box for line in lines if aadhaar.numbers_in(line.text, misread_too=is_aadhaar)
        ]
        if not (hidden or is_aadhaar):
            return None
        # OCR may split a number at its spaces, or misread a digit of it.
        hidden += [line.box for line in lines if aadhaar.may_be_part_of_number(line.text)]
        # An old card's QR code holds the whole number.
        hidden += [bounds(code.outline) for code in find_barcodes(self.scan.image, try_harder=True)]
        image = np.array(self.scan.image)
        for box in hidden:
            crop(image, box, margin=3)[:] = 40
        return image
