"""Finds where words name documents: by ID, by file, or by company."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from kyc_briefing.ledger.entity import entity_key
from kyc_briefing.writing.sources import Document, Sources, escaped

# Companies' names start with these, and so do a brief's own headings and sentences.
_USUAL_WORDS = {"net", "total", "first", "new", "general", "business", "debt", "other", "summary"}


class Naming(NamedTuple):
    start: int
    end: int
    text: str
    documents: frozenset[str]  # IDs
    whole: bool  # and not only the first words of a company's name


class Names:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def found_in(self, text: str) -> list[Naming]:
        """In order. A name that is a part of a longer one is left out."""
        found = [
            Naming(*match.span(), match[0], documents, whole)
            for pattern, documents, whole in self._patterns
            for match in pattern.finditer(text)
        ]
        kept: list[Naming] = []
        for each in sorted(found, key=lambda each: (each.start, -each.end, not each.whole)):
            if not kept or each.end > kept[-1].end:
                kept.append(each)
        return kept

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], frozenset[str], bool]]:
        meant: dict[tuple[str, bool], set[str]] = {}
        for document in self._sources.documents:
            for name in (document.id, escaped(document.name)):
                ids = meant.setdefault((name.lower(), True), set())
                ids |= {document.id, document.same_as or document.id}
        for documents in self._sources.companies:
            for name, whole in self._company_names(documents):
                meant.setdefault((name.lower(), whole), set()).update(d.id for d in documents)
        return [(_pattern(name), frozenset(ids), whole) for (name, whole), ids in meant.items()]

    def _company_names(self, documents: list[Document]) -> Iterator[tuple[str, bool]]:
        """ "Tern Cargo Lines Inc." is also "Tern Cargo" and "Tern"."""
        words = escaped(self._sources.company_of(documents) or "").split()
        words = [word for word in words if entity_key(word)]
        for size in range(1, len(words) + 1):
            name = " ".join(words[:size]).rstrip(",")
            if size > 1 or size == len(words) or self._is_distinctive(name):
                yield name, size == len(words)

    def _is_distinctive(self, word: str) -> bool:
        """Unlike "General", which the documents also use as an ordinary word."""
        lower = word.lower()
        ordinary = re.compile(rf"(?<!\S){re.escape(lower)}(?!\w|\.\w)")
        texts = (p.text for report in self._sources.reports.values() for p in report.passages)
        return (
            len(word) > 2
            and lower not in _USUAL_WORDS
            and not any(lower in text and ordinary.search(text) for text in texts)
        )


def _pattern(name: str) -> re.Pattern[str]:
    words = ("(?:and|&)" if word in ("and", "&") else re.escape(word) for word in name.split())
    return re.compile(rf"(?<!\w){' '.join(words)}(?!\w)", re.I)
