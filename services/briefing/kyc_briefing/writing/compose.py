"""Lays out a brief. Every figure in it is printed by code, from the ledger."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from kyc_briefing.writing import quotes
from kyc_briefing.writing.conflicts import Conflict, find_conflicts
from kyc_briefing.writing.coverage import Coverage
from kyc_briefing.writing.metrics import METRICS, Slot, company_figures
from kyc_briefing.writing.sources import Cited, Document, Sources, escaped

MAX_NAMES = 3
MAX_PERIODS = 4  # columns in one table


@dataclass
class Draft:
    title: str
    markdown: str
    coverage: list[dict[str, Any]]
    conflicts: list[dict[str, Any]]
    fixed: list[str]  # lines that hold numbers, but no figures: names, the focus and counts
    required: list[str]  # lines that an edit must keep
    focus: str = ""
    figures: list[dict[str, Any]] = field(default_factory=list)  # those that it cites
    findings: list[dict[str, Any]] = field(default_factory=list)
    withheld: dict[str, int] = field(default_factory=dict)  # the model's statements, by fault


class Analysis:
    """What code finds in the documents, with no model."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.headlines = {document: company_figures(document) for document in sources.reports}
        self.conflicts = find_conflicts(sources, self.headlines)
        self.topics = [quotes.by_topic(self.by_age(each)) for each in sources.companies]

    def by_age(self, documents: list[Document]) -> list[Document]:
        def latest(document: Document) -> int:
            return max((month for _, month, _ in self.headlines[document]), default=0)

        return sorted(documents, key=latest)

    def latest(self, documents: list[Document]) -> list[Cited]:
        """The company's usual measures, as the newest document that has each gives it."""
        found: dict[str, tuple[tuple[int, int], Cited]] = {}
        for document in self.by_age(documents):
            for (metric, month, months), ranked in self.headlines[document].items():
                if metric.name not in found or (month, months or 0) >= found[metric.name][0]:
                    found[metric.name] = (month, months or 0), ranked[0]
        return [found[metric.name][1] for metric in METRICS if metric.name in found]


def compose(
    analysis: Analysis, coverage: list[Coverage], points: list[str], focus: str, notices: list[str]
) -> Draft:
    """`points` are the model's statements, already printed and verified."""
    sources = analysis.sources
    fixed: list[str] = []

    def keep(line: str) -> str:
        fixed.append(line)
        return line

    blocks = [keep(f"# {escaped(_title(analysis))}")]
    if focus:
        blocks.append(keep(f"Focus: {escaped(focus)}"))
    overview = keep(_overview(coverage, analysis.conflicts))
    blocks += [overview, *map(keep, notices)]
    if points:
        lead = "Written by a language model. Code printed and checked each figure."
        blocks += ["## Summary", lead, "\n".join(f"- {point}" for point in points)]
    if focus:
        found, figures = quotes.on_focus(list(sources.reports), focus)
        blocks += ["## On the focus", *(quote.printed for quote in found)]
        blocks.append("\n".join(f"- {each.printed()}" for each in figures))
        if not found and not figures:
            blocks.append("No sentence or table in the documents uses the words of the focus.")
    for documents, topics in zip(sources.companies, analysis.topics, strict=True):
        name = escaped(sources.company_of(documents) or "The company")
        blocks.append(keep(f"## {name}"))
        for topic, found in topics.items():
            blocks += [f"### {topic}", *(quote.printed for quote in found)]
        for document in reversed(analysis.by_age(documents)):
            if tables := _key_figures(document, analysis.headlines[document]):
                blocks += [
                    keep(f"### {document.id}: key figures in {escaped(document.name)}"),
                    *tables,
                ]
    required = [keep(each.line) for each in coverage]
    blocks += ["## Coverage", "\n".join(required)]
    if analysis.conflicts:
        blocks += [
            "## Conflicting figures",
            _conflict_table([c for c in analysis.conflicts if c.usual]),
        ]
        if others := [conflict for conflict in analysis.conflicts if not conflict.usual]:
            blocks += ["### Other line items", _conflict_table(others)]
    return Draft(
        _title(analysis),
        "\n\n".join(filter(None, blocks)) + "\n",
        [asdict(each) for each in coverage],
        [conflict.as_json() for conflict in analysis.conflicts],
        fixed,
        required,
        focus,
    )


def _title(analysis: Analysis) -> str:
    sources = analysis.sources
    names = [name for each in sources.companies if (name := sources.company_of(each))]
    more = " and others" * (len(names) > MAX_NAMES)
    return "Due-diligence brief" + (f": {', '.join(names[:MAX_NAMES])}{more}" if names else "")


def _overview(coverage: list[Coverage], conflicts: list[Conflict]) -> str:
    statuses = Counter(each.status for each in coverage)
    counts = ", ".join(
        f"{statuses[s]} {s}" for s in ("complete", "partial", "failed") if statuses[s]
    )
    return f"Documents: {counts}. Conflicting figures: {len(conflicts) or 'none found'}."


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if rows else ""


def _key_figures(document: Document, headlines: dict[Slot, list[Cited]]) -> list[str]:
    best = {slot: ranked[0] for slot, ranked in headlines.items()}
    if not best:  # such as a bank statement: its largest amounts are the best guide
        amounts = [each for each in document.figures() if (each.figure.unit or "")[:3].isupper()]
        largest = sorted(amounts or document.figures(), key=lambda c: -abs(c.figure.value))[:8]
        return ["\n".join(f"- {each.printed()}" for each in largest)] if largest else []
    tables = []
    years = {month for _, month, months in best if months == 12}
    for balance in (False, True):
        slots = {slot: cited for slot, cited in best.items() if slot[0].balance == balance}
        counts = Counter(slot[1:] for slot in slots)
        periods = [period for period in counts if counts[period] > max(counts.values()) / 3]
        if document.report and document.report.annual:  # leave out its quarters
            periods = [p for p in periods if p[0] in years and p[1] in (0, 12)] or periods
        periods = sorted(periods, key=lambda p: (p[0], p[1] or 0), reverse=True)[:MAX_PERIODS]
        names = [
            Counter(c.figure.period.name for s, c in slots.items() if s[1:] == p).most_common(1)[0][
                0
            ]
            for p in periods
        ]
        rows = []
        for metric in METRICS:
            cited = [slots.get((metric, *period)) for period in periods]
            if label := next((each.label for each in cited if each), None):
                cells = zip(cited, names, strict=True)
                rows.append([label, *(c.printed([label, name]) if c else "" for c, name in cells)])
        tables.append(_table(["Position" if balance else "Results", *names], rows))
    return [table for table in tables if table]


def _conflict_table(conflicts: list[Conflict]) -> str:
    rows = []
    for conflict in conflicts:
        known = [escaped(conflict.metric), conflict.figures[0].figure.period.name]
        rows.append([*known, " against ".join(each.printed(known) for each in conflict.figures)])
    return _table(["Figure", "Period", "Values given"], rows)
