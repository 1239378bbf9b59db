"""Finds faces with YuNet, and describes them with SFace."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from kyc_documents.images import Pixels, Points, corners, grey, moved, rotate, shrink
from kyc_documents.networks import load_network
from kyc_documents.recogniser import Scores

MIN_SCORE = 0.8
SURE_SCORE = 0.88  # at this, a face is not looked for in other turns of the image
MIN_FACE_PIXELS = 40
REFINE_SIDE = 192
EDGE = 8  # of an aligned face, left out when two are lined up


@dataclass(frozen=True)
class FaceModels:
    detector: Path
    recogniser: Path


@dataclass(frozen=True)
class Sighting:
    points: Points  # in the image: its box's four corners, then eyes, nose and mouth corners
    score: float

    @property
    def outline(self) -> Points:
        return self.points[:4]

    @property
    def width(self) -> float:
        return float(np.linalg.norm(self.points[1] - self.points[0]))

    @property
    def degrees(self) -> float:
        """How far the face is turned clockwise."""
        x, y = self.points[5] - self.points[4]
        return float(np.degrees(np.arctan2(y, x)))


@dataclass(frozen=True)
class Face:
    features: Scores  # of unit length
    aligned: Pixels  # grey, 112 pixels square

    def similarity(self, other: Face) -> float:
        return round(float(self.features @ other.features), 4)


def find_faces(
    image: Pixels, models: FaceModels, sides: tuple[int, ...], turns: tuple[int, ...]
) -> list[Sighting]:
    """The faces, largest first. Each size and turn is tried until one shows a sure face."""
    best: list[Sighting] = []
    for side in sides:
        small = shrink(image, side)
        for degrees in turns:
            turned, matrix = rotate(small, degrees)
            back = cv2.invertAffineTransform(matrix) * image.shape[1] / small.shape[1]
            seen = _detect(turned, back, models)
            best = max(best, seen, key=_top_score)
            if _top_score(best) >= SURE_SCORE:
                return best
    return best


def describe(image: Pixels, sighting: Sighting, models: FaceModels) -> Face:
    # Landmarks are truest on a face that is upright and of middling size.
    close, back = upright(image, sighting, REFINE_SIDE, margin=2.2)
    again = _detect(close, back, models)
    landmarks = (again[0] if again else sighting).points[4:]
    # SFace's alignment does not average pixels, so give it the face near its final size.
    view, back = upright(image, sighting, round(min(sighting.width, 110) * 2.4), margin=2.4)
    row = np.r_[0, 0, 0, 0, moved(landmarks, cv2.invertAffineTransform(back)).ravel(), 1]
    # Many portraits are printed in grey, and faces compare better when both are.
    aligned = grey(_aligner(models.recogniser).alignCrop(view, row.astype(np.float32)))
    aligned = cv2.normalize(aligned, aligned, 0, 255, cv2.NORM_MINMAX)
    features = _features(aligned, models.recogniser)
    return Face(features / np.linalg.norm(features), aligned)


def upright(image: Pixels, sighting: Sighting, side: int, margin: float) -> tuple[Pixels, Points]:
    """A square around the face with its eyes level, and the matrix back to the image."""
    scale = side / (sighting.width * margin)
    over = max(round(1 / scale), 1)
    x, y = sighting.outline.mean(axis=0)
    matrix = cv2.getRotationMatrix2D((float(x), float(y)), sighting.degrees, scale * over)
    matrix = matrix + np.array([[0, 0, side * over / 2 - x], [0, 0, side * over / 2 - y]])
    large = cv2.warpAffine(
        image, matrix, (side * over,) * 2, flags=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR
    )
    square = cv2.resize(large, (side, side), interpolation=cv2.INTER_AREA)
    return square, cv2.invertAffineTransform(matrix / over)


def sameness(one: Face, other: Face) -> float:
    """How nearly the two are one picture, perhaps mirrored or photographed again, up to 1.

    Two pictures of one person differ somewhere, however well they are lined up.
    """
    mirrored = other.aligned[:, ::-1]
    return round(max(_likeness(one.aligned, each) for each in (other.aligned, mirrored)), 4)


def _likeness(one: Pixels, other: Pixels) -> float:
    inner = np.s_[EDGE:-EDGE, EDGE:-EDGE]
    warp: Points = np.array([[1, 0, EDGE], [0, 1, EDGE], [0, 0, 1]], np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
    for blur in (3, 1.3):
        pair = _detail(one, blur)[inner], _detail(other, blur)
        try:
            _, warp = cv2.findTransformECC(*pair, warp, cv2.MOTION_HOMOGRAPHY, stop)
        except cv2.error:  # they cannot be lined up at all
            return 0
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    lined_up = cv2.warpPerspective(other, warp, one[inner].shape, None, flags, cv2.BORDER_REPLICATE)
    a, b = (_detail(each, 2)[4:-2, 4:-2] for each in (one[inner], lined_up))
    overall = (a * b).sum() / max(np.sqrt((a * a).sum() * (b * b).sum()), 1e-6)
    # The constant makes bare skin, where there is only noise, count as alike.
    worst = ((2 * _blur(a * b, 4) + 0.3) / (_blur(a * a + b * b, 4) + 0.3))[3:-3, 3:-3].min()
    return max(1 - float(np.sqrt(abs((1 - overall) * (1 - worst)))), 0)


def _detail(aligned: Pixels, blur: float) -> Pixels:
    image = aligned.astype(np.float32)
    detail = _blur(image, blur) - _blur(image, 3 * blur)
    # Even out the contrast, so that hair and eyes do not outweigh the rest.
    result: Pixels = detail / (np.sqrt(_blur(detail**2, 8)) + 10)
    return result


def _blur(image: Pixels, sigma: float) -> Pixels:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def _detect(image: Pixels, back: Points, models: FaceModels) -> list[Sighting]:
    detector = _detector(models.detector)
    detector.setInputSize((image.shape[1], image.shape[0]))
    rows = detector.detect(image)[1]
    sightings = [
        Sighting(
            moved(np.vstack([corners(*row[2:4]) + row[:2], row[4:14].reshape(5, 2)]), back),
            float(row[14]),
        )
        for row in ([] if rows is None else rows)
    ]
    return sorted(sightings, key=lambda each: -each.width)


def _top_score(sightings: list[Sighting]) -> float:
    return max((each.score for each in sightings), default=0)


def _features(aligned: Pixels, path: Path) -> Scores:
    """The file still lists its old weights as inputs: OpenCV 5 cannot run it, and none is read."""
    network = load_network(path)
    unread = {each.name: np.empty(each.shape, np.float32) for each in network.get_inputs()}
    image = cv2.dnn.blobFromImage(cv2.cvtColor(aligned, cv2.COLOR_GRAY2BGR))
    features: Scores = network.run(None, unread | {"data": image})[0][0]
    return features


@cache
def _detector(path: Path) -> cv2.FaceDetectorYN:
    return cv2.FaceDetectorYN.create(str(path), "", (320, 320), MIN_SCORE)


@cache
def _aligner(path: Path) -> cv2.FaceRecognizerSF:
    return cv2.FaceRecognizerSF.create(str(path), "")
