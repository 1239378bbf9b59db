"""Text with its place on a page, whether it came from a PDF or from OCR."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

# A gap wider than this many line heights separates columns, not words.
COLUMN_GAP = 1.0
MIN_OWN_WORDS = 12  # fewer are a scanner's stamp on a picture of the page


class Box(NamedTuple):
    """Measured from the top left of the page: in pixels, or in points for a PDF's own text."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @classmethod
    def around(cls, boxes: Iterable[Box]) -> Box:
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    def as_fractions(self, width: float, height: float) -> Box:
        """The same box, from 0 to 1 across and down a page of this size."""
        sizes = (width, height, width, height)
        edges = (min(max(edge / size, 0), 1) for edge, size in zip(self, sizes, strict=True))
        return Box(*(round(float(edge), 4) for edge in edges))


@dataclass(frozen=True, slots=True)
class Text:
    """A word, or a line: the words that stand together in one column."""

    text: str
    box: Box
    confidence: float = 1.0


@dataclass(frozen=True)
class TextPage:
    number: int  # from 1
    width: float
    height: float
    words: list[Text]

    @property
    def is_typeset(self) -> bool:
        return len(self.words) >= MIN_OWN_WORDS

    @property
    def lines(self) -> list[Text]:
        return [line for row in rows_of(self.words) for line in lines_of(row)]


def rows_of[Placed: Text](texts: Iterable[Placed]) -> list[list[Placed]]:
    """Group what stands at one height: rows from the top, each from the left."""
    rows: list[list[Placed]] = []
    for text in sorted(texts, key=lambda each: each.box.middle):
        first = rows[-1][0].box if rows else None
        if first and text.box.middle - first.middle < min(first.height, text.box.height) / 2:
            rows[-1].append(text)
        else:
            rows.append([text])
    return [sorted(row, key=lambda each: each.box.left) for row in rows]


def lines_of(row: list[Text]) -> list[Text]:
    """Join the words of one row, breaking where a gap marks another column."""
    runs: list[list[Text]] = []
    for word in row:
        last = runs[-1][-1].box if runs else None
        if last and word.box.left - last.right < COLUMN_GAP * min(last.height, word.box.height):
            runs[-1].append(word)
        else:
            runs.append([word])
    return [
        Text(
            " ".join(word.text for word in run),
            Box.around(word.box for word in run),
            min(word.confidence for word in run),
        )
        for run in runs
    ]
