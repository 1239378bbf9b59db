"""Paints Aadhaar numbers out of a page."""

from collections.abc import Sequence

import numpy as np

from kyc_documents.identity import aadhaar
from kyc_documents.identity.barcodes import find_barcodes
from kyc_documents.images import Pixels, bounds, crop
from kyc_documents.text import Text


def painted(page: Pixels, lines: Sequence[Text], *, misread_too: bool) -> Pixels:
    """A copy without the numbers among these lines, or any barcode."""
    hidden = [
        line.box
        for line in lines
        if aadhaar.numbers_in(line.text, misread_too=misread_too)
        # OCR may split a number at its spaces, or misread a digit of it.
        or aadhaar.may_be_part_of_number(line.text)
    ]
    # An old card's QR code holds the whole number.
    hidden += [bounds(code.outline) for code in find_barcodes(page, try_harder=True)]
    image = np.array(page)
    for box in hidden:
        crop(image, box, margin=3)[:] = 40
    return image
