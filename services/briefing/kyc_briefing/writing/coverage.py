"""How much of each document a brief rests on. It is computed, and never left to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kyc_briefing.problems import in_words
from kyc_briefing.writing.sources import Document, Sources, escaped

MAX_PLACES = 20


@dataclass(frozen=True)
class Coverage:
    doc_id: str
    document: str
    status: Literal["complete", "partial", "failed"]
    reason: str | None = None
    duplicate_of: str | None = None
    pages: int | None = None
    figures: int = 0

    @property
    def line(self) -> str:
        reason = f"; {escaped(self.reason)}" if self.reason else ""
        return f"- {self.doc_id}, {escaped(self.document)}: {self.status}{reason}."


def coverage_of(sources: Sources, failures: dict[str, list[str]]) -> list[Coverage]:
    """`failures` holds, by document, a reason code for each section that has no summary."""
    found: dict[str, Coverage] = {}
    for document in sources.documents:
        if document.same_as:
            first = found[document.same_as]
            reason = f"identical to {first.doc_id}, {first.document}, and counted once"
            found[document.id] = Coverage(
                document.id, document.name, first.status, reason, first.doc_id
            )
        else:
            found[document.id] = _covered(document, failures.get(document.id, []))
    return list(found.values())


def _covered(document: Document, failures: list[str]) -> Coverage:
    report = document.report
    if report is None:
        return Coverage(document.id, document.name, "failed", in_words(document.problem or ""))
    gaps = []
    if report.unread_pages:
        gaps.append(f"{_pages(report.unread_pages)} could not be read")
    if report.unread_pictures:
        gaps.append(unread_pictures(report.unread_pictures))
    if failures:
        causes = " or ".join(sorted({in_words(code) for code in failures}))
        gaps.append(f"{len(failures)} of {len(report.sections)} sections have no summary: {causes}")
    notes = [f"{_pages(report.scanned_pages)} read by OCR"] if report.scanned_pages else []
    return Coverage(
        document.id,
        document.name,
        "partial" if gaps else "complete",
        "; ".join([*gaps, *notes]) or None,
        pages=len(report.page_sizes) or None,
        figures=len(report.figures),
    )


def unread_pictures(places: Sequence[str]) -> str:
    more = len(places) - MAX_PLACES
    where = ", ".join(places[:MAX_PLACES]) + f" and {more} more" * (more > 0)
    return f"large pictures were not read, at {where}"


def _pages(numbers: Sequence[int]) -> str:
    known = set(numbers)
    firsts = [number for number in numbers if number - 1 not in known]
    lasts = [number for number in numbers if number + 1 not in known]
    runs = (str(a) if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True))
    return f"{'page' if len(numbers) == 1 else 'pages'} {', '.join(runs)}"
