"""Which lines of a page stand beside, above and below one another."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from kyc_documents.text import Box, Text

# In line heights. OCR's boxes are taller than a PDF's for the same print, so these are generous.
NEXT_LINE = 2.3
ALIGNED = 1.6
LEVEL = 0.45


class Layout:
    def __init__(self, lines: Iterable[Text], height: float) -> None:
        self.lines = sorted(lines, key=lambda line: (line.box.middle, line.box.left))
        self.height = height
        self._middles = [line.box.middle for line in self.lines]
        self._tallest = max((line.box.height for line in self.lines), default=0)

    def right_of(self, line: Text) -> Text | None:
        beside = (each for each in self._row(line) if each.box.left > _centre(line.box))
        return min(beside, key=lambda each: each.box.left, default=None)

    def left_of(self, line: Text) -> Text | None:
        beside = (each for each in self._row(line) if each.box.right < _centre(line.box))
        return max(beside, key=lambda each: each.box.right, default=None)

    def below(self, line: Text, within: float = NEXT_LINE) -> Text | None:
        return self._nearest(line, within, 1)

    def above(self, line: Text, within: float = NEXT_LINE) -> Text | None:
        return self._nearest(line, within, -1)

    def _row(self, line: Text) -> list[Text]:
        near = self._near(line, LEVEL)
        return [each for each in near if each is not line and _level(each.box, line.box)]

    def _near(self, line: Text, heights: float) -> list[Text]:
        """The only lines that can be within so many line heights, up or down."""
        reach = heights * (line.box.height + self._tallest) / 2
        start = bisect_left(self._middles, line.box.middle - reach)
        return self.lines[start : bisect_right(self._middles, line.box.middle + reach)]

    def _nearest(self, line: Text, within: float, direction: int) -> Text | None:
        """The next line up or down the same column; the leftmost, if several share its row."""
        box = line.box
        column = [
            each
            for each in self._near(line, within)
            if 0 < (each.box.middle - box.middle) * direction < within * _size(each.box, box)
            and min(each.box.right, box.right) > max(each.box.left, box.left)
            and not _level(each.box, box)
        ]
        if not column:
            return None
        first = min(column, key=lambda each: abs(each.box.middle - box.middle))
        row = (each for each in column if _level(each.box, first.box))
        return min(row, key=lambda each: abs(each.box.left - box.left))


def aligned(one: Box, other: Box) -> bool:
    """Whether two lines share a left edge, a right edge or a centre."""
    offsets = one.left - other.left, one.right - other.right, _centre(one) - _centre(other)
    return min(map(abs, offsets)) < ALIGNED * _size(one, other)


def gap(left: Text, right: Text) -> float:
    """The space between two lines of one row, in line heights."""
    return (right.box.left - left.box.right) / _size(left.box, right.box)


def _level(one: Box, other: Box) -> bool:
    return abs(one.middle - other.middle) < LEVEL * _size(one, other)


def _size(one: Box, other: Box) -> float:
    return max((one.height + other.height) / 2, 1e-3)


def _centre(box: Box) -> float:
    return (box.left + box.right) / 2
