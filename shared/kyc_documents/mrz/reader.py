"""Reads the machine-readable zone from a photo or scan, whichever way up it is."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from kyc_documents import recogniser
from kyc_documents.images import Pixels, Points, grey
from kyc_documents.mrz.grid import Line, find_blocks
from kyc_documents.mrz.layouts import CHARACTERS, FILLER, LINES_BY_WIDTH, TD3
from kyc_documents.mrz.repair import Zone, decode
from kyc_documents.mrz.shapes import differences, find_fillers
from kyc_documents.ocr import find_lines
from kyc_documents.recogniser import LINE_HEIGHT, STEP, Scores

# Ways to show a line to the recogniser: pixels for a cell, and the print's share of the height.
LOOKS = ((17, 0.6), (22, 0.7), (19, 0.52))
MIN_FILLERS = 2
SURE = 0.75
MIN_MEAN_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Found:
    zone: Zone
    lines: list[Line]  # upright, in the image's pixels

    @property
    def degrees(self) -> float:
        """How far the zone is turned clockwise."""
        x, y = np.sum([line.centres[-1] - line.centres[0] for line in self.lines], axis=0)
        return float(np.degrees(np.arctan2(y, x)))

    def outline(self, span: range) -> Points:
        """Points that surround the characters at these positions."""
        points = []
        for position in span:
            row, column = divmod(position, self.zone.layout.width)
            line = self.lines[row]
            across = (line.centres[-1] - line.centres[0]) / (len(line) - 1)
            reach = np.array([(-0.6, -0.7), (0.6, -0.7), (0.6, 0.7), (-0.6, 0.7)])
            points.append(line.centres[column] + reach @ np.array([across, line.down]))
        return np.vstack(points)


@dataclass(frozen=True)
class Search:
    found: Found | None = None
    cut_off: bool = False  # part of a zone was seen, running out of the image


def find_zone(image: Pixels, detect_side: int) -> Search:
    """A zone whose check digits are right, or else the nearest to one."""
    pixels = grey(image)
    invalid, cut_off = [], False
    for block in find_blocks(pixels, find_lines(image, detect_side)):
        lines = _whole_zone(block)
        found = _read(pixels, lines) if lines else None
        if found and found.zone.text[0] == "P" and found.zone.layout != TD3:
            cut_off = True  # a passport's zone, cut down to the width of a card's
        elif found and not found.zone.failed_checks:
            return Search(found)
        elif found:
            invalid.append(found)
        else:
            cut_off = cut_off or _is_cut_off(pixels, block)
    return Search(
        min(invalid, key=lambda each: len(each.zone.failed_checks), default=None), cut_off
    )


def _whole_zone(block: list[Line]) -> list[Line] | None:
    for width, count in LINES_BY_WIDTH.items():
        lines = [line for line in block if len(line) == width]
        if len(lines) == count:
            return lines
    return None


def _is_cut_off(image: Pixels, block: list[Line]) -> bool:
    """Whether lines that are not a whole zone are part of one, at the edge of the image."""
    upright, fillers = find_fillers(image, block)
    if sum(each.sum() for each in fillers) < 2 * MIN_FILLERS:
        return False
    foot = upright[-1].centres + 2.5 * upright[-1].down
    below = bool((foot < 0).any() or (foot > image.shape[1::-1]).any())
    return below or any(line.clipped for line in block)


def _read(image: Pixels, lines: list[Line]) -> Found | None:
    """Look again, another way, at lines that are in doubt, and average what was seen."""
    lines, fillers = find_fillers(image, lines)
    if sum(each.sum() for each in fillers) < MIN_FILLERS:
        return None
    width, unlike = len(lines[0]), differences(image, lines)
    seen: list[list[Scores]] = [[] for _ in lines]
    doubtful = set(range(len(lines)))
    for look in LOOKS:
        for row in doubtful:
            seen[row].append(_chances(image, lines[row], fillers[row], *look))
        chances = np.vstack([np.mean(each, axis=0) for each in seen])
        zone, sureness = decode(chances, unlike, width)
        if sureness.mean() < MIN_MEAN_CONFIDENCE:
            return None
        doubtful = {int(position) // width for position in np.flatnonzero(sureness < SURE)}
        if zone.failed_checks or zone.repaired:
            doubtful |= {zone.layout.spans[name].start // width for name in ("number", "birth")}
        if not doubtful:
            break
    return Found(zone, lines)


def _chances(image: Pixels, line: Line, fillers: Scores, cell_width: int, fill: float) -> Scores:
    """For each cell of the line, the chance of each character."""
    strip = line.strip(image, cell_width, LINE_HEIGHT, fill)
    # The recogniser is shown only the ends of a run of fillers, which halves its work.
    shown = np.flatnonzero(~(fillers & np.r_[False, fillers[:-1]] & np.r_[fillers[1:], False]))
    strip = strip[
        :,
        np.isin(
            (np.arange(strip.shape[1]) - cell_width // 2) // cell_width, [-1, *shown, len(line)]
        ),
    ]
    columns, meanings = _columns()
    steps = recogniser.character_scores(strip)[:, columns] @ meanings
    cells = ((np.arange(len(steps)) + 0.5) * STEP - cell_width / 2) // cell_width
    chances = np.zeros((len(line), len(CHARACTERS)))
    chances[shown] = [steps[cells == cell].max(axis=0) for cell in range(len(shown))]
    chances[fillers, CHARACTERS.index("C")] *= 0.3  # what a blurred filler is taken for
    chances[:, CHARACTERS.index(FILLER)] += np.where(fillers, 0.6, 0.01)
    result: Scores = chances / chances.sum(axis=1, keepdims=True)
    return result


@cache
def _columns() -> tuple[list[int], Scores]:
    """The recogniser's characters that can stand for a zone's, and which each stands for."""
    stands_for = {character: character for character in CHARACTERS}
    stands_for |= {character.lower(): character for character in CHARACTERS}
    stands_for |= dict.fromkeys("＜‹〈く≤«", FILLER) | {"l": "I", "Ñ": "N"}
    alphabet = recogniser.alphabet()
    columns = [index for index, character in enumerate(alphabet) if character in stands_for]
    meant = [CHARACTERS.index(stands_for[alphabet[index]]) for index in columns]
    return columns, np.eye(len(CHARACTERS), dtype=np.float32)[meant]
