"""An analyst's edits and approval. Each makes a new version, and the earlier ones are kept."""

import asyncio
from dataclasses import asdict

from kyc_briefing import briefs, meters
from kyc_briefing.briefs import Brief
from kyc_briefing.views import Opened
from kyc_briefing.worker import Worker
from kyc_briefing.writing.compose import Draft
from kyc_briefing.writing.edits import edited
from kyc_shared.errors import Conflict

HEAVY_EDIT = 0.2  # of the draft's characters


def _must_be_current(brief: Brief, version: int) -> None:
    if brief.status == "working":
        raise Conflict("A new draft is being written. Wait for it.")
    if brief.status == "failed":
        raise Conflict("The brief has failed. Replace its documents, or try again.")
    if brief.version != version:
        raise Conflict(f"Version {brief.version} is now the newest. Read that one first.")


async def edit(opened: Opened, markdown: str) -> None:
    """The edit is kept even if it fails verification, so that no work is lost."""
    platform, caller, base = opened.platform, opened.caller, opened.version.number
    _must_be_current(opened.brief, base)
    draft = await asyncio.to_thread(edited, await opened.draft(), markdown, await opened.sources())
    box = await platform.vault.open(caller.tenant, opened.brief.id)
    ref = box.add("edit", asdict(draft))
    async with platform.transaction() as tx:
        _must_be_current(await briefs.find(tx.db, caller, box.owner, lock=True), base)
        box.store(tx)
        number = await tx.db.fetchval(
            briefs.ADD_VERSION, box.owner, "draft", "edit", caller.person, ref
        )
        detail = {"version": number, "findings": len(draft.findings)}
        tx.audit(caller.tenant, box.owner, caller.person, "brief.edited", **detail)
    meters.FLAGGED.inc(len(draft.findings))


async def approve(opened: Opened, worker: Worker) -> None:
    """Approve exactly the version that was read. To repeat the request changes nothing."""
    platform, caller, version = opened.platform, opened.caller, opened.version
    draft, engine = await opened.draft(), await worker.engine()
    if draft.findings:
        raise Conflict("This version failed verification. Correct it before approving it.")
    async with platform.transaction() as tx:
        brief = await briefs.find(tx.db, caller, opened.brief.id, lock=True)
        if (
            brief.status == "approved"
            and (await briefs.versions(tx.db, brief))[-1].ref == version.ref
        ):
            return
        _must_be_current(brief, version.number)
        # The row's lock keeps any new run off the thread until this commits.
        await engine.approve(brief.id, version.number)
        await tx.db.execute(
            briefs.ADD_VERSION, brief.id, "approved", "approved", caller.person, version.ref
        )
        tx.audit(brief.tenant, brief.id, caller.person, "brief.approved", version=version.number)
    meters.RUNS.labels("approved").inc()
    first = next(each for each in reversed(opened.versions) if each.kind == "draft")
    box = await platform.vault.open(brief.tenant, brief.id, first.ref)
    meters.HEAVY_EDITS.inc(_changed(Draft(**await box.record(first.ref)), draft) > HEAVY_EDIT)


def _changed(before: Draft, after: Draft) -> float:
    old, new = set(before.markdown.splitlines()), set(after.markdown.splitlines())
    return max(sum(map(len, old - new)), sum(map(len, new - old))) / len(before.markdown)
