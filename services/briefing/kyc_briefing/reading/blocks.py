"""What every reader produces: paragraphs and tables, each with its place in the document."""

from dataclasses import dataclass, field

from kyc_documents.text import Box


@dataclass(slots=True)
class Cell:
    """`left` and `right` are in any unit that is the same across the table."""

    text: str
    left: float
    right: float
    box: Box | None = None
    place: str = ""  # where that is more exact than the table's own


@dataclass(slots=True)
class Table:
    rows: list[list[Cell]]  # without empty cells
    place: str
    page: int | None = None
    spans: bool = False  # whether a heading's edges say exactly which columns it covers


@dataclass(slots=True)
class Paragraph:
    text: str
    place: str
    page: int | None = None
    words: list[tuple[int, Box]] = field(default_factory=list)  # by offset in the text


Block = Paragraph | Table


@dataclass
class Reading:
    blocks: list[Block]
    # The size of each page that can be shown as a picture, in the unit of its boxes.
    page_sizes: dict[int, tuple[float, float]] = field(default_factory=dict)
    scanned_pages: list[int] = field(default_factory=list)
    unread_pages: list[int] = field(default_factory=list)


def tidy(text: str) -> str:
    return " ".join(text.replace("\u200b", "").replace("\xad", "").split())


_OPENERS = {"$", "€", "£", "¥", "₹", "US$", "(", "$(", "($", "$ ("}
_CLOSERS = {"%", ")", ")%", "%)", ") %"}


def joined(cells: list[Cell]) -> list[Cell]:
    """A row in which a sign that was set in a cell of its own has rejoined its number."""
    row: list[Cell] = []
    opener = ""
    for cell in cells:
        if cell.text in _OPENERS:
            opener += cell.text
        elif cell.text in _CLOSERS and row and row[-1].text.rstrip(")")[-1:].isdigit():
            row[-1].text += cell.text
        elif cell.text:
            cell.text, opener = opener + cell.text, ""
            row.append(cell)
    return row
