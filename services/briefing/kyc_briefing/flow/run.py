"""One run of a brief: the text that the graph's references stand for."""

import asyncio
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from kyc_briefing import meters
from kyc_briefing.flow import notes as prompts
from kyc_briefing.flow.asking import Asker, Models
from kyc_briefing.flow.desk import Desk, Loaded
from kyc_briefing.flow.notes import Note, Notes, SectionSummary, Summary
from kyc_briefing.writing.compose import Analysis
from kyc_briefing.writing.sources import Document, Sources, escaped
from kyc_shared.ids import digest
from kyc_shared.llm import ModelAway, ModelFailed

LOADS_AT_ONCE = 4
SECTION_ANSWER_TOKENS = 500
MAX_ANSWER_TOKENS = 2000
DONE = "done"


def numbered(loaded: list[Loaded]) -> Sources:
    """Give documents their IDs. Of identical files, the first stands for the rest."""
    documents = []
    first: dict[str | None, str] = {}
    for number, each in enumerate(loaded, 1):
        if each.report and (same := first.get(each.content_hash)):
            documents.append(Document(f"D{number}", each.name, same_as=same))
            continue
        first[each.content_hash] = f"D{number}"
        documents.append(Document(f"D{number}", each.name, each.report, each.problem))
    return Sources(documents)


async def load_all(desk: Desk, report_ids: list[str]) -> Sources:
    slots = asyncio.Semaphore(LOADS_AT_ONCE)

    async def load(report_id: str) -> Loaded:
        async with slots:
            return await desk.load(report_id)

    return numbered(await asyncio.gather(*map(load, report_ids)))


def fault_code(error: ModelAway | ModelFailed) -> str:
    return "model_away" if isinstance(error, ModelAway) else "model_failed"


@dataclass(eq=False)
class Run:
    """The graph's context. A run that resumes after a crash loads its documents again."""

    models: Models
    desk: Desk
    report_ids: list[str]

    def __post_init__(self) -> None:
        self.asker = Asker(self.models, self.desk)
        self._read: dict[tuple[str, ...], tuple[list[Note], list[str]]] = {}
        context = self.models.settings.brief_context_tokens
        self.answer_tokens = min(MAX_ANSWER_TOKENS, context // 4)
        self.room_tokens = context - self.answer_tokens - 600  # instructions and the focus
        self.sources = Sources([])
        self._loading = asyncio.Lock()

    async def load(self) -> None:
        async with self._loading:
            if not self.sources.documents:
                self.sources = await load_all(self.desk, self.report_ids)

    @property
    def readable(self) -> list[str]:
        return [document.id for document in self.sources.reports]

    @cached_property
    def notes(self) -> Notes:
        return Notes(self.sources)

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.sources)

    @cached_property
    def sections(self) -> dict[str, tuple[Document, str, int]]:
        """Every section to summarise, by a key that names its report and its place in it."""

        def each() -> Iterator[tuple[str, tuple[Document, str, int]]]:
            for document, report_id in zip(self.sources.documents, self.report_ids, strict=True):
                for index in range(len(document.report.sections) if document.report else 0):
                    yield f"{report_id}/{index}", (document, report_id, index)

        return dict(each()) if self.models.map else {}

    def _cache_key(self, key: str) -> str:
        document, _, index = self.sections[key]
        assert document.report
        return f"{prompts.PROMPT_VERSION}.{document.report.version}/{self.models.map}/{index}"

    def _saved_as(self, key: str) -> str:
        return f"summary_{digest([key, self._cache_key(key)])}"

    async def summarise(self, key: str) -> str:
        """DONE, or a reason code. The model is asked only if no one has saved its answer."""
        document, report_id, index = self.sections[key]
        assert document.report
        name = self._saved_as(key)
        if (await self.desk.get([name]))[0] is not None:
            return DONE
        if (points := await self.desk.cached(report_id, self._cache_key(key))) is not None:
            await self.desk.put(name, points)
            return DONE
        text = prompts.section_text(document.report, index)
        try:
            answer = await self.asker.ask(
                "map", prompts.MAP, text, SectionSummary, SECTION_ANSWER_TOKENS
            )
        except (ModelAway, ModelFailed) as error:
            return fault_code(error)
        points = answer.points[: prompts.MAX_SECTION_POINTS]
        await self.desk.put(name, points)
        await self.desk.cache(report_id, self._cache_key(key), points)
        return DONE

    async def section_notes(self) -> tuple[list[Note], list[str]]:
        """The sections' verified points in the documents' order, and the faults of the others."""
        saved = await self.desk.get([self._saved_as(key) for key in self.sections])
        return await asyncio.to_thread(self._verified, saved)

    def _verified(self, saved: list[Any]) -> tuple[list[Note], list[str]]:
        kept, faults = [], []
        for (document, _, index), points in zip(self.sections.values(), saved, strict=True):
            assert document.report
            section = document.report.sections[index]
            allowed = {f"{document.id}-F{number + 1}" for number in range(*section.figures)}
            for point in dict.fromkeys(points or ()):
                text = self.notes.marked(point, document.id)
                note = Note(text, [f"{document.id}, {escaped(section.location)}"])
                if fault := self.notes.fault_of(note, allowed):
                    faults.append(fault)
                else:
                    kept.append(note)
        return kept, faults

    async def save_notes(self, name: str, notes: list[Note], faults: list[str]) -> None:
        meters.FLAGGED.inc(len(faults))
        await self.desk.put(name, {"notes": [asdict(note) for note in notes], "faults": faults})

    async def saved_notes(self, names: list[str]) -> tuple[list[Note], list[str]]:
        if tuple(names) not in self._read:
            records = [each for each in await self.desk.get(names) if each]
            notes = [Note(**note) for record in records for note in record["notes"]]
            self._read[tuple(names)] = notes, [f for record in records for f in record["faults"]]
        return self._read[tuple(names)]

    async def condense(
        self, name: str, instructions: str, given: list[Note], focus: str = ""
    ) -> str:
        """Ask the reduce model about notes, and save what it says that can be verified."""
        if (await self.desk.get([name]))[0] is not None:
            return DONE
        data = "\n".join([*([f"Focus: {focus}"] if focus else []), *self.notes.shown(given)])
        try:
            answer = await self.asker.ask("reduce", instructions, data, Summary, self.answer_tokens)
        except (ModelAway, ModelFailed) as error:
            return fault_code(error)
        await self.save_notes(name, *self.notes.from_answer(answer, given))
        return DONE
