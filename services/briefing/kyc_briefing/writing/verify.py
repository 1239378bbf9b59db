"""Proves a brief against the ledger, line by line, whoever wrote it.

A figure passes only as `[value](#ID) (label, period; document, place)`, exactly as the ledger has
it, in words that do not give it another label, period or document. Any other number is flagged.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from kyc_briefing.ledger.dates import When, mentions
from kyc_briefing.ledger.prose import sentences
from kyc_briefing.writing.metrics import METRICS, metric_named, plain_words
from kyc_briefing.writing.naming import Names, Naming
from kyc_briefing.writing.sources import FIGURE_ID, Cited, Sources, escaped

Kind = Literal["value", "label", "period", "document", "number", "quote", "coverage", "conflict"]

OWN_MARK = " (analyst’s figure)"
CITATION = re.compile(rf"\[((?:[^\[\]\\]|\\.){{0,80}})\]\(#({FIGURE_ID})\)")
_SOURCE = re.compile(r"(?<=[(;]) ?(D\d+, (?:[^();]|\([^()]*\)){1,200})(?=[;)])")
_QUOTE = re.compile(r"> “(.*)” \((D\d+), (.*)\)")
_NUMBER_WORDS = (
    "zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh"
    "|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dozens?|hundreds?|thousands?|[mb]illions?"
    "|trillions?|lakhs?|crores?|percent|per cent|half|halv(?:e[ds]?|ing)|twice|thrice|[a-z]+fold"
    "|(?:doub|trip|treb|quadrup|quintup)l(?:e[ds]?|ing)|one[ -](?:dollar|euro|pound)"
    "|(?:one|an?)[ -](?:third|quarter|(?:four|fif|six|seven|eigh|nin|ten|twelf|twentie|hundred)th)"
    "(?![ -](?:part(?:y|ies)|country|quarter|end(?:ed|ing)?)\\b)"
)
_NUMERAL = r"[\d²³¹¼-¾⁰-⁹₀-₉⅐-↉①-⒛]"
_ONE_NUMBER = rf"(?<!\S)[^\s|]*?{_NUMERAL}(?:[^\s|]*[\w%])?|\b(?:{_NUMBER_WORDS})\b|{_NUMERAL}+"
_NUMBER = re.compile(rf"(?:{_ONE_NUMBER})(?:[ -](?:{_ONE_NUMBER}))*", re.I)
_NAME_WITH_DIGITS = re.compile(r"\b(?:COVID-19|(?:10|8|20|6|40)-[KQF]|S&P 500)\b")
_ALTERS_VALUE = re.compile(r"(?:[-−–+(]|[$€£]|\b(?:minus|negative) )$")
_HEADING = re.compile(r" {0,3}(#+)\s(.*)")
_LIST_MARK = re.compile(r"\s*(?:[-*+]|\d{1,2}[.)]) ")
Fault = tuple[Kind, str, tuple[int, int] | None]
Scope = tuple[
    tuple[int, str, frozenset[str]], ...
]  # headings that name documents: level, name, IDs
_BLANK = "\0"  # stands for text that has been accounted for
_LONGEST_NAME = 7  # in words


@dataclass(frozen=True, slots=True)
class Finding:
    line: int
    kind: Kind
    detail: str
    span: tuple[int, int] | None = None  # of an unsourced number, in its line


class Verifier:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._names = sources, Names(sources)
        self._seen: dict[tuple[object, ...], list[Fault]] = {}  # an edit changes few lines

    def check(
        self, markdown: str, fixed: Collection[str] = (), *, own: bool = False
    ) -> list[Finding]:
        """`fixed` are lines that code wrote. With `own`, numbers marked as the analyst's pass."""
        findings: list[Finding] = []
        headings: list[str] = []
        under: Scope = ()
        for number, line in enumerate(markdown.split("\n"), 1):
            # The title names only the first few companies.
            if (heading := _HEADING.match(line)) and not (line in fixed and heading[1] == "#"):
                under = self._scope(under, len(heading[1]), heading[2])
            cells = _cells(line)
            headings = headings or cells if cells else []
            if line in fixed:
                continue
            if (key := (line, under, *headings)) not in self._seen:
                quoted = line.startswith("> “")
                faults = self._quote(line, under) if quoted else self._line(line, headings, under)
                self._seen[key] = list(faults)
            for kind, detail, span in self._seen[key]:
                if not (own and span and line.startswith(OWN_MARK, span[1])):
                    findings.append(Finding(number, kind, detail, span))
        return findings

    def _scope(self, under: Scope, level: int, heading: str) -> Scope:
        """A heading holds until the next of its own level, or of a higher one."""
        under = tuple(each for each in under if each[0] < level)
        named = self._names.found_in(heading)
        if re.match(r"D\d+\b", heading):
            named = named[:1]  # its file's name may be another's too
        if not named:
            return under
        documents = frozenset(each for naming in named for each in naming.documents)
        return (*under, (level, " or ".join(naming.text for naming in named), documents))

    def _quote(self, line: str, under: Scope) -> Iterator[Fault]:
        match = _QUOTE.fullmatch(line)
        document = self._sources.by_id.get(match[2]) if match else None
        if not (match and document and document.report) or not any(
            escaped(passage.location) == match[3] and match[1] in escaped(passage.text)
            for passage in document.report.passages
        ):
            yield "quote", "These words are not at the place given.", None
        elif name := _outside(under, match[2]):
            yield "document", f"These words are not from {name}.", None

    def _line(self, line: str, headings: list[str], under: Scope) -> Iterator[Fault]:
        """Blank out each thing that is proved, and flag any number that is left."""
        rest = _Rest(line)
        cells = _cells(line)
        cited: list[tuple[int, Cited]] = []
        for match in CITATION.finditer(line):
            rest.blank(*match.span())
            each = self._sources.find(match[2])
            if each is None:
                yield "document", f"There is no figure {match[2]}.", None
                continue
            cited.append((match.start(), each))
            column = len(_cells(line[: match.start()] + "x|")) - 1
            heading = headings[column] if cells and column < len(headings) else ""
            caption = each.caption([*cells, heading])
            caption = each.caption() if line.startswith(each.caption(), match.end()) else caption
            if match[1] != each.figure.printed or _ALTERS_VALUE.search(line, 0, match.start()):
                yield "value", f"{each.id} is {each.figure.printed}.", None
            if line.startswith(caption, match.end()):
                rest.blank(match.end(), match.end() + len(caption))
            else:
                yield _what_differs(each, line[match.end() :], [*cells, heading])
                rest.blank_brackets(match.end())
            if name := _outside(under, each.document.id):
                yield "document", f"{each.id} is not from {name}.", None
            if not all(_in_period(when, each) for m in mentions(heading) for when in m.whens):
                yield "period", f"{each.id} is for {each.figure.period.name}.", None
        for match in _SOURCE.finditer(rest.text):
            rest.blank(*match.span())
            if match[1] not in self._sources.locations:
                yield "document", f"There is no {match[1]}.", None
        if mark := _LIST_MARK.match(line):
            rest.blank(*mark.span())
        if cells and cited:
            yield from self._row(cells, [each for _, each in cited], rest)
        elif cells and cells == headings:
            rest.blank_each(self._period_names.intersection(cells))
        for start, text in [(0, rest.text)] if cells else list(sentences(rest.text)):
            inside = [(at - start, each) for at, each in cited if start <= at < start + len(text)]
            yield from self._claim(text, inside, rest, start, in_table=bool(cells))
        for match in _NUMBER.finditer(rest.text.replace(_BLANK, "|")):
            yield "number", f"“{match[0]}” is not a figure from the documents.", match.span()

    def _row(self, cells: list[str], cited: list[Cited], rest: _Rest) -> Iterator[Fault]:
        """A row's first cell says what every figure in it is."""
        labels = {each.label for each in cited}
        usual = {metric_named(each.figure.row, each.figure.group) for each in cited}
        if not CITATION.search(cells[0]) and cells[0] not in labels:
            named = next((m for m in METRICS if m.name == cells[0]), metric_named(cells[0]))
            if named is None or usual != {named}:
                yield "label", f"{cited[0].id} is “{cited[0].figure.label}”.", None
        rest.blank_each({*labels, *(each.figure.period.name for each in cited)}.intersection(cells))

    def _claim(
        self, text: str, cited: list[tuple[int, Cited]], rest: _Rest, offset: int, in_table: bool
    ) -> Iterator[Fault]:
        """The words around figures may name only those figures' documents, periods and labels."""
        documents = {each.document.id for _, each in cited}
        namings = self._names.found_in(text)
        for naming in namings:
            if naming.whole:
                rest.blank(offset + naming.start, offset + naming.end)
            if cited and not documents & naming.documents:
                yield "document", f"The figures here are not from {naming.text}.", None
        for each, names in () if in_table else _said_of(text, namings, cited):
            if names and not any(each.document.id in naming.documents for naming in names):
                yield "document", f"{each.id} is not from {names[-1].text}.", None
        for match in _NAME_WITH_DIGITS.finditer(text):
            rest.blank(offset + match.start(), offset + match.end())
        for mention in mentions(rest.text[offset : offset + len(text)]) if cited else ():
            span = offset + mention.start, offset + mention.end
            if rest.text.startswith(OWN_MARK, span[1]):
                continue
            rest.blank(*span)
            near = (
                _governed(text, mention.start, mention.end, cited)
                if len(mention.whens) == 1
                else []
            )
            fits = all(any(_in_period(when, each) for _, each in cited) for when in mention.whens)
            if not fits or not all(_in_period(mention.whens[0], each) for each in near):
                said = text[mention.start : mention.end]
                yield "period", f"“{said}” is not the period of the figure beside it.", None
        named_before: set[str] = set()
        start = 0
        for at, each in () if in_table else cited:
            after = re.match(rf"{_BLANK}+ (?:of|in) ([^,.;{_BLANK}]*)", text[at:])
            named = self._things(text[start:at]) | self._things(after[1] if after else "")
            named_before = named or named_before
            if named_before and not any(_is_called(each, name) for name in named_before):
                yield "label", f"{each.id} is “{each.figure.label}”.", None
            start = at + (after.end() if after else 0)

    def _things(self, text: str) -> set[str]:
        """The metrics and row labels that some words name, taking the longest at each place."""
        words, named, at = plain_words(text).split(), set(), 0
        while at < len(words):
            phrases = (words[at : at + size] for size in range(_LONGEST_NAME, 0, -1))
            phrase = next((p for p in phrases if self._is_a_label(" ".join(p))), [])
            named |= {" ".join(phrase)} - {""}
            at += len(phrase) or 1
        return named

    def _is_a_label(self, words: str) -> bool:
        return words in self._labels or metric_named(words) is not None

    @cached_property
    def _labels(self) -> set[str]:
        reports = self._sources.reports.values()
        rows = {plain_words(f.row) for report in reports for f in report.figures if f.in_table}
        return {row for row in rows if len(row) > 3} - {"total", "other", "current", "balance"}

    @cached_property
    def _period_names(self) -> set[str]:
        return {f.period.name for report in self._sources.reports.values() for f in report.figures}


class _Rest:
    """A line, with the same length throughout, as more and more of it is accounted for."""

    def __init__(self, line: str) -> None:
        self.text = line

    def blank(self, start: int, end: int) -> None:
        self.text = self.text[:start] + _BLANK * (end - start) + self.text[end:]

    def blank_each(self, cells: Collection[str]) -> None:
        for cell in sorted(cells, key=len, reverse=True):
            self.text = self.text.replace(cell, _BLANK * len(cell))

    def blank_brackets(self, start: int) -> None:
        """A caption that is wrong has been reported once; its numbers need not be again."""
        if match := re.compile(r" \((?:[^()]|\([^()]*\))*\)").match(self.text, start):
            self.blank(*match.span())


def _cells(line: str) -> list[str]:
    if not line.lstrip().startswith("|"):
        return []
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().removesuffix("|"))[1:]]


def _outside(under: Scope, document: str) -> str | None:
    return next((name for _, name, documents in under if document not in documents), None)


def _said_of(
    text: str, namings: list[Naming], cited: list[tuple[int, Cited]]
) -> Iterator[tuple[Cited, list[Naming]]]:
    """Each figure with its names: one that it is "at" or "for", or those since the last figure."""
    start = 0
    for at, each in cited:
        link = re.match(rf"{_BLANK}+ (?:at|for|in|from|by) ", text[at:])
        after = [naming for naming in namings if link and naming.start == at + link.end()]
        yield each, after or [naming for naming in namings if start <= naming.start < at]
        start = after[0].end if after else at


def _what_differs(cited: Cited, following: str, cells: list[str]) -> Fault:
    detail = f"{cited.id} must be followed by “{cited.caption().strip()}”."
    following = following.split("](#")[0]
    if f"{cited.source})" not in following:
        return "document", detail, None
    name = cited.figure.period.name
    return "label" if f"{name};" in following or name in cells else "period", detail, None


def _governed(text: str, start: int, end: int, cited: list[tuple[int, Cited]]) -> list[Cited]:
    """The figure that a period is said of: the one just before it, or else the next."""
    if re.search(rf"{_BLANK} (?:in|for|at|as of|as at|during) (?:the )?$", text[:start]):
        return [each for at, each in cited if at < start][-1:]
    if re.search(
        r"(?i)\b(?:compared|versus|from|since|than|over|against)\b[\w ]{0,16}$", text[:start]
    ):
        return []
    return [each for at, each in cited if at >= end][:1]


def _in_period(when: When, cited: Cited) -> bool:
    period = cited.figure.period
    stated = next((each for mention in mentions(period.name) for each in mention.whens), None)
    if stated is None or period.month is None:
        return False
    # A year of weeks that ends on 3 January is called by the year before.
    years = {stated.year, period.month // 12} if not when.day else {stated.year}
    quarter = stated.quarter or (period.month % 12 // 3 + 1 if not stated.fiscal else None)
    length = period.months or when.months
    return (
        when.year in (None, *years)
        and when.month in (None, stated.month)
        and when.day in (None, stated.day)
        and when.months in (None, length)
        and when.quarter in (None, quarter)
    )


def _is_called(cited: Cited, name: str) -> bool:
    figure = cited.figure
    if metric := metric_named(name):
        return metric in (metric_named(figure.row, figure.group), metric_named(figure.group))
    return f" {name} " in f" {plain_words(figure.label)} "
