"""What the shapes of a zone's characters say, apart from the recogniser."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from kyc_documents.images import Pixels
from kyc_documents.mrz.grid import Line
from kyc_documents.recogniser import Scores

WIDTH, HEIGHT = 12, 20  # of a cell, as it is compared
LIKE_A_CHEVRON = 0.72
LIKE_THE_OTHERS = 0.9


def find_fillers(image: Pixels, lines: list[Line]) -> tuple[list[Line], list[Scores]]:
    """The lines the right way up, and which cells of each are surely fillers, which point left."""
    ways = [lines, [line.turned() for line in reversed(lines)]]
    cells = [np.concatenate([_cells(image, line) for line in way]) for way in ways]
    likeness = [(each @ _chevrons().T).max(axis=(1, 2)) for each in cells]
    up = int(np.argmax([np.maximum(each - LIKE_A_CHEVRON, 0).sum() for each in likeness]))
    fillers = likeness[up] > LIKE_A_CHEVRON
    if fillers.any():
        # The document's own filler is a better pattern than a drawn one.
        best = likeness[up] > max(likeness[up].max() - 0.08, LIKE_A_CHEVRON)
        own = _unit(cells[up][best].mean(axis=(0, 1)))
        fillers &= (cells[up] @ own).max(axis=1) > LIKE_THE_OTHERS
    return ways[up], np.split(fillers, np.cumsum([len(line) for line in ways[up]])[:-1])


def differences(image: Pixels, lines: list[Line]) -> Scores:
    """How unlike each character of the zone is to each other one, from 0 up."""
    tall = np.mean([np.linalg.norm(line.down) / line.pitch for line in lines])
    alike = [
        replace(line, down=line.down * tall * line.pitch / np.linalg.norm(line.down))
        for line in lines
    ]
    cells = np.concatenate([_cells(image, line, scale=2) for line in alike])
    count, shifts, size = cells.shape
    likeness = cells.reshape(-1, size) @ cells[:, shifts // 2].T
    result: Scores = 1 - likeness.reshape(count, shifts, count).max(axis=1)
    return result


def _cells(image: Pixels, line: Line, scale: int = 1) -> Scores:
    """Each cell's ink as a vector, in place and shifted by a pixel each way."""
    width, height, shifts = WIDTH * scale, HEIGHT * scale, range(-scale, scale + 1)
    ink = 255 - line.strip(image, width, height + 2 * scale, 0.7).astype(np.float32)
    ink = np.asarray(cv2.GaussianBlur(ink, (0, 0), 0.8 * scale))
    shifted = [
        ink[scale + down :, width // 2 + right :][:height, : len(line) * width].reshape(
            height, -1, width
        )
        for down in shifts
        for right in shifts
    ]
    return _unit(np.array(shifted).transpose(2, 0, 1, 3).reshape(len(line), len(shifted), -1))


@cache
def _chevrons() -> Scores:
    """A filler, in the proportions of OCR-B and of the plainer fonts that some issuers use."""
    drawn = []
    for half_width in (28, 38):
        for half_height in (32, 44, 56):
            large = np.zeros((HEIGHT * 8, WIDTH * 8), np.uint8)
            arms = [(half_width, -half_height), (-half_width, 0), (half_width, half_height)]
            cv2.polylines(large, [np.add(arms, (WIDTH * 4, HEIGHT * 4))], False, 255, 14)
            small = cv2.resize(large, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
            drawn.append(cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1).ravel())
    return _unit(np.array(drawn))


def _unit(vectors: Scores) -> Scores:
    centred: Scores = vectors - vectors.mean(axis=-1, keepdims=True)
    centred /= np.sqrt(np.einsum("...i,...i", centred, centred))[..., None] + 1e-6
    return centred
