"""Finds a sheet or card that lies on a table, and takes out the camera's perspective."""

from itertools import chain

import cv2
import numpy as np

from kyc_documents.images import Pixels, Points, cut_out, grey, shrink, sides

SEARCH_SIDE = 480
MIN_AREA, MAX_AREA = 0.025, 0.93  # of the photo
MARGIN = 0.02


def flatten(image: Pixels) -> Pixels:
    """The document alone, seen from straight above; the image itself if no outline is sure."""
    quad = find_outline(image)
    if quad is None:
        return image
    width, height = sides(quad)
    return cut_out(image, quad, round(width), round(height))


def find_outline(image: Pixels) -> Points | None:
    small = grey(shrink(image, SEARCH_SIDE))
    smooth = cv2.medianBlur(small, 7)
    _, bright = cv2.threshold(smooth, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    # A pale document on a pale table shows only as a faint edge.
    edges = (cv2.Canny(smooth, low, high) for low, high in ((20, 60), (8, 24)))
    for mask in chain([bright], (cv2.dilate(each, np.ones((3, 3), np.uint8)) for each in edges)):
        quad = _largest_quad(mask)
        if quad is not None and _is_whole_document(small, quad):
            centre = quad.mean(axis=0)
            widened: Points = centre + (quad - centre) * (1 + MARGIN)
            widened *= image.shape[1] / small.shape[1]
            return widened
    return None


def _largest_quad(mask: Pixels) -> Points | None:
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = max(map(cv2.convexHull, contours), key=cv2.contourArea, default=None)
    if hull is None or len(hull) < 4 or not MIN_AREA < cv2.contourArea(hull) / mask.size < MAX_AREA:
        return None
    # The enclosing quadrilateral, so that a card's rounded corners lose nothing.
    quad: Points = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(np.float32)
    if len(quad) != 4 or cv2.contourArea(hull) < 0.95 * cv2.contourArea(quad):
        return None
    offsets = quad - quad.mean(axis=0)
    quad = quad[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    lengths = np.linalg.norm(quad - np.roll(quad, -1, axis=0), axis=1)
    opposite = lengths[:2] / lengths[2:]
    return quad if opposite.min() > 0.7 and opposite.max() < 1.43 else None


def _is_whole_document(small: Pixels, quad: Points) -> bool:
    """Tell a document from a panel printed on one, or from its part that is out of the shade."""
    inside = cv2.fillConvexPoly(np.zeros_like(small), quad.round().astype(np.int32), 1)
    outside = cv2.dilate(inside, np.ones((9, 9), np.uint8)) == 0
    if outside.sum() < 0.02 * small.size:
        return False
    # Print is thin and much darker than what surrounds it. Wood grain and cloth are fainter.
    around = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    ink = (small < 0.75 * around) & (around > 0.45 * np.median(small[inside > 0]))
    return bool(ink[outside].sum() <= 0.03 * ink[inside > 0].sum())
