"""Reads cases: one, or a page of the queue."""

import base64
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Invalid, NotFound
from kyc_shared.events.cases import CaseSnapshot, Decision

CaseStatus = Literal[
    "open", "awaiting_second_approval", "pending", "checking", "waiting_for_applicant", "closed"
]
DECIDABLE = ("open", "awaiting_second_approval")

# An expired claim reads as none.
COLUMNS = """
id, tenant, kind, subject, reference, status, snapshot, priority, opened_at, due_at, first_approval,
CASE WHEN claim_expires_at > now() THEN claimed_by END AS claimed_by,
CASE WHEN claim_expires_at > now() THEN claim_expires_at END AS claim_expires_at
"""

_POSITION = TypeAdapter(tuple[Literal[0, 1, 2], datetime, str])


class Case(BaseModel):
    id: str
    tenant: str
    kind: str
    subject: str
    reference: str
    status: CaseStatus
    snapshot: CaseSnapshot
    priority: int
    opened_at: datetime
    due_at: datetime
    claimed_by: str | None
    claim_expires_at: datetime | None
    first_approval: Decision | None


async def read_case(
    db: Pool | Connection, tenant: str, case_id: str, *, lock: bool = False
) -> Case:
    row = await db.fetchrow(
        f"SELECT {COLUMNS} FROM cases WHERE id = $1 AND tenant = $2 {'FOR UPDATE' * lock}",
        case_id,
        tenant,
    )
    if row is None:
        raise NotFound("There is no such case.")
    return Case(**row)


async def read_queue(
    pool: Pool, tenant: str, filters: dict[str, str | None], cursor: str | None, limit: int
) -> tuple[list[Case], str | None]:
    """A page in order of priority and due time, and the cursor of the next.

    `filters` is keyed by column. Closed cases appear only when asked for by status or reference.
    """
    wanted = {column: value for column, value in filters.items() if value is not None}
    arguments: list[object] = [tenant, *wanted.values()]
    conditions = [f"{column} = ${n}" for n, column in enumerate(["tenant", *wanted], 1)]
    if wanted.get("status") != "closed" and "reference" not in wanted:
        conditions.append("status <> 'closed'")
    if cursor:
        n = len(arguments)
        conditions.append(f"(priority, due_at, id) > (${n + 1}, ${n + 2}, ${n + 3})")
        try:
            arguments += _POSITION.validate_json(base64.urlsafe_b64decode(cursor))
        except ValueError:
            raise Invalid("cursor: not one that this API gave.") from None
    rows = await pool.fetch(
        f"SELECT {COLUMNS} FROM cases WHERE {' AND '.join(conditions)} "
        f"ORDER BY priority, due_at, id LIMIT {limit + 1}",
        *arguments,
    )
    cases = [Case(**row) for row in rows[:limit]]
    if len(rows) <= limit:
        return cases, None
    last = rows[limit - 1]
    position = _POSITION.dump_json((last["priority"], last["due_at"], last["id"]))
    return cases, base64.urlsafe_b64encode(position).decode()
