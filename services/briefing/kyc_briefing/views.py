"""A brief as its team reads it. Every read of the vault is audited."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from kyc_briefing import briefs, reports
from kyc_briefing.briefs import Brief, Status, Version
from kyc_briefing.flow.run import numbered
from kyc_briefing.ledger.figure import Passage
from kyc_briefing.writing.compose import Draft
from kyc_briefing.writing.sources import Cited, Document, Sources
from kyc_documents.decoders import Decoders
from kyc_documents.errors import Unreadable
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict, NotFound
from kyc_shared.platform import Platform


class BriefSummary(BaseModel):
    id: str
    title: str
    status: Status
    case: str | None
    team: list[str]
    reports: list[str]
    progress: dict[str, Any] | None
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, brief: Brief, title: str) -> BriefSummary:
        progress = brief.progress if brief.status == "working" else None
        return cls(**{**vars(brief), "title": title, "case": brief.case_id, "progress": progress})


class VersionSummary(BaseModel):
    number: int
    kind: str
    author: str
    created_at: datetime


class BriefDetail(BriefSummary):
    """The text is that of `version`, and is absent until there is a first draft."""

    versions: list[VersionSummary]
    tokens: dict[str, dict[str, int]]
    version: int | None = None
    markdown: str | None = None
    focus: str = ""
    coverage: list[dict[str, Any]] = []
    conflicts: list[dict[str, Any]] = []
    figures: list[dict[str, Any]] = []
    findings: list[dict[str, Any]] = []
    withheld: dict[str, int] = {}


@dataclass(frozen=True)
class Opened:
    """One version of a brief, for a caller who may read it."""

    platform: Platform
    caller: Caller
    brief: Brief
    versions: list[Version]
    chosen: Version | None

    @property
    def version(self) -> Version:
        if self.chosen is None:
            raise Conflict("The brief has no draft yet.")
        return self.chosen

    async def draft(self) -> Draft:
        box = await self.platform.vault.open(self.brief.tenant, self.brief.id, self.version.ref)
        await _audit(self.platform, self.caller, [self.brief.id], "brief")
        return Draft(**await box.record(self.version.ref))

    async def detail(self) -> BriefDetail:
        rows = await self.platform.pool.fetch(
            "SELECT step, calls, input, output FROM brief_tokens WHERE brief_id = $1", self.brief.id
        )
        text = {"version": self.chosen.number, **vars(await self.draft())} if self.chosen else {}
        return BriefDetail(
            **{**BriefSummary.of(self.brief, "Due-diligence brief").model_dump(), **text},
            versions=[VersionSummary(**vars(each)) for each in self.versions],
            tokens={r["step"]: {key: r[key] for key in ("calls", "input", "output")} for r in rows},
        )

    async def sources(self) -> Sources:
        place = self.platform, self.brief.tenant, self.brief.id
        return numbered([await reports.load(*place, each) for each in self.version.reports])

    def _report_id(self, doc_id: str) -> str:
        return self.version.reports[briefs.position_of(doc_id, self.version.reports)]

    async def document(self, doc_id: str) -> Document:
        report_id = self._report_id(doc_id)
        loaded = await reports.load(self.platform, self.brief.tenant, self.brief.id, report_id)
        if loaded.report is None:
            raise NotFound("This document could not be read, or has been erased.")
        await _audit(self.platform, self.caller, [report_id], "report")
        return Document(doc_id, loaded.name, loaded.report)

    async def figure(self, figure_id: str) -> tuple[Cited, Passage]:
        document = await self.document(figure_id.partition("-")[0])
        cited = Sources([document]).find(figure_id)
        if cited is None or document.report is None:
            raise NotFound("The document has no such figure.")
        return cited, document.report.passages[cited.figure.block]

    async def page_picture(self, figure_id: str, painters: Decoders) -> bytes:
        from kyc_briefing.reading.pdf import page_picture

        cited, _ = await self.figure(figure_id)
        report_id, page = self._report_id(cited.document.id), cited.figure.page
        found = await reports.stored(self.platform, self.brief.tenant, self.brief.id, report_id)
        if not (found and page and cited.document.report):
            raise NotFound("Only a PDF's pages can be shown as pictures.")
        scanned = page in cited.document.report.scanned_pages
        try:
            return await painters.run(
                page_picture, await found.box.file(found.about["file"]), page, scanned
            )
        except Unreadable:
            raise NotFound("This page cannot be drawn.") from None


async def open_brief(
    platform: Platform, caller: Caller, brief_id: str, version: int | None = None
) -> Opened:
    """The newest version, unless another is named."""
    brief = await briefs.find(platform.pool, caller, brief_id)
    versions = await briefs.versions(platform.pool, brief)
    chosen = next((each for each in versions if each.number == (version or brief.version)), None)
    if version and chosen is None:
        raise NotFound("The brief has no such version.")
    return Opened(platform, caller, brief, versions, chosen)


async def list_briefs(
    platform: Platform, caller: Caller, case: str | None = None, cursor: str | None = None
) -> tuple[list[BriefSummary], str | None]:
    found = await briefs.newest(platform.pool, caller, case, cursor)
    boxes = await platform.vault.open_many([(b.tenant, b.id, b.title_ref) for b in found])
    items = [
        BriefSummary.of(brief, await box.record(brief.title_ref))
        for brief, box in zip(found, boxes, strict=True)
        if box
    ]
    await _audit(platform, caller, [item.id for item in items], "title")
    return items, found[-1].id if len(found) == briefs.PAGE else None


def matching(document: Document, words: str) -> list[Cited]:
    """The figures whose label, period, place or value has all of these words."""
    wanted = words.casefold().split()

    def text(cited: Cited) -> str:
        figure = cited.figure
        return f"{figure.label} {figure.period.name} {figure.location} {figure.printed}".casefold()

    return [each for each in document.figures() if all(word in text(each) for word in wanted)]


async def _audit(platform: Platform, caller: Caller, owners: list[str], what: str) -> None:
    async with platform.transaction() as tx:
        for owner in owners:
            tx.audit(
                caller.tenant, owner, caller.person, "vault.read", key=caller.key_id, what=what
            )
