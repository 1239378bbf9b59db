"""Briefs and their versions: who may see one, and asking for a draft."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from kyc_briefing.flow.desk import focus_name
from kyc_briefing.settings import MAX_DOCUMENTS, MAX_FOCUS
from kyc_shared.auth import Caller, Role, person_name
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Conflict, Forbidden, NotFound
from kyc_shared.events.briefs import BriefRequested
from kyc_shared.ids import new_id
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

ROLES: tuple[Role, ...] = ("analyst", "senior")
PAGE = 50

Status = Literal["working", "draft", "approved", "failed"]
Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.:-]{1,100}$")]
Focus = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_FOCUS)]
Team = Annotated[list[str], Field(max_length=50, description="People who may also work on it.")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class NewBrief(Strict):
    reports: list[Id] = Field(min_length=1, max_length=MAX_DOCUMENTS)
    focus: Focus = ""
    case: Id | None = None
    team: Team = []
    reference: Id | None = Field(default=None, description="Sent again, it starts nothing new.")


@dataclass(frozen=True)
class Brief:
    id: str
    tenant: str
    team: list[str]
    case_id: str | None
    reports: list[str]
    status: Status
    run: int
    requested_by: str
    requested_at: datetime
    progress: dict[str, Any]
    version: int
    title_ref: str
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Version:
    number: int
    kind: Literal["draft", "edit", "approved"]
    author: str
    ref: str
    reports: list[str]
    created_at: datetime

    @property
    def standing(self) -> str:
        if self.kind == "approved":
            return f"Approved by {self.author} on {self.created_at:%Y-%m-%d}."
        return "Draft: not approved."


SELECT = f"SELECT {', '.join(field.name for field in fields(Brief))} FROM briefs"

ADD_VERSION = """
WITH brief AS (
    UPDATE briefs SET version = version + 1, status = $2, updated_at = now()
    WHERE id = $1 RETURNING *
)
INSERT INTO brief_versions (brief_id, number, tenant, kind, author, ref, reports)
SELECT id, version, tenant, $3, $4, $5, reports FROM brief RETURNING number
"""


async def find(
    db: Connection | Pool, caller: Caller, brief_id: str, *, lock: bool = False
) -> Brief:
    """To anyone outside its team, a brief does not exist."""
    row = await db.fetchrow(
        f"{SELECT} WHERE id = $1 AND tenant = $2 AND $3 = ANY(team){' FOR UPDATE' * lock}",
        *(brief_id, caller.tenant, caller.person),
    )
    if row is None:
        raise NotFound("There is no such brief.")
    return Brief(*row)


async def newest(pool: Pool, caller: Caller, case: str | None, after: str | None) -> list[Brief]:
    rows = await pool.fetch(
        f"{SELECT} WHERE tenant = $1 AND $2 = ANY(team) AND ($3::text IS NULL OR case_id = $3) "
        "AND ($4::text IS NULL OR "
        "(created_at, id) < (SELECT created_at, id FROM briefs WHERE id = $4)) "
        f"ORDER BY created_at DESC, id DESC LIMIT {PAGE}",
        *(caller.tenant, caller.person, case, after),
    )
    return [Brief(*row) for row in rows]


async def versions(db: Connection | Pool, brief: Brief) -> list[Version]:
    rows = await db.fetch(
        "SELECT number, kind, author, ref, reports, created_at FROM brief_versions "
        "WHERE brief_id = $1 AND number <= $2 ORDER BY number",
        *(brief.id, brief.version),
    )
    return [Version(*row) for row in rows]


async def case_owner(pool: Pool, caller: Caller, case_id: str) -> str:
    owner: str | None = await pool.fetchval(
        "SELECT snapshot ->> 'owner' FROM cases WHERE id = $1 AND tenant = $2",
        case_id,
        caller.tenant,
    )
    if owner is None:
        raise NotFound("There is no such case.")
    return owner


def id_for(platform: Platform, caller: Caller, reference: str) -> str:
    return f"brf_{platform.keyring.hash('brief', caller.tenant, caller.person, reference)}"


async def start(platform: Platform, caller: Caller, new: NewBrief) -> tuple[str, bool]:
    """The brief's ID, and whether it is new."""
    brief_id = id_for(platform, caller, new.reference) if new.reference else new_id("brf")
    owner = await case_owner(platform.pool, caller, new.case) if new.case else None
    request_hash = platform.keyring.hash("brief-request", new.model_dump())
    box = platform.vault.create(caller.tenant, brief_id)
    box.add("work", new.focus, ref=focus_name(1))
    title_ref = box.add("title", "Due-diligence brief")
    async with platform.transaction() as tx:
        await tx.lock([brief_id])
        earlier = await tx.db.fetchval("SELECT request_hash FROM briefs WHERE id = $1", brief_id)
        if earlier is not None:
            if earlier != request_hash:
                raise Conflict("This reference was used for a different brief.")
            return brief_id, False
        await tx.db.execute(
            "INSERT INTO briefs (id, tenant, team, case_id, case_owner, request_hash, reports, "
            "requested_by, title_ref) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            *(brief_id, caller.tenant, _team(caller.person, new.team), new.case, owner),
            *(request_hash, new.reports, caller.person, title_ref),
        )
        box.store(tx)
        _request(tx, caller, brief_id, BriefRequested(run=1), reports=new.reports, case=new.case)
    return brief_id, True


async def redraft(
    platform: Platform,
    caller: Caller,
    brief_id: str,
    *,
    focus: str | None = None,
    change: Callable[[list[str]], list[str]] = list,
) -> None:
    """Ask for another draft: with a new focus, with other reports, or just to fill its gaps."""
    async with platform.transaction() as tx:
        brief = await find(tx.db, caller, brief_id, lock=True)
        if brief.status == "working":
            raise Conflict("The brief is still being written. Wait for its draft.")
        run, reports = brief.run + 1, change(brief.reports)
        box = await platform.vault.open(brief.tenant, brief.id, focus_name(brief.run), db=tx.db)
        kept = await box.record(focus_name(brief.run))
        box.add("work", kept if focus is None else focus, ref=focus_name(run))
        box.store(tx)
        await tx.db.execute(
            "UPDATE briefs SET status = 'working', run = $2, reports = $3, requested_by = $4, "
            "requested_at = now(), updated_at = now(), progress = DEFAULT, has_thread = true "
            "WHERE id = $1",
            *(brief.id, run, reports, caller.person),
        )
        request = BriefRequested(run=run, refocus=focus is not None)
        _request(tx, caller, brief.id, request, reports=reports)


def replacing(doc_id: str, report_id: str) -> Callable[[list[str]], list[str]]:
    def change(reports: list[str]) -> list[str]:
        index = position_of(doc_id, reports)
        return [*reports[:index], report_id, *reports[index + 1 :]]

    return change


def position_of(doc_id: str, reports: list[str]) -> int:
    positions = {f"D{index + 1}": index for index in range(len(reports))}
    if doc_id not in positions:
        raise NotFound("The brief has no such document.")
    return positions[doc_id]


async def share(platform: Platform, caller: Caller, brief_id: str, people: list[str]) -> None:
    async with platform.transaction() as tx:
        brief = await find(tx.db, caller, brief_id, lock=True)
        if caller.person != brief.team[0]:
            raise Forbidden("Only the person who started a brief chooses its team.")
        team = _team(caller.person, people)
        await tx.db.execute("UPDATE briefs SET team = $2 WHERE id = $1", brief.id, team)
        tx.audit(brief.tenant, brief.id, caller.person, "brief.shared", team=team)


def _team(owner: str, others: list[str]) -> list[str]:
    return list(dict.fromkeys([owner, *map(person_name, others)]))


def _request(
    tx: Transaction, caller: Caller, brief_id: str, event: BriefRequested, **detail: Any
) -> None:
    tx.emit(caller.tenant, brief_id, event)
    tx.audit(caller.tenant, brief_id, caller.person, "brief.requested", run=event.run, **detail)
