"""A case's timeline and notes. Both are read from the audit trail, so cannot differ from it."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from kyc_review.cases import Case, read_case
from kyc_shared.auth import Caller
from kyc_shared.platform import Platform

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]

DECISIONS = ("decision.first_approval", "decision.taken")

READ = """
SELECT at, actor, action, detail, position FROM audit_trail
WHERE subject = ANY($2) AND tenant = $1 AND ($3 OR action <> 'vault.read') ORDER BY at, id
"""


class Entry(BaseModel):
    at: datetime
    actor: str
    action: str
    detail: dict[str, Any]
    position: int | None  # on the audit chain; None for a second or so, until it is sealed
    text: str | None = None  # a note or a justification, unless it was erased


async def add_note(platform: Platform, caller: Caller, case_id: str, text: str) -> None:
    async with platform.transaction() as tx:
        case = await read_case(tx.db, caller.tenant, case_id)
        box = await platform.vault.open(case.tenant, case.snapshot.owner, db=tx.db)
        ref = box.add("note", text)
        box.store(tx)
        tx.audit(case.tenant, case.subject, caller.person, "case.noted", case=case.id, note=ref)


async def read_history(platform: Platform, case: Case, *, with_reads: bool) -> list[Entry]:
    """All that happened to the case's applicant, oldest first. The caller audits the reading."""
    owner = case.snapshot.owner
    rows = await platform.pool.fetch(READ, case.tenant, [case.subject, owner], with_reads)
    entries = [Entry(**row) for row in rows]
    worded = [(entry, ref) for entry in entries if (ref := _words_of(entry))]
    boxes = await platform.vault.open_many([(case.tenant, owner, ref) for _, ref in worded])
    for (entry, ref), box in zip(worded, boxes, strict=True):
        if box:
            words = await box.record(ref)
            entry.text = words if isinstance(words, str) else words["justification"]
    return entries


def _words_of(entry: Entry) -> str | None:
    if entry.action in DECISIONS:
        ref: str | None = entry.detail["deciders"][-1]["justification"]
        return ref
    return entry.detail["note"] if entry.action == "case.noted" else None
