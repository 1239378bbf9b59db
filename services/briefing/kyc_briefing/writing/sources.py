"""A brief's documents, and the only way in which their figures are printed."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from kyc_briefing.ledger.entity import entity_key
from kyc_briefing.ledger.figure import Figure, Report

FIGURE_ID = r"D\d{1,4}-F\d{1,8}"
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    printable = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable.split()))


@dataclass(frozen=True, eq=False)
class Document:
    id: str  # D1, D2 and so on, in the order given
    name: str
    report: Report | None = None
    problem: str | None = None  # a reason code, if there is no report
    same_as: str | None = None  # an earlier document with the same bytes, which stands for it

    def figures(self) -> Iterator[Cited]:
        for number, figure in enumerate(self.report.figures if self.report else (), 1):
            yield Cited(f"{self.id}-F{number}", self, figure)


@dataclass(frozen=True, slots=True)
class Cited:
    id: str
    document: Document
    figure: Figure

    @property
    def label(self) -> str:
        return escaped(self.figure.label) or "Unlabelled"

    @property
    def source(self) -> str:
        return f"{self.document.id}, {escaped(self.figure.location)}"

    def caption(self, known: Collection[str] = ()) -> str:
        """What follows the value. A table's own cells may already give the label or period."""
        facts = [fact for fact in (self.label, self.figure.period.name) if fact not in known]
        return f" ({', '.join(facts)}; {self.source})" if facts else f" ({self.source})"

    def printed(self, known: Collection[str] = ()) -> str:
        return f"[{self.figure.printed}](#{self.id}){self.caption(known)}"

    def as_json(self) -> dict[str, object]:
        figure = self.figure
        return {
            "id": self.id,
            "doc_id": self.document.id,
            "document": self.document.name,
            "label": figure.label,
            "value": f"{figure.value:f}",
            "unit": figure.unit,
            "scale": figure.scale,
            "printed": figure.printed,
            "period_end": figure.period.end,
            "period_months": figure.period.months,
            "period": figure.period.name,
            "section": figure.title,
            "location": figure.location,
            "quote": figure.quote,
        }


class Sources:
    def __init__(self, documents: list[Document]) -> None:
        self.documents = documents
        self.by_id = {document.id: document for document in documents}
        self.reports = {document: document.report for document in documents if document.report}

    def find(self, figure_id: str) -> Cited | None:
        document_id, _, number = figure_id.partition("-F")
        document = self.by_id.get(document_id)
        figures = document.report.figures if document and document.report else []
        if not (document and number.isdecimal() and 0 < int(number) <= len(figures)):
            return None
        return Cited(figure_id, document, figures[int(number) - 1])

    @cached_property
    def companies(self) -> list[list[Document]]:
        """The documents by company. One that names none joins the only company, if there is one."""
        groups: dict[str, list[Document]] = {}
        named = {entity_key(report.entity) for report in self.reports.values()} - {""}
        only = min(named) if len(named) == 1 else ""
        for document, report in self.reports.items():
            groups.setdefault(entity_key(report.entity) or only, []).append(document)
        return list(groups.values())

    def company_of(self, documents: list[Document]) -> str | None:
        return next(filter(None, (self.reports[each].entity for each in documents)), None)

    @cached_property
    def locations(self) -> set[str]:
        """Every place that a statement may give as its source."""
        return {
            f"{document.id}, {escaped(each.location)}"
            for document, report in self.reports.items()
            for places in (report.passages, report.sections)
            for each in places
        }
