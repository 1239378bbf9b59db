"""Finds different values for the same metric and period. It never chooses between them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from kyc_briefing.ledger.figure import Figure
from kyc_briefing.writing import metrics
from kyc_briefing.writing.metrics import METRICS, Metric, Slot, plain_words
from kyc_briefing.writing.sources import Cited, Document, Sources

# Labels that mean one thing in one table and another in the next.
_VAGUE = re.compile(
    r"(?:total|other|net|current|deferred|balances?|beginning|ending|basic|diluted|additions|shares"
    r"|and|of|at|end|period|year|items|thereafter|amount|revenue|sales|cash|\d+| )*"
)


@dataclass(frozen=True)
class Conflict:
    metric: str
    figures: list[Cited]
    usual: bool  # whether it is one of the usual measures
    repeats: list[Cited]  # other places at which the documents give the metric

    def as_json(self) -> dict[str, object]:
        period = self.figures[0].figure.period
        return {
            "metric": self.metric,
            "period": period.name,
            "period_end": period.end,
            "figures": [{**each.as_json(), "also_at": self._also(each)} for each in self.figures],
        }

    def _also(self, cited: Cited) -> list[str]:
        same = (
            each.figure.location
            for each in self.repeats
            if each.document is cited.document and each.figure.value == cited.figure.value
        )
        return [place for place in dict.fromkeys(same) if place != cited.figure.location]


def find_conflicts(
    sources: Sources, headlines: dict[Document, dict[Slot, list[Cited]]]
) -> list[Conflict]:
    conflicts = []
    for documents in sources.companies:
        slots: dict[Slot, list[Cited]] = {}
        for document in documents:
            has_parts = _has_parts(document)
            for slot, ranked in headlines[document].items():
                slots.setdefault(slot, []).extend(_stated(ranked, has_parts))
            for slot, cited in _other_figures(document):
                slots.setdefault(slot, []).append(cited)
        for slot in sorted(slots, key=_importance):
            if any(_differ(a.figure, b.figure, slot[0]) for a, b in combinations(slots[slot], 2)):
                usual = slot[0] in METRICS
                name = slot[0].name if usual else slots[slot][0].figure.label
                repeats = [each for d in documents for each in headlines[d].get(slot, ())]
                conflicts.append(Conflict(name, slots[slot], usual, repeats))
    return conflicts


def _importance(slot: Slot) -> tuple[int, int, int]:
    metric, month, months = slot
    return METRICS.index(metric) if metric in METRICS else len(METRICS), -(months or 0), -month


def _differ(one: Figure, other: Figure, metric: Metric) -> bool:
    if one.unit and other.unit and one.unit[:3] != other.unit[:3]:
        return False  # the same amount, perhaps, in another currency
    if metric not in METRICS and abs(one.value) == abs(other.value):
        return False  # one table subtracts a cost that another lists
    return not metrics.agree(one, other)


def _has_parts(document: Document) -> bool:
    passages = document.report.passages if document.report else ()
    return any(re.search(r"(?i)segment|division|subsidiar", each.text) for each in passages)


def _stated(ranked: list[Cited], has_parts: bool) -> list[Cited]:
    """The values that one document gives: its best, and any that must also be the company's."""
    best = ranked[0]
    earlier = next((each for each in ranked if metrics.was_superseded(each.figure)), None)
    if earlier and not metrics.agree(earlier.figure, best.figure):
        # Cite the table that shows the change, since it gives the reason.
        beside = (each for each in ranked if each.figure.block == earlier.figure.block)
        return [earlier, next((e for e in beside if metrics.agree(e.figure, best.figure)), best)]
    stated = [best]
    for each in () if has_parts else ranked[1:20]:
        same_place = each.figure.in_table and each.figure.block == best.figure.block
        # Two tables with the same rows under different titles are about different things.
        twins = (
            each.figure.in_table and best.figure.in_table and each.figure.title != best.figure.title
        )
        if not (same_place or twins or any(metrics.agree(each.figure, s.figure) for s in stated)):
            stated.append(each)
    return stated


def _other_figures(document: Document) -> Iterator[tuple[Slot, Cited]]:
    """Any other figure, by its label, if the label has only one value in its document."""
    has_statements = any(metrics.in_a_statement(each.figure) for each in document.figures())
    found: dict[Slot, list[Cited]] = {}
    for cited in document.figures():
        figure = cited.figure
        if figure.period.month is None or (has_statements and not metrics.in_a_statement(figure)):
            continue
        if metrics.metric_named(figure.row, figure.group) or metrics.was_superseded(figure):
            continue
        if _VAGUE.fullmatch(plain_words(figure.row)) or metrics.is_about_a_part(figure):
            continue
        # An amount and its share of sales often stand under one label.
        name = plain_words(f"{figure.group} {figure.row}") + "%" * (figure.unit == "%")
        if slot := metrics.slot_of(Metric(name, ""), cited):
            found.setdefault(slot, []).append(cited)
    for slot, same in found.items():
        if all(metrics.agree(same[0].figure, each.figure) for each in same[1:]):
            yield slot, same[0]
