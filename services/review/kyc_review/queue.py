"""Pages and counts of the queue. Sanctions come first, then PEPs, and each by due time."""

import base64
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from kyc_review.cases import COLUMNS, Case
from kyc_review.moments import Moment
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Invalid
from kyc_shared.events.envelope import Token

IS_DECIDABLE = "status IN ('open', 'awaiting_second_approval')"
IS_CLAIMABLE = "status IN ('open', 'awaiting_second_approval', 'waiting_for_applicant')"
IS_UNCLAIMED = "coalesce(claim_expires_at <= now(), true)"
IS_MINE = f"(claimed_by = {{0}} AND NOT {IS_UNCLAIMED} OR assigned_to = {{0}} AND {IS_UNCLAIMED})"
IS_ID = re.compile(r"[a-z]+_[0-9a-f]{24,}")

View = Literal["review", "mine", "second", "overdue", "waiting", "closed"]
VIEWS: dict[View, str] = {
    "review": IS_DECIDABLE,
    "mine": IS_CLAIMABLE,
    "second": "status = 'awaiting_second_approval'",
    "overdue": f"{IS_CLAIMABLE} AND due_at < now()",
    "waiting": "status IN ('pending', 'checking', 'waiting_for_applicant')",
    "closed": "status = 'closed'",
}

COUNT = f"""
SELECT count(*) FILTER (WHERE {VIEWS["review"]}) AS review,
       count(*) FILTER (WHERE {VIEWS["second"]}) AS second,
       count(*) FILTER (WHERE {VIEWS["overdue"]}) AS overdue,
       count(*) AS unfinished,
       count(*) FILTER (WHERE priority = 0 AND {IS_DECIDABLE}) AS sanctions,
       min(opened_at) FILTER (WHERE {IS_DECIDABLE}) AS oldest
FROM cases WHERE tenant = $1 AND status <> 'closed'
"""

_POSITION = TypeAdapter(tuple[Literal[0, 1, 2], Moment, Token])


@dataclass(frozen=True)
class Filters:
    """Closed cases appear only when asked for: by view, status, reference or search."""

    view: View | None = None
    status: str | None = None
    kind: str | None = None
    case_type: str | None = None
    reason: str | None = None
    reference: str | None = None
    search: str | None = None  # the start of a reference in any letter case, or an ID
    held_by: str | None = None  # by claim or, failing one, by assignment
    free_for: str | None = None  # unclaimed, and with no evidence from this person
    within_types: list[str] | None = None


class Counts(BaseModel):
    review: int
    second: int
    overdue: int
    unfinished: int
    sanctions: int
    oldest: datetime | None

    @property
    def waiting(self) -> int:
        return self.unfinished - self.review


async def count_queue(db: Pool | Connection, tenant: str) -> Counts:
    return Counts(**(await db.fetch(COUNT, tenant))[0])


async def count_mine(pool: Pool, tenant: str, person: str) -> int:
    mine = f"tenant = $1 AND {IS_CLAIMABLE} AND {IS_MINE.format('$2')}"
    return int(await pool.fetchval(f"SELECT count(*) FROM cases WHERE {mine}", tenant, person))


async def read_queue(
    pool: Pool, tenant: str, wanted: Filters, cursor: str | None, limit: int
) -> tuple[list[Case], str | None]:
    """A page, and the cursor of the next. Closed cases come latest first.

    A search's results come by reference, and have no later page: a longer search narrows them.
    """
    closed = "closed" in (wanted.view, wanted.status)
    conditions, arguments = _conditions(tenant, wanted, closed)
    order = "updated_at DESC, id DESC" if closed else "priority, due_at, id"
    if wanted.search:
        order = "lower(reference)"
    elif cursor:
        n, position = len(arguments), _position_of(cursor)
        arguments += position[1:] if closed else position
        conditions.append(
            f"(updated_at, id) < (${n + 1}, ${n + 2})"
            if closed
            else f"(priority, due_at, id) > (${n + 1}, ${n + 2}, ${n + 3})"
        )
    async with pool.acquire() as db, db.transaction():
        # The best plan depends on the values: a search may match one case, or all of them.
        await db.execute("SET LOCAL plan_cache_mode = force_custom_plan")
        rows = await db.fetch(
            f"SELECT {COLUMNS} FROM cases WHERE id = ANY(ARRAY("
            f"SELECT id FROM cases WHERE {' AND '.join(conditions)} "
            f"ORDER BY {order} LIMIT {limit + 1})) ORDER BY {order}",
            *arguments,
        )
    cases = [Case(**row) for row in rows[:limit]]
    if len(rows) <= limit:
        return cases, None
    last = rows[limit - 1]
    at = last["updated_at" if closed else "due_at"]
    return cases, base64.urlsafe_b64encode(
        _POSITION.dump_json((last["priority"], at, last["id"]))
    ).decode()


def _conditions(tenant: str, wanted: Filters, closed: bool) -> tuple[list[str], list[object]]:
    starts = 'lower(reference) ^@ lower({0} COLLATE "C")'
    by_id = IS_ID.fullmatch(wanted.search or "")
    tests = {
        "tenant = {0}": tenant,
        "status = {0}": wanted.status,
        "kind = {0}": wanted.kind,
        "{0} = ANY(types)": wanted.case_type,
        "{0} = ANY(reason_codes)": wanted.reason,
        'lower(reference) = lower({0} COLLATE "C") AND reference = {0}': wanted.reference,
        f"({starts} OR id = {{0}} OR subject = {{0}})" if by_id else starts: wanted.search,
        IS_MINE: wanted.held_by,
        f"{IS_UNCLAIMED} AND {{0}} <> ALL(supplied_by)": wanted.free_for,
        "kind = ANY({0}) AND types <@ {0}": wanted.within_types,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    conditions = [test.format(f"${n}") for n, test in enumerate(given, 1)]
    if wanted.view:
        conditions.append(VIEWS[wanted.view])
    if not closed and wanted.reference is None and wanted.search is None:
        conditions.append("status <> 'closed'")
    return conditions, list(given.values())


def _position_of(cursor: str) -> tuple[int, datetime, str]:
    try:
        return _POSITION.validate_json(base64.urlsafe_b64decode(cursor))
    except ValueError:
        raise Invalid("cursor: not one that this API gave.") from None
