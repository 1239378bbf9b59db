"""Straightens a photo or scan, finds its lines of text, and reads those that are wanted."""

from collections.abc import Iterable

import cv2
import numpy as np

from kyc_documents import recogniser
from kyc_documents.images import Pixels, Points, bounds, cut_out, moved, rotate, shrink, sides
from kyc_documents.outline import flatten
from kyc_documents.recogniser import LINE_HEIGHT, STEP
from kyc_documents.text import Box, Text, rows_of

DETECT_SIDE = 896  # enough for 8-point print on a whole A4 page
MAX_LINES = 400
MAX_STRIP_WIDTH = 2400
MIN_CONFIDENCE = 0.5
# A strip's width is the recogniser's cost, but without this it drops narrow letters.
WIDENING = 1.2


class Scan:
    """One page, upright. Finding its lines has a fixed cost; reading costs by the character.

    `image` is the straightened page, and every box is in its pixels. With `whole`, it is not cut
    to a document's outline.
    """

    def __init__(self, image: Pixels, detect_side: int = DETECT_SIDE, whole: bool = False) -> None:
        image = image if whole else flatten(image)
        quads = find_lines(image, detect_side)
        degrees = _slope(quads)
        quads = [along(quad, degrees) for quad in quads]
        if is_upside_down(image, quads):
            degrees, quads = degrees + 180, [np.roll(quad, 2, axis=0) for quad in quads]
        self.image, matrix = rotate(image, degrees)
        self.height, self.width = self.image.shape[:2]
        self._source = image
        self._quads = {_box(moved(quad, matrix)): quad for quad in quads}
        self._read: dict[Box, Text] = {}
        rows = rows_of(Text("", box) for box in self._quads)
        self.boxes = [text.box for row in rows for text in row]  # in reading order

    @property
    def lines_read(self) -> list[Text]:
        """What has been read so far, which costs nothing more."""
        return self.read(list(self._read))

    @property
    def is_read(self) -> bool:
        return len(self._read) == len(self.boxes)

    def read(self, boxes: Iterable[Box] | None = None) -> list[Text]:
        """Read some of `boxes`, or all. Lines that are not legible are left out."""
        wanted = self.boxes if boxes is None else list(boxes)
        for box in wanted:
            if box not in self._read:
                text, confidence = read_line(self._source, self._quads[box])
                self._read[box] = Text(text, box, confidence)
        lines = (self._read[box] for box in wanted)
        return [line for line in lines if line.text and line.confidence >= MIN_CONFIDENCE]


def read_line(image: Pixels, quad: Points) -> tuple[str, float]:
    """The text inside a quadrilateral, and the mean confidence of its characters."""
    width, height = sides(quad)
    steps = round(min(WIDENING * LINE_HEIGHT * width / height, MAX_STRIP_WIDTH) / STEP)
    scores = recogniser.character_scores(cut_out(image, quad, STEP * max(steps, 4), LINE_HEIGHT))
    best = scores.argmax(axis=1)
    kept = np.flatnonzero((best != 0) & (best != np.r_[0, best[:-1]]))
    if not kept.size:
        return "", 0.0
    alphabet = recogniser.alphabet()
    text = "".join(alphabet[index] for index in best[kept])
    return text.strip(), round(float(scores[kept, best[kept]].mean()), 3)


def find_lines(image: Pixels, detect_side: int) -> list[Points]:
    scale = detect_side / max(image.shape[:2])
    width, height = (max(round(side * scale / 32), 1) * 32 for side in image.shape[1::-1])
    chances = recogniser.text_map(cv2.resize(shrink(image, detect_side), (width, height)))
    contours, _ = cv2.findContours(
        (chances > 0.25).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    quads = []
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:MAX_LINES]:
        centre, (across, down), angle = cv2.minAreaRect(contour)
        left, top, wide, tall = cv2.boundingRect(contour)
        if max(across, down) < 3 or chances[top : top + tall, left : left + wide].max() < 0.6:
            continue
        # The model marks a line's core, shrunk by a distance that depends on its shape.
        across, down = across + 1, down + 1
        grow = 1.5 * across * down / (across + down)
        quad = cv2.boxPoints(
            ((centre[0] + 0.5, centre[1] + 0.5), (across + grow, down + grow), angle)
        )
        quads.append(quad * (image.shape[1] / width, image.shape[0] / height))
    return quads


def _slope(quads: list[Points]) -> float:
    """The direction in which most text runs, in degrees clockwise, give or take a half turn."""
    if not quads:
        return 0.0
    runs = np.array([max(q[1] - q[0], q[2] - q[1], key=np.linalg.norm) for q in quads])
    angles = np.arctan2(runs[:, 1], runs[:, 0])
    weights = (runs**2).sum(axis=1)
    rough = np.angle((weights * np.exp(2j * angles)).sum()) / 2
    offsets = (angles - rough + np.pi / 2) % np.pi - np.pi / 2
    median = np.quantile(offsets, 0.5, weights=weights, method="inverted_cdf")
    degrees = float(np.degrees(rough + median))
    square = 90.0 * round(degrees / 90)
    return square if abs(degrees - square) < 0.2 else degrees


def along(quad: Points, degrees: float) -> Points:
    """The same quadrilateral, starting from the corner whose edge runs with the text."""
    direction = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    edges = np.roll(quad, -1, axis=0) - quad
    return np.roll(quad, -int((edges @ direction / np.linalg.norm(edges, axis=1)).argmax()), axis=0)


def is_upside_down(image: Pixels, quads: list[Points]) -> bool:
    votes = []
    for quad in sorted(quads, key=lambda each: -sides(each)[0])[:9]:
        width, height = sides(quad)
        share = min(5 * height / width, 1)
        start = quad.copy()
        start[1], start[2] = (quad[a] + (quad[b] - quad[a]) * share for a, b in ((0, 1), (3, 2)))
        strip = cut_out(image, start, 192, LINE_HEIGHT)
        votes.append(recogniser.upside_down(strip) - recogniser.upside_down(strip[::-1, ::-1]))
    return sum(votes) > 0


def _box(quad: Points) -> Box:
    """A box as tall as the line itself, even where the line still slopes a little."""
    outer, half = bounds(quad), sides(quad)[1] / 2
    return Box(outer.left, outer.middle - half, outer.right, outer.middle + half)
