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
    scale: int = 0  # the power of ten by which a spreadsheet's format has divided its number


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
    unread_pictures: list[str] = field(default_factory=list)  # the places of large ones


# Invisible marks go, and full-width digits and signs become ordinary ones.
_PLAIN = {0x200B: None, 0xAD: None} | {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}


def tidy(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_PLAIN)).split())


_OPENERS = {"$", "€", "£", "¥", "₹", "US$", "(", "$(", "($", "$ ("}
_NUMBER_ENDS = set("0123456789—–-")
_CLOSERS = {"%", ")", ")%", "%)", ") %"}


def joined(cells: list[Cell]) -> list[Cell]:
    """A row in which a sign that was set in a cell of its own has rejoined its number."""
    if all(cell.text in ("$", "€", "£", "%", "") for cell in cells):
        return [cell for cell in cells if cell.text]  # a row of headings that are only units
    row: list[Cell] = []
    opener = ""
    cells = [cell for cell in cells if cell.text]
    for cell, following in zip(cells, [*cells[1:], cells[-1]], strict=True):
        if cell.text in _OPENERS and any(c.isdigit() or c in "—–-(" for c in following.text[:2]):
            opener += cell.text
        elif cell.text in _CLOSERS and row and row[-1].text.rstrip(")")[-1:] in _NUMBER_ENDS:
            row[-1].text += cell.text
        else:
            cell.text, opener = opener + cell.text, ""
            row.append(cell)
    return row
