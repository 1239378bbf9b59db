"""Small operations on page images."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from kyc_documents.text import Box

Pixels = NDArray[Any]  # bytes, by row and column: blue, green and red, or grey alone
Points = NDArray[Any]  # rows of x and y

PREVIEW_SIDE = 1600

# Work is spread over processes, so that threads would only contend.
cv2.setNumThreads(1)
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # it warns at each model's load


def shrink(image: Pixels, longest: int) -> Pixels:
    """The image, at most `longest` pixels on its longer side."""
    # Exact halving is OpenCV's fast case of averaging, and what remains needs none.
    while max(image.shape[:2]) >= 2 * longest and min(image.shape[:2]) > 1:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        even = image[: 2 * height, : 2 * width]
        image = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
    scale = longest / max(image.shape[:2])
    if scale >= 1:
        return image
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


def grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def jpeg(image: Pixels, longest: int = PREVIEW_SIDE) -> bytes:
    """A JPEG that any browser shows, with none of the upload's metadata."""
    return cv2.imencode(".jpg", shrink(image, longest), [cv2.IMWRITE_JPEG_QUALITY, 82])[1].tobytes()


def crop(image: Pixels, box: Box, margin: float = 0) -> Pixels:
    """The part inside the box, widened on each side by `margin` pixels."""
    top, left = max(int(box.top - margin), 0), max(int(box.left - margin), 0)
    return image[top : int(box.bottom + margin) + 1, left : int(box.right + margin) + 1]


def bounds(points: Points) -> Box:
    return Box(*map(float, (*points.min(axis=0), *points.max(axis=0))))


def corners(width: float, height: float) -> Points:
    """Clockwise from the top left, which is the order of every quadrilateral here."""
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)


def sides(quad: Points) -> tuple[float, float]:
    """A quadrilateral's mean width and height."""
    top, right, bottom, left = np.linalg.norm(quad - np.roll(quad, -1, axis=0), axis=1)
    return float(top + bottom) / 2, float(left + right) / 2


def cut_out(image: Pixels, quad: Points, width: int, height: int) -> Pixels:
    """Map a quadrilateral of the image onto an upright rectangle."""
    # Sampling skips pixels when it shrinks, so cut out large and then average.
    over = max(round(sides(quad)[1] / height), 1)
    size = width * over, height * over
    matrix = cv2.getPerspectiveTransform(quad.astype(np.float32), corners(*size))
    part = cv2.warpPerspective(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return part if over == 1 else cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA)


def rotation(image: Pixels, degrees: float) -> tuple[Points, tuple[int, int]]:
    """The matrix that turns the image anticlockwise, and the size that then holds all of it."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    box = bounds(moved(corners(width - 1, height - 1), matrix))
    matrix[:, 2] = matrix[:, 2] - np.array(box[:2])
    return matrix, (round(box.width) + 1, round(box.height) + 1)


def rotate(image: Pixels, degrees: float) -> tuple[Pixels, Points]:
    """The image turned anticlockwise, and the matrix that takes points into it."""
    matrix, size = rotation(image, degrees)
    if degrees % 90 == 0:
        turns = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)
        quarters = int(degrees // 90) % 4
        return cv2.rotate(image, turns[quarters - 1]) if quarters else image, matrix
    paper = np.median(image[::16, ::16], axis=(0, 1)).tolist()
    return cv2.warpAffine(image, matrix, size, borderValue=paper), matrix


def moved(points: Points, matrix: Points) -> Points:
    result: Points = points @ matrix[:, :2].T + matrix[:, 2]
    return result


def edge_slope(image: Pixels) -> float:
    """How far most edges are turned clockwise from level or upright, from -45 to 45 degrees."""
    small = grey(shrink(image, 1200))
    across, down = (cv2.Scharr(small, cv2.CV_32F, *way) for way in ((1, 0), (0, 1)))
    doubled = (across + 1j * down) ** 2
    return float(np.degrees(np.angle((doubled * doubled).sum())) / 4)
