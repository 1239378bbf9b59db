"""The ledger: a report's figures, each with its meaning and its place."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from kyc_briefing.ledger.amounts import SCALE_NAMES
from kyc_briefing.ledger.periods import Period

LEDGER_VERSION = 1  # raise it whenever the same file would give other figures or sections
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "INR": "₹"}


@dataclass(slots=True)
class Figure:
    number: str  # signed, with the decimals that were printed, before the scale
    scale: int  # a power of ten
    unit: str | None
    period: Period
    # What it measures: the row's own words, the heading over that row, and the column's heading.
    row: str
    group: str = ""
    column: str = ""
    # Its place: a block of the report, and either a cell or a stretch of characters in it.
    block: int = 0
    at: tuple[int, int] = (0, 0)
    location: str = ""
    quote: str = ""
    page: int | None = None  # only where the page can be shown as a picture
    box: tuple[float, ...] | None = None  # left, top, right, bottom, as shares of the page
    in_table: bool = False
    title: str = ""  # of its table, or the heading over its paragraph

    @property
    def value(self) -> Decimal:
        return Decimal(self.number).scaleb(self.scale)

    @property
    def step(self) -> Decimal:
        """The worth of its last printed digit."""
        return Decimal(1).scaleb(self.scale - len(self.number.partition(".")[2]))

    @property
    def label(self) -> str:
        repeats = self.group.casefold() in self.row.casefold()
        label = self.row if repeats else f"{self.group}: {self.row}".removesuffix(": ")
        return f"{label} – {self.column}" if label and self.column else label or self.column

    @property
    def printed(self) -> str:
        """The only spelling that a brief may use."""
        number, unit = Decimal(self.number), self.unit or ""
        text = f"{abs(number):,f}" + (f" {SCALE_NAMES[self.scale]}" if self.scale else "")
        currency = unit[:3]
        if currency.isupper() and currency.isalpha():
            text = _SIGNS.get(currency, f"{currency} ") + text + unit[3:].replace("/", " per ")
        elif unit:
            text += unit if unit == "%" else f" {unit}"
        return f"-{text}" if number < 0 else text


@dataclass(slots=True)
class Section:
    """As much of a report as a model reads at once."""

    title: str
    location: str
    blocks: tuple[int, int]  # from, and up to but not including
    figures: tuple[int, int]


@dataclass(slots=True)
class Passage:
    """A block as text: a paragraph, or a table's rows of cells."""

    location: str
    text: str = ""
    rows: list[list[str]] = field(default_factory=list)
    # Each cell's left and right, to draw a table that has no page to show.
    edges: list[list[tuple[float, float]]] = field(default_factory=list)


@dataclass
class Report:
    entity: str | None  # the company that it is about
    figures: list[Figure]  # a figure's number, in an ID, is its index here plus one
    sections: list[Section]
    passages: list[Passage]
    annual: bool  # whether a period of unstated length is likely to be a year
    page_sizes: list[tuple[float, float]]  # of a PDF
    scanned_pages: list[int]
    unread_pages: list[int]
    unread_pictures: list[str]  # the places of large ones, which may hold figures
    version: int = LEDGER_VERSION  # a stored ledger is never rebuilt: briefs refer into it

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Report:
        figures = [Figure(**{**f, "period": Period(**f["period"])}) for f in data["figures"]]
        sections = [Section(**each) for each in data["sections"]]
        passages = [Passage(**each) for each in data["passages"]]
        return cls(**{**data, "figures": figures, "sections": sections, "passages": passages})
