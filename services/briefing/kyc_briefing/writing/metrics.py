"""The usual measures of a company, under the many names that reports give them."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from kyc_briefing.ledger.figure import Figure
from kyc_briefing.writing.sources import Cited, Document


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    words: str  # a pattern for a label, as `plain_words` spells it
    balance: bool = False  # measured at a moment, not over a period
    per_share: bool = False


_RESULT = "(?:income|profit|earnings|loss)"
_EPS = rf"(?:eps|(?:net )?{_RESULT} per (?:common |ordinary )?share(?: eps)?)"
_SALES = "(?:net |operating )?(?:sales|revenues?|turnover)(?: to customers| from operations)?"
REVENUE = Metric("Revenue", _SALES)
METRICS = (
    REVENUE,
    Metric("Gross profit", "gross (?:profit|margin)"),
    Metric("Operating income", rf"operating {_RESULT}|{_RESULT} from operations"),
    Metric(
        "Income before tax",
        rf"{_RESULT} before (?:provision for )?(?:income )?tax(?:es|ation)?(?: on income)?",
    ),
    Metric("Net income", rf"net {_RESULT}|{_RESULT} (?:for the (?:year|period)|after tax)"),
    Metric("Diluted earnings per share", rf"diluted {_EPS}|{_EPS} diluted", per_share=True),
    Metric("Basic earnings per share", rf"basic {_EPS}|{_EPS}(?: basic)?", per_share=True),
    Metric(
        "Operating cash flow",
        r"(?:net )?cash (?:flows? )?(?:provided by|generated (?:by|from)|used in|from)"
        r" operating activities|operating cash flow",
    ),
    Metric("Cash", "cash and cash equivalents|cash at bank(?: and in hand)?", balance=True),
    Metric("Total assets", "total assets", balance=True),
    Metric("Long-term debt", "long term debt|total (?:debt|borrowings)", balance=True),
    Metric("Total liabilities", "total liabilities", balance=True),
    Metric("Total equity", "(?:total |total sharehold|total stockhold)(?:ers )?equity", True),
    Metric("Employees", "(?:number of )?employees|headcount", balance=True),
)
_WHOLE = [
    (re.compile(rf"(?:total |consolidated |reported |group |gaap )*(?:{metric.words})"), metric)
    for metric in METRICS
]
_SALES_HEADING = re.compile(rf"{_SALES}(?: by .*)?")
_ALL = re.compile(r"(?:total|worldwide|consolidated|group| )+")
_PLAIN_COLUMN = re.compile(r"(?:amount|total|consolidated|group|actual|value|ended|usd|eur|gbp| )*")
_PREVIOUS = re.compile(r"\b(?:previously|originally) (?:reported|stated)\b|\bas reported\b")
_REVISED = re.compile(r"\b(?:restated|recast|revised|as adjusted)\b")
_STATEMENT = re.compile(
    r"statements? of (?:consolidated )?(?:income|operations|earnings|cash|financial|profit)"
    r"|income statement|balance sheet|profit and loss|cash flows? statement",
    re.I,
)
_A_PART = re.compile(
    r"segment|division|geograph|region|pro forma|guarantor|consolidating|parent company|acqui[rs]"
    r"|discontinued|held for sale|non-gaap|adjusted|outlook|guidance|joint venture|equity method"
    r"|\b(?:americas?|europe|emea|asia|apac|china|japan|canada|united states|international)\b",
    re.I,
)
# Headings over rows that do not make those rows a part of the company.
_PLAIN_GROUP = re.compile(
    r"assets|liabilities|equity|activities|expenses|costs|income|earnings|per share|revenue|sales"
    r"|results|data|highlights|numerator|commitments|statement|balance sheet|profit|reserves|^$"
)


@lru_cache(maxsize=16384)
def plain_words(label: str) -> str:
    """Lower-case words, without the alternatives in "Net income/(loss)"."""
    label = re.sub(r"/?\((?:loss|income|earnings|profit|used \w+|deficit)\)/?", " ", label.lower())
    return " ".join(re.findall(r"[^\W_]+|%", label.replace("’", "").replace("'", "")))


@lru_cache(maxsize=16384)
def metric_named(row: str, group: str = "") -> Metric | None:
    """The metric that a label names, whichever part of the company it is for."""
    row, group = plain_words(row), plain_words(group)
    if _ALL.fullmatch(row):
        return REVENUE if _SALES_HEADING.fullmatch(group) else None
    kind = re.fullmatch(rf"(basic|diluted)(?: {_RESULT})?", row)
    if kind and re.search(rf"^{_EPS}|^per share", group):
        row = f"{kind[1]} eps"
    return next((metric for pattern, metric in _WHOLE if pattern.fullmatch(row)), None)


def is_restatement(figure: Figure) -> bool:
    """Whether its column shows it as it was first reported, or as it was later changed."""
    column = plain_words(figure.column)
    changed = _PREVIOUS.search(column) or _REVISED.search(column)
    return bool(changed) and not re.search(r"impact|effect|adjustments", column)


def was_superseded(figure: Figure) -> bool:
    return bool(_PREVIOUS.search(plain_words(figure.column)))


def is_about_a_part(figure: Figure) -> bool:
    """Whether it may be about a segment, a region or a forecast, and not the whole company."""
    if not (_PLAIN_COLUMN.fullmatch(plain_words(figure.column)) or is_restatement(figure)):
        return True
    if not figure.in_table:
        return bool(_A_PART.search(f"{figure.title} {figure.quote}"))
    if _ALL.fullmatch(plain_words(figure.row)) and _SALES_HEADING.fullmatch(
        plain_words(figure.group)
    ):
        return False
    named = _A_PART.search(f"{figure.group} {figure.title} {figure.column}")
    return bool(named) or not _PLAIN_GROUP.search(plain_words(figure.group))


def in_a_statement(figure: Figure) -> bool:
    return figure.in_table and bool(_STATEMENT.search(figure.title))


def signed(figure: Figure) -> Decimal:
    """A net loss of 5 is a net income of -5."""
    words = plain_words(figure.row)
    only_loss = re.search(r"\bloss\b|used in", words) and not re.search(
        r"income|profit|earn", words
    )
    return -abs(figure.value) if only_loss else figure.value


def agree(one: Figure, other: Figure) -> bool:
    """Whether the two could be one amount, rounded differently."""
    steps = one.step, other.step
    return abs(signed(one) - signed(other)) <= (max(steps) / 2 if steps[0] != steps[1] else 0)


Slot = tuple[Metric, int, int | None]  # a metric, its period's last month, and that period's length


def slot_of(metric: Metric, cited: Cited) -> Slot | None:
    period, report = cited.figure.period, cited.document.report
    if period.month is None:
        return None
    a_year = len(period.end or "") == 4 or bool(report and report.annual)
    return metric, period.month, 0 if metric.balance else period.months or (12 if a_year else None)


def _fits(metric: Metric, figure: Figure) -> bool:
    unit = figure.unit or ""
    if metric.per_share:
        return not figure.scale and (not unit or unit[:3].isupper())
    return unit in ("", "employees") or (unit.isupper() and metric.name != "Employees")


def company_figures(document: Document) -> dict[Slot, list[Cited]]:
    """For each metric and period, what the document gives for the whole company, best first."""
    found: dict[Slot, list[Cited]] = {}
    for cited in document.figures():
        figure = cited.figure
        metric = metric_named(figure.row, figure.group)
        slot = slot_of(metric, cited) if metric and _fits(metric, figure) else None
        if slot and not is_about_a_part(figure):
            found.setdefault(slot, []).append(cited)

    def rank(cited: Cited) -> tuple[bool, bool, bool, bool, Decimal]:
        figure = cited.figure
        statement = in_a_statement(figure)
        # Outside the statements, the largest is the whole and the others are its parts.
        size = Decimal(0) if statement else abs(figure.value)
        halfway = plain_words(figure.column).endswith("restated")  # may be recast as well
        return not was_superseded(figure), statement, figure.in_table, not halfway, size

    return {slot: sorted(each, key=rank, reverse=True) for slot, each in found.items()}
