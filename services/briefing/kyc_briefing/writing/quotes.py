"""Chooses, by rule, the sentences that someone doing due diligence would want to see."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kyc_briefing.ledger.prose import sentences
from kyc_briefing.writing.metrics import plain_words
from kyc_briefing.writing.sources import Cited, Document, escaped

PER_TOPIC = 2
FOR_FOCUS = 6
BUSINESS = "Business"
# Patterns for lower-case text.
TOPICS = {
    BUSINESS: r"(?:company|group|we) (?:designs?|manufactures?|is an? |is the |are an? |are one of)"
    r"|principal activit|is the largest|is one of the",
    "Going concern": r"substantial doubt|going concern",
    "Audit opinion": r"(?:adverse|qualified|disclaimer of) opinion"
    r"|in our opinion, the (?:\w+ ){0,2}fin",
    "Internal control": r"material weakness(?:es)? (?:in|exist|was|were|relat)|were not effective",
    "Restatements": r"restate[dm]|recast|misstatements (?:in|were|relat)",
    "Investigations": r"subpoena|investigation (?:into|by|of)"
    r"|under investigation|indict|were fined|was fined",
    "Sanctions and corruption": r"sanctions|money laundering|briber"
    r"|corrupt practices|export controls",
    "Litigation": r"class action|lawsuit|filed (?:a complaint|suit)",
    "Debt": r"(?:breach|violation|waiver)s? (?:of|from|under) .{0,40}(?:covenant|credit|loan)"
    r"|in default|defaulted|filed for bankruptcy|insolvency proceedings",
    "Impairments": r"impairment (?:loss|charge)",
    "Related parties": r"related[ -]part(?:y|ies)|beneficially own|ultimate (?:parent|controlling)",
    "Concentration": r"largest customers?"
    r"|(?:one|two|three) (?:direct )?customers? (?:accounted|represent)",
}
_PATTERNS = {topic: re.compile(pattern) for topic, pattern in TOPICS.items()}
# A quick test, since most paragraphs are about none of these.
_HINTS = (
    *("design", "manufactur", " is a", " is the", "we are", "principal activit", "is one of"),
    *("doubt", "going concern", "opinion", "weakness", "not effective", "restate", "recast"),
    *("misstate", "subpoena", "investigation", "indict", "fined", "sanctions", "laundering"),
    *("briber", "corrupt", "export control", "class action", "lawsuit", "filed", "covenant"),
    *("waiver", "breach", "default", "bankrupt", "insolven", "impairment", "related part"),
    *("related-part", "beneficial", "ultimate", "customer"),
)
# Reports list many things that might happen. Those that did matter more.
_HYPOTHETICAL = re.compile(
    r"\b(?:may|might|could|would|if|whether|such as|risks?|forward-looking|check mark|assessing)\b"
)
_ONLY_POINTS = re.compile(r"^(?:see|refer)\b|\b(?:see|refer to) (?:note|item|part)\b|incorporated")
_HAPPENED = re.compile(r"\b(?:we|company|group) (?:have |has )?(?:\w+ed|is|was|are|were)\b")
_COMMON = {"the", "and", "for", "with", "about", "focus", "its", "their", "any", "from", "what"}


@dataclass(frozen=True, slots=True)
class Quote:
    score: float
    text: str
    source: str

    @property
    def printed(self) -> str:
        return f"> “{escaped(self.text)}” ({self.source})"


def _sentences(document: Document, hints: tuple[str, ...]) -> Iterator[tuple[float, str, str]]:
    """Whole sentences, each with how far through the document it stands, and its source."""
    passages = document.report.passages if document.report else []
    for index, passage in enumerate(passages):
        lower = passage.text.lower()
        if any(hint in lower for hint in hints):
            for _, text in sentences(passage.text):
                if 25 < len(text) < 520 and text.endswith(".") and not text[0].islower():
                    yield index / len(passages), text, f"{document.id}, {escaped(passage.location)}"


def _best(quotes: list[Quote], count: int) -> list[Quote]:
    """The highest scores, without repeating what one already says."""
    kept: list[Quote] = []
    for quote in sorted(quotes, key=lambda each: -each.score):
        words = set(quote.text.split())
        if all(len(words & set(other.text.split())) < 0.6 * len(words) for other in kept):
            kept.append(quote)
        if len(kept) == count:
            break
    return kept


def by_topic(documents: list[Document]) -> dict[str, list[Quote]]:
    """`documents` run from the oldest to the newest, and the newest is preferred."""
    found: dict[str, list[Quote]] = {topic: [] for topic in TOPICS}
    for age, document in enumerate(reversed(documents)):
        for place, text, source in _sentences(document, _HINTS):
            lower = text.lower()
            if _HYPOTHETICAL.search(lower) and "substantial doubt" not in lower:
                continue
            for topic, pattern in _PATTERNS.items():
                if pattern.search(lower) and not _ONLY_POINTS.search(lower):
                    score = bool(_HAPPENED.search(lower)) - 0.3 * age - place
                    if topic == BUSINESS:
                        score = -place - 0.01 * age
                    found[topic].append(Quote(score, text, source))
    return {
        topic: _best(quotes, 1 if topic == BUSINESS else PER_TOPIC)
        for topic, quotes in found.items()
        if quotes
    }


def _stems(text: str) -> set[str]:
    words = plain_words(text).split()
    return {word.removesuffix("s")[:6] for word in words if len(word) > 2 and word not in _COMMON}


def on_focus(documents: list[Document], focus: str) -> tuple[list[Quote], list[Cited]]:
    """The sentences and table figures that share most words with the focus."""
    stems = _stems(focus)
    quotes = [
        Quote(shared - bool(_HYPOTHETICAL.search(text.lower())) / 2 - place / 4, text, source)
        for document in documents
        for place, text, source in _sentences(document, tuple(stems))
        if (shared := len(stems & _stems(text)))
    ]
    figures: dict[str, tuple[tuple[float, int], Cited]] = {}
    for cited in (each for document in documents for each in document.figures()):
        figure = cited.figure
        if figure.in_table and figure.period.month and (words := _stems(figure.label)) & stems:
            score = (len(words & stems) / len(words), figure.period.month)
            if figure.label not in figures or score > figures[figure.label][0]:
                figures[figure.label] = score, cited
    ranked = sorted(figures.values(), key=lambda each: each[0], reverse=True)
    return _best(quotes, FOR_FOCUS), [cited for _, cited in ranked[:FOR_FOCUS]]
