"""Finds the day on which a document was issued, among its other dates."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import IntEnum

from kyc_documents.address.layout import Layout, gap
from kyc_documents.address.words import VOCABULARY, entries, folded, squeezed, terms
from kyc_documents.text import Text

_MONTHS = {name: n for n, names in enumerate(VOCABULARY["months"], 1) for name in entries(names)}
_MONTH = "|".join(sorted(_MONTHS, key=len, reverse=True))
_DAY = r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_YEAR = rf"(?P<year>(?:19|20)\d\d|\d\d(?!:\d| ?(?:{_MONTH})\b))(?!\d|[.,]\d\d\b)"
_FORMS = [
    re.compile(form)
    for form in (
        r"(?<!\d)(?P<year>20\d\d)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",
        rf"(?<!\d)(?P<day>\d\d?) ?(?P<either>[-/.]) ?(?P<month>\d\d?) ?(?P=either) ?{_YEAR}",
        rf"(?<![a-z])(?P<month>{_MONTH})[-. ]*{_DAY}[-,. ]+(?P<year>(?:19|20)\d\d)(?!\d)",
        rf"{_DAY}[-/. ]*(?:of |de )?(?P<month>{_MONTH})[-/,.' ]*(?:de )?{_YEAR}",
    )
]
_RANGE_START = re.compile(
    rf"(?:(?:\d\d?\w{{0,2}}[-. ]*)?(?:{_MONTH})[-,. \d]*|\d[-/.\d]*)\s*"
    r"(?:-+|to|through|thru|until|bis|au|al?|t/m)\s*$"
)
_WEEKDAY = re.compile(r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b")
_DATELINE = re.compile(r"[a-z .-]{3,30},\s*(?P<article>den|le|a)?\s*")  # Berlin, den 3. Mai 2026
# Where one field ends and the label of the next begins, on one line.
_FIELD_END = re.compile(
    r"\d[a-z]?\b|\d|[|*]|\. (?=\w+ \w)|: (?=\S+ +\S+ \S)|: (?!due)\S+ (?=date\W*$)"
)
_DOCUMENT = "|".join(entries(VOCABULARY["date_labels"]["documents"]))
_DOCUMENTS_OWN_LABELS = tuple(
    squeezed(entry)
    for key in ("issue", "issue_in_day_first_languages")
    for entry in entries(VOCABULARY["date_labels"][key])
    if re.search(rf"\b(?:{_DOCUMENT})(?:s?datum)?\b", entry)
)
# Words, a number and more words: "Refund of 20.00 issued on", but not "Invoice 4471 issued on".
_RUNS_ON = re.compile(r"[a-z]{3}.*\d\w? +[a-z][a-z :]*$")
_NUMBERED_DOCUMENT = re.compile(rf"\b(?:{_DOCUMENT})\W*(?:no|nr|number)?\W*\S*\d\S* +[a-z :]*$")
MAX_LABEL_GAP = 30  # line heights between a label and the date to its right
UNLABELLED_WITHIN = 0.5  # of the page's height, from the top


class Basis(IntEnum):
    """Why a date is taken for the day of issue. Only the best basis on a page is used."""

    PRINT_DATE = 1
    UNLABELLED = 2
    PERIOD_END = 3
    PLAIN_LABEL = 4
    ISSUE_LABEL = 5


@dataclass(frozen=True)
class IssueDate:
    readings: tuple[date, ...]  # two, if day and month could be either way round
    basis: Basis
    line: Text


def issue_dates(layout: Layout, is_payslip: bool = False) -> list[IssueDate]:
    """Every date with the best claim to be the day of issue. They may disagree."""
    found = []
    for line in layout.lines:
        text = folded(line.text)
        matches = dates_in(text)
        for index, match in enumerate(matches):
            before = text[matches[index - 1].end() if index else 0 : match.start()]
            after = text[match.end() :]
            if _RANGE_START.search(text[: match.start()]):
                basis, label = _period_basis(layout, line, text[: match.start()]), ""
            elif re.match(r"\s*(-+|to|through|thru|bis|au|al?)\s*\w+[-/. ]*\w*\d", after):
                continue  # the start of a period
            else:
                basis, label = _basis(layout, line, before, after, index == 0, is_payslip)
            if basis and (days := readings(match, label)):
                found.append(IssueDate(days, basis, line))
    best = max((each.basis for each in found), default=None)
    return [each for each in found if each.basis == best]


def dates_in(text: str) -> list[re.Match[str]]:
    """The dates in folded text, from the left."""
    kept: list[re.Match[str]] = []
    for match in sorted((m for form in _FORMS for m in form.finditer(text)), key=re.Match.start):
        if (not kept or match.start() >= kept[-1].end()) and readings(match):
            kept.append(match)
    return kept


def readings(match: re.Match[str], label: str = "") -> tuple[date, ...]:
    """The days that one of `dates_in` may mean."""
    year, day = int(match["year"]), int(match["day"])
    month = _MONTHS.get(match["month"]) or int(match["month"])
    orders = {(month, day)}
    mark = match.groupdict().get("either")
    # 03.05.2026 beside "Rechnungsdatum" has one reading: nobody writes German month first.
    if mark and not (mark == "." and _is_day_first_language(label)):
        orders.add((day, month))
    days = []
    for order in orders:
        with suppress(ValueError):
            days.append(date(year + 2000 if year < 100 else year, *order))
    return tuple(sorted(days))


def _basis(
    layout: Layout, line: Text, before: str, after: str, is_first: bool, is_payslip: bool
) -> tuple[Basis | None, str]:
    """Judge a date by its label: the words before it, else those to its left, else those above."""
    if label := _label(before):
        if dateline := _DATELINE.fullmatch(before):
            is_letter = not _names_another_date(label) and not squeezed(after)
            return Basis.UNLABELLED if is_letter else None, "datum" if dateline["article"] else ""
        return _inline(label, before, is_payslip), label
    if not is_first or _names_another_date(squeezed(before)):
        return None, ""
    left, above = layout.left_of(line), layout.above(line, 2.8)
    beside = _label(left.text) if left and gap(left, line) < MAX_LABEL_GAP else ""
    heading = _heading(layout, above) if above and not dates_in(folded(above.text)) else ""
    if _names_another_date(beside) and not _labelled(beside, is_payslip):
        return None, ""
    if basis := _labelled(beside, is_payslip):
        return basis, beside
    under = layout.below(line)
    near_top = line.box.middle < layout.height * UNLABELLED_WITHIN
    in_column = any(each and dates_in(folded(each.text)) for each in (under, layout.above(line)))
    if basis := _labelled(heading, is_payslip):
        # "Date" over a row of figures heads a table of transactions.
        is_table = basis in (Basis.PLAIN_LABEL, Basis.PRINT_DATE) and (in_column or not near_top)
        return None if is_table else basis, heading
    # Beside words that mean nothing to us, it could be any date: a due date, for one.
    has_label = (beside and left and gap(left, line) < 12) or (
        heading and (above is layout.above(line, 1.7) or _names_another_date(heading))
    )
    has_label = has_label or any(
        each and _names_another_date(squeezed(each.text)) for each in (left, layout.above(line))
    )
    alone = near_top and not has_label and not in_column and not squeezed(before + after)
    return Basis.UNLABELLED if alone else None, ""


def _period_basis(layout: Layout, line: Text, before: str) -> Basis | None:
    label = squeezed(_RANGE_START.sub("", before))
    for neighbour in (layout.left_of(line), layout.above(line)):
        if neighbour and not re.search("[a-z]{3}", label):
            label = _label(neighbour.text)
    is_period = any(term in label for term in terms("date_labels", "period"))
    return Basis.PERIOD_END if is_period and not _names_another_date(label) else None


def _label(text: str) -> str:
    """The words at the end of the text, after any other field's value, squeezed."""
    bare = _WEEKDAY.sub("", re.sub(r"\(.*?\)|(&|and|/) ?time\b", "", folded(text)))
    return squeezed(_FIELD_END.split(bare)[-1])


def _heading(layout: Layout, line: Text) -> str:
    """A label above a date, which in a narrow column may run over two lines."""
    label, over = _label(line.text), layout.above(line, 1.5)
    is_bare = label in _labels("plain") | terms("date_labels", "copied")
    return _label(over.text) + label if over and is_bare else label


def _inline(label: str, before: str, is_payslip: bool) -> Basis | None:
    """After something else's number, "issued" may be said of that thing."""
    basis = _labelled(label, is_payslip)
    if basis != Basis.ISSUE_LABEL or label.endswith(_DOCUMENTS_OWN_LABELS):
        return basis
    if not _RUNS_ON.search(before) or _NUMBERED_DOCUMENT.search(before):
        return basis
    is_field = before.rstrip().endswith(":") or "dat" in label
    return Basis.PLAIN_LABEL if is_field else None


def _labelled(label: str, is_payslip: bool) -> Basis | None:
    if is_payslip and label in terms("date_labels", "pay_day"):
        return Basis.ISSUE_LABEL
    if _names_another_date(label):
        return None
    bare = label.removesuffix("is")
    if bare.endswith(_DOCUMENTS_OWN_LABELS) or label == "aiss":  # field 4a of a driving licence
        return Basis.ISSUE_LABEL
    if any(_is_said_of_document(each, _labels("issue")) for each in (label, bare)):
        return Basis.ISSUE_LABEL
    if _is_said_of_document(label, terms("date_labels", "copied")):
        return Basis.PRINT_DATE
    if label.endswith(("periodending", "periodended", "periodend")):
        return Basis.PERIOD_END
    return Basis.PLAIN_LABEL if label in _labels("plain") else None


def _is_said_of_document(label: str, endings: frozenset[str]) -> bool:
    """Whether the label is one of these: alone, after a document's name, or in two languages."""
    starts = (label.removesuffix(ending) for ending in endings if label.endswith(ending))
    documents = tuple(terms("date_labels", "documents"))
    return any(
        not start or start in endings or start.removesuffix("was").endswith(documents)
        for start in starts
    )


def _labels(kind: str) -> frozenset[str]:
    return terms("date_labels", kind) | terms("date_labels", f"{kind}_in_day_first_languages")


def _names_another_date(label: str) -> bool:
    return any(term in label for term in terms("date_labels", "other"))


def _is_day_first_language(label: str) -> bool:
    return label in terms("date_labels", "plain_in_day_first_languages") or label.endswith(
        tuple(terms("date_labels", "issue_in_day_first_languages"))
    )
