"""Finds a zone's lines, and the cell of each character in them.

A zone is printed at a fixed pitch. Measuring that pitch counts the characters exactly, which a
recogniser cannot do in a run of identical fillers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from kyc_documents.images import Pixels, Points, corners, cut_out, sides
from kyc_documents.mrz.layouts import LINES_BY_WIDTH
from kyc_documents.ocr import along

MIN_ASPECT = 8  # of a line's box
MIN_CELLS = 20  # of a line that may be a zone's, cut short
MIN_REGULARITY = 0.45
MAX_BEND = 3  # cells by which perspective may shift a line's middle
MAX_SEEDS = 12
BAND_WIDTH, BAND_HEIGHT = 900, 40  # a line is measured at this size
OVERHANG = 0.08  # beyond the detector's box, which may miss a character or two


@dataclass(frozen=True)
class Line:
    centres: Points  # of its cells, in the image
    down: Points  # from the top of a character to its foot
    clipped: bool  # it runs to the edge of the image

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def pitch(self) -> float:
        return float(np.linalg.norm(self.centres[-1] - self.centres[0])) / (len(self) - 1)

    def turned(self) -> Line:
        return replace(self, centres=self.centres[::-1], down=-self.down)

    def strip(self, image: Pixels, cell_width: float, height: int, fill: float) -> Pixels:
        """The line made straight and even, with half a cell to spare at each end.

        Its characters take up the share `fill` of the height.
        """
        over = max(round(self.pitch / cell_width), 1)
        width = round(cell_width * (len(self) + 1))
        cells = (np.arange(width * over) + 0.5) / (cell_width * over) - 1
        first, second, *_, last_but_one, last = self.centres
        centres = np.vstack([2 * first - second, self.centres, 2 * last - last_but_one])
        rows = ((np.arange(height * over) + 0.5) / (height * over) - 0.5) / fill
        x, y = (
            np.interp(cells, np.arange(-1, len(self) + 1), centres[:, axis])[None, :]
            + rows[:, None] * self.down[axis]
            for axis in (0, 1)
        )
        maps = x.astype(np.float32), y.astype(np.float32)
        strip = cv2.remap(image, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        return _black_on_white(cv2.resize(strip, (width, height), interpolation=cv2.INTER_AREA))


def find_blocks(image: Pixels, quads: list[Points]) -> Iterator[list[Line]]:
    """Each stack of long lines with one fixed pitch. It may be upside down."""
    by_length = sorted(map(_lengthways, quads), key=lambda quad: -sides(quad)[0])
    long = [quad for quad in by_length if sides(quad)[0] > MIN_ASPECT * sides(quad)[1]]
    used: list[Points] = []
    for seed in long[:MAX_SEEDS]:
        if any(np.array_equal(seed, quad) for quad in used):
            continue
        first = _measure(image, seed)
        if first is None:
            continue
        block = {0.0: first}
        for offset, quad, widened in _neighbours(seed, long):
            if min(abs(offset - other) for other in block) < first.pitch / 2:
                continue
            line = _measure(image, widened)
            if line and abs(line.pitch / first.pitch - 1) < 0.08:
                block[offset] = line
                used.append(quad)
        yield [block[offset] for offset in sorted(block)]


def _lengthways(quad: Points) -> Points:
    width, height = sides(quad)
    return quad if width >= height else np.roll(quad, 1, axis=0)


def _neighbours(seed: Points, quads: list[Points]) -> Iterator[tuple[float, Points, Points]]:
    """Lines beside the seed: how far below it each is, its box, and that box made as long."""
    length = sides(seed)[0]
    across = (seed[1] - seed[0]) / length
    down = np.array([-across[1], across[0]])
    for quad in quads:
        turned = along(quad, float(np.degrees(np.arctan2(across[1], across[0]))))
        width, height = sides(turned)
        own = (turned[1] - turned[0]) / width
        shift = turned.mean(axis=0) - seed.mean(axis=0)
        if (
            own @ across > 0.995
            and abs(shift @ down) < length / 6
            and abs(shift @ across) < length / 2
        ):
            if width < 0.85 * length:
                centre = turned.mean(axis=0) - own * (shift @ across)
                unit = corners(2, 2) - 1
                turned = centre + unit @ np.array([own * length / 2, down * height / 2])
            yield float(shift @ down), quad, turned


def _measure(image: Pixels, quad: Points) -> Line | None:
    """The cells of the line in this box, if its pitch is fixed."""
    overhang = (quad[1] - quad[0]) * OVERHANG
    quad = quad + np.array([-overhang, overhang, overhang, -overhang])
    band = cut_out(image, quad, BAND_WIDTH, BAND_HEIGHT).astype(np.float32)
    paper = cv2.morphologyEx(cv2.blur(band, (3, 3)), cv2.MORPH_CLOSE, np.ones((1, 31), np.uint8))
    ink = np.maximum(1 - cv2.blur(band, (1, 3)) / np.maximum(paper, 1), 0)
    profile = ink[BAND_HEIGHT // 6 : -BAND_HEIGHT // 6].max(axis=0)
    xs = _cell_centres(profile)
    if xs is None:
        return None
    half = max(round(float(np.diff(xs).mean()) / 3), 1)
    cells = np.array([ink[:, max(x - half, 0) : x + half + 1].max(axis=1) for x in xs.astype(int)])
    kept = _inked_run(cells, xs)
    xs, cells = xs[kept], cells[kept]
    if len(xs) < MIN_CELLS:
        return None
    ys, height = _middles(cells, xs)
    across, down = (quad[1] - quad[0]) / BAND_WIDTH, (quad[3] - quad[0]) / BAND_HEIGHT
    centres = quad[0] + xs[:, None] * across + ys[:, None] * down
    beyond = np.array([2 * centres[0] - centres[1], 2 * centres[-1] - centres[-2]])
    clipped = bool((beyond < 0).any() or (beyond > image.shape[1::-1]).any())
    return Line(centres, down * height, clipped)


def _cell_centres(profile: Points) -> Points | None:
    """Follow the phase of the ink's rhythm, since perspective changes the pitch along a line."""
    x = np.arange(BAND_WIDTH)
    margin = round(BAND_WIDTH * OVERHANG / (1 + 2 * OVERHANG))
    wave = profile - _smooth(profile, 20)
    wave[: margin - 8] = wave[8 - margin :] = 0
    # First the best pitch that changes evenly, then the small departures of a bent page.
    bends = (
        2 * np.pi * np.linspace(-MAX_BEND, MAX_BEND, 33)[:, None] * (2 * x / BAND_WIDTH - 1) ** 2
    )
    fits = abs(np.fft.fft((wave * np.exp(-1j * bends))[:, ::3], 2 * BAND_WIDTH))
    fits[:, : 6 * 22] = fits[:, 6 * 58 :] = 0  # from 22 to 58 cells across the band, in sixths
    bend, sixths = np.unravel_index(fits.argmax(), fits.shape)
    cells = float(sixths) / 6
    phase = 2 * np.pi * cells * x / BAND_WIDTH + bends[bend]
    turned = wave * np.exp(-1j * phase)
    whole = turned.sum()
    if abs(whole) <= MIN_REGULARITY * abs(wave).sum():
        return None
    reach = 3 * BAND_WIDTH / cells
    local = _smooth(turned.real, reach) + 1j * _smooth(turned.imag, reach)
    phase = phase + np.angle(whole) + _smooth(np.angle(local / whole + 0.5 / BAND_WIDTH), reach / 2)
    turns = np.arange(np.ceil(phase[0] / (2 * np.pi)), phase[-1] / (2 * np.pi))
    centres: Points = np.interp(2 * np.pi * turns, phase, x)
    return centres


def _inked_run(cells: Points, xs: Points) -> slice:
    """The cells that hold the line: a zone's exact width where the ink allows it."""
    strength = cells[:, BAND_HEIGHT // 4 : -BAND_HEIGHT // 4].max(axis=1)
    margin = BAND_WIDTH * OVERHANG / (1 + 2 * OVERHANG)
    inside = np.minimum(xs - margin, BAND_WIDTH - margin - xs) / np.diff(xs).mean()
    usual = max(float(np.median(strength[inside > 0])), 1e-6)
    # For each cell, the evidence that it is a character: its ink, and the detector's opinion.
    evidence = np.minimum(strength / usual, 0.9) - 0.45 + 0.2 * np.clip(inside - 0.2, -3, 1)
    totals = np.r_[0, np.cumsum(evidence)]
    gains = totals[None, :] - totals[:, None]
    lengths = np.arange(len(totals))[None, :] - np.arange(len(totals))[:, None]
    gains = np.where(lengths > 0, gains + 0.7 * np.isin(lengths, list(LINES_BY_WIDTH)), -np.inf)
    start, stop = np.unravel_index(gains.argmax(), gains.shape)
    return slice(int(start), int(stop))


def _middles(cells: Points, xs: Points) -> tuple[Points, float]:
    """The height of each cell's middle, along a curve since pages bend, and the print's height."""
    rows = np.arange(BAND_HEIGHT)
    peaks = (
        BAND_HEIGHT // 4 + cells[:, BAND_HEIGHT // 4 : -BAND_HEIGHT // 4].argmax(axis=1)[:, None]
    )
    blank = cells < 0.45 * np.take_along_axis(cells, peaks, axis=1)
    tops = np.where(blank & (rows < peaks), rows, -1).max(axis=1) + 0.5
    feet = np.where(blank & (rows > peaks), rows, BAND_HEIGHT).min(axis=1) - 0.5
    middles, heights = (tops + feet) / 2, feet - tops
    weights = np.ones(len(xs))
    for _ in range(3):
        curve = np.polyval(np.polyfit(xs, middles, 2, w=weights), xs)
        weights = 1 / np.maximum(abs(curve - middles), 1)
    return curve, float(np.percentile(heights, 70))


def _smooth(values: Points, sigma: float) -> Points:
    return np.asarray(cv2.GaussianBlur(np.ascontiguousarray(values)[None, :], (0, 1), sigma)[0])


def _black_on_white(strip: Pixels) -> Pixels:
    window = (len(strip) // 2 + 1,) * 2
    paper = cv2.blur(cv2.dilate(cv2.blur(strip, (3, 3)), np.ones(window, np.uint8)), window)
    level = strip / np.maximum(paper, 1).astype(np.float32)
    ink = float(np.percentile(level, 2))
    return np.asarray(255 * np.clip((level - ink) / max(1 - ink, 0.05), 0, 1), np.uint8)
