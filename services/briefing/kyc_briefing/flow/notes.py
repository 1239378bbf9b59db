"""What the models are shown, and what becomes of their answers.

A model never writes a figure. It writes `{F12}`, and code prints that figure from the ledger.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import BaseModel, Field

from kyc_briefing.ledger.figure import Figure, Report
from kyc_briefing.writing.compose import Analysis
from kyc_briefing.writing.sources import FIGURE_ID, Sources, escaped
from kyc_briefing.writing.verify import Verifier

PROMPT_VERSION = 1  # raise it with any change to MAP or to `section_text`
MAX_SECTION_POINTS = 4
MAX_POINTS = 15
MAX_POINT_LENGTH = 600
MAX_SOURCES_SHOWN = 3

_FIGURE_RULE = (
    "Figures appear as {%s = label, period: value}. To use one, write only its ID in braces, "
    "as in: Sales rose to {%s}. The value, label and period are printed for you. Write no other "
    "number, in digits or in words, and no date: a sentence that has one is thrown away."
)
MAP = (
    "You read one section of a company's report for a bank's due diligence. Give up to "
    f"{MAX_SECTION_POINTS} points, each one short sentence, on what matters in it: the business, "
    "results, debt, ownership, lawsuits, investigations, restatements and audit findings. Give "
    "none if nothing matters. " + _FIGURE_RULE % ("F12", "F12")
)
_FROM_NOTES = (
    "Each point is one or two sentences, and lists in `notes` the IDs of the notes that it rests "
    "on. Use nothing but the notes. Where they give different values for one thing, give both. "
    "Make no recommendation. " + _FIGURE_RULE % ("D1-F12", "D1-F12")
)
COLLAPSE = (
    f"Merge these notes on company reports into at most {MAX_POINTS} points, keeping what a "
    f"bank's due diligence most needs, from every document. {_FROM_NOTES}"
)
REDUCE = (
    f"Write the summary of a due-diligence brief as at most {MAX_POINTS} points, the most "
    f"important first. If the data starts with a focus, that is the subject. {_FROM_NOTES}"
)


class SectionSummary(BaseModel):
    # Servers that can enforce the limit do. From others, a longer answer is cut, not refused.
    points: list[str] = Field(json_schema_extra={"maxItems": MAX_SECTION_POINTS})


class Point(BaseModel):
    text: str
    notes: list[str] = Field(json_schema_extra={"maxItems": 2 * MAX_SOURCES_SHOWN})


class Summary(BaseModel):
    points: list[Point] = Field(json_schema_extra={"maxItems": MAX_POINTS})


@dataclass(frozen=True, slots=True)
class Note:
    text: str  # with figures as {D1-F12}
    sources: list[str]  # such as "D1, page 4"


_MARKER = re.compile(rf"\{{({FIGURE_ID})\}}")
# However a model writes an ID: bare, in any brackets, or with the description that it was shown.
_LOOSE_MARKER = re.compile(
    r"\{\s*((?:D\d+-)?F\d+)\b[^{}]*\}|[\[(]((?:D\d+-)?F\d+)[\])]|\b((?:D\d+-)?F\d+)\b"
)


def _described(figure_id: str, figure: Figure) -> str:
    return f"{{{figure_id} = {figure.label}, {figure.period.name}: {figure.printed}}}"


def section_text(report: Report, index: int) -> str:
    """A section, with its figures named by IDs that do not depend on the brief."""
    section = report.sections[index]
    by_block: dict[int, list[tuple[str, Figure]]] = {}
    for number in range(*section.figures):
        figure = report.figures[number]
        by_block.setdefault(figure.block, []).append((f"F{number + 1}", figure))
    lines = [f"{report.entity or ''}: {section.title}".strip(": ")]
    for block in sorted({*range(*section.blocks), *by_block}):
        text = report.passages[block].text
        for figure_id, figure in by_block.get(block, ()) if not text else ():
            lines.append(_described(figure_id, figure))
        for figure_id, figure in reversed(by_block.get(block, ())) if text else ():
            text = text[: figure.at[0]] + _described(figure_id, figure) + text[figure.at[1] :]
        lines.append(text)
    return "\n".join(filter(None, lines))


def extracted_notes(analysis: Analysis) -> list[Note]:
    """What code found, so that the reduce step has it whatever the map step chose."""
    notes = []
    for documents, topics in zip(analysis.sources.companies, analysis.topics, strict=True):
        notes += [Note(quote.text, [quote.source]) for found in topics.values() for quote in found]
        notes += [Note(f"{{{each.id}}}", [each.source]) for each in analysis.latest(documents)]
    for conflict in analysis.conflicts[:5]:
        values = " against ".join(f"{{{each.id}}}" for each in conflict.figures)
        notes.append(
            Note(f"The documents disagree: {values}", [c.source for c in conflict.figures])
        )
    return notes


class Notes:
    """Shows notes to a model, and keeps those of its statements that the verifier passes."""

    def __init__(self, sources: Sources) -> None:
        self._sources, self._verifier = sources, Verifier(sources)

    def shown(self, notes: Iterable[Note]) -> list[str]:
        def described(match: re.Match[str]) -> str:
            cited = self._sources.find(match[1])
            return _described(match[1], cited.figure) if cited else ""

        return [
            f"N{number} ({', '.join(sorted({s.partition(',')[0] for s in note.sources}))}): "
            + _MARKER.sub(described, note.text)
            for number, note in enumerate(notes, 1)
        ]

    def marked(self, text: str, document_id: str = "") -> str:
        """A model's text, with each ID in one spelling, and no copy of the value beside it."""

        def marker(match: re.Match[str]) -> str:
            name = match[1] or match[2] or match[3]
            return f"{{{name if '-' in name or not document_id else f'{document_id}-{name}'}}}"

        text = _LOOSE_MARKER.sub(marker, " ".join(text.split())[: 4 * MAX_POINT_LENGTH])
        for figure_id in _MARKER.findall(text):
            if cited := self._sources.find(figure_id):
                value, mark = cited.figure.printed, f"{{{figure_id}}}"
                text = text.replace(f" {value} {mark}", f" {mark}").replace(
                    f"{mark} ({value})", mark
                )
        return text

    def printed(self, note: Note) -> str:
        parts = _MARKER.split(note.text)
        for index, part in enumerate(parts):
            cited = self._sources.find(part) if index % 2 else None
            words = " " * part.startswith(" ") + escaped(part) + " " * part.endswith(" ")
            parts[index] = cited.printed() if cited else words
        text = " ".join("".join(parts).split()).lstrip("#-+= ")
        if len(parts) > 1:
            return text
        return f"{text.rstrip('.')} ({'; '.join(note.sources[:MAX_SOURCES_SHOWN])})."

    def fault_of(self, note: Note, allowed: set[str]) -> str | None:
        """Why a statement cannot be kept. `allowed` are the figures that its model was shown."""
        if not note.sources or not allowed.issuperset(figures_in(note.text)):
            return "document"
        if len(note.text) > MAX_POINT_LENGTH or not re.search(r"[^\W\d]{3}", note.text):
            return "form"
        findings = self._verifier.check(f"- {self.printed(note)}")
        return findings[0].kind if findings else None

    def from_answer(self, answer: Summary, given: list[Note]) -> tuple[list[Note], list[str]]:
        """The statements to keep, and the faults of the others."""
        by_id = {f"N{number}": note for number, note in enumerate(given, 1)}
        allowed = {figure_id for note in given for figure_id in figures_in(note.text)}
        kept: dict[str, Note] = {}
        faults = []
        for point in answer.points[:MAX_POINTS]:
            text = self.marked(point.text)
            names = re.findall(r"\bN\d+\b", " ".join(point.notes))
            sources = [s for name in names if name in by_id for s in by_id[name].sources]
            sources += [c.source for name in figures_in(text) if (c := self._sources.find(name))]
            note = Note(text, list(dict.fromkeys(sources)))
            if fault := self.fault_of(note, allowed):
                faults.append(fault)
            else:
                kept[text] = note
        return list(kept.values()), faults


def figures_in(text: str) -> list[str]:
    return _MARKER.findall(text)
