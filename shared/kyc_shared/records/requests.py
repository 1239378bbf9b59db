"""Legal holds and erasure requests, and where an owner's data stands."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import orjson

from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Conflict, Invalid, NotFound
from kyc_shared.ids import canonical, new_id
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

YEAR = timedelta(days=365.25)
INSTRUCTIONS = "records/instructions"

# A renewal stands for its customer.
FIND = """
SELECT DISTINCT coalesce(inputs ->> 'renews', id), tenant FROM application_statuses
WHERE id = $1 OR (tenant = $2 AND reference = $1)
UNION SELECT id, tenant FROM customer_statuses WHERE id = $1 OR (tenant = $2 AND reference = $1)
UNION SELECT owner, tenant FROM vault_keys
WHERE owner = $1 AND NOT EXISTS (SELECT FROM application_statuses WHERE id = $1)
"""

LOCK_STATE = """
INSERT INTO record_states AS s (owner, tenant) VALUES ($1, $2)
ON CONFLICT (owner) DO UPDATE SET tenant = s.tenant RETURNING *
"""

INSTRUCT = """
INSERT INTO record_states AS s (owner, tenant, held_for, erasure_requested_at, instructed_at)
SELECT owner, tenant, held_for, erasure_requested_at, instructed_at
FROM jsonb_populate_recordset(NULL::record_states, $1)
ON CONFLICT (owner) DO UPDATE
SET held_for = excluded.held_for, erasure_requested_at = excluded.erasure_requested_at,
    instructed_at = excluded.instructed_at
WHERE s.instructed_at IS NULL OR s.instructed_at < excluded.instructed_at
"""

STANDING = """
SELECT coalesce(s.held_for, p.held_for), least(s.erasure_requested_at, p.requested_at),
       s.erased_at, p.ended_at
FROM (SELECT min(held_for) AS held_for, min(erasure_requested_at) AS requested_at,
             CASE WHEN count(ended_at) = count(*) THEN max(ended_at) END AS ended_at
      FROM retention_periods WHERE owner = $1) p
LEFT JOIN record_states s ON s.owner = $1
"""


@dataclass(frozen=True)
class Owner:
    id: str
    tenant: str


@dataclass(frozen=True)
class Standing:
    owner: str
    status: str
    held_for: str | None
    erasable_from: datetime | None  # unknown while the relationship lasts


async def find_owner(db: Pool | Connection, id_or_reference: str, tenant: str) -> Owner:
    rows = await db.fetch(FIND, id_or_reference, tenant)
    if not rows:
        raise NotFound(
            f"No application, customer or report has the ID or reference {id_or_reference}."
        )
    if len(rows) > 1:
        raise Invalid(f"That reference names {' and '.join(row[0] for row in rows)}. Give one ID.")
    return Owner(*rows[0])


async def set_hold(platform: Platform, owner: Owner, matter: str | None, actor: str) -> None:
    """Place a legal hold for a matter or, with none, lift it."""
    async with _instructing(platform, owner) as (tx, state):
        if state["erased_at"]:
            raise Conflict(f"{owner.id} has already been erased.")
        state["held_for"] = matter
        action = "hold.placed" if matter else "hold.lifted"
        tx.audit(owner.tenant, owner.id, actor, action, matter=matter)


async def request_erasure(platform: Platform, owner: Owner, actor: str) -> None:
    """Record the request. Retention carries it out as soon as the law and any hold allow."""
    async with _instructing(platform, owner) as (tx, state):
        state["erasure_requested_at"] = state["erasure_requested_at"] or tx.now
        tx.audit(owner.tenant, owner.id, actor, "erasure.requested")


@asynccontextmanager
async def _instructing(
    platform: Platform, owner: Owner
) -> AsyncIterator[tuple[Transaction, dict[str, Any]]]:
    """Change an owner's locked state, and keep a copy where no restore can undo it."""
    async with platform.transaction() as tx:
        (row,) = await tx.db.fetch(LOCK_STATE, owner.id, owner.tenant)
        state = dict(row)
        yield tx, state
        state["instructed_at"] = tx.now
        await tx.db.execute(INSTRUCT, [state])
        await platform.objects.put({f"{INSTRUCTIONS}/{owner.id}/{new_id('at')}": canonical(state)})


async def instruct_again(platform: Platform) -> None:
    """Bring back the holds and erasure requests that a restored database lacks."""
    names = await platform.objects.names(INSTRUCTIONS)
    for name in {name.rpartition("/")[0]: name for name in names}.values():
        await platform.pool.execute(INSTRUCT, [orjson.loads(await platform.objects.get(name))])


async def standing(platform: Platform, owner: Owner) -> Standing:
    (row,) = await platform.pool.fetch(STANDING, owner.id)
    held_for, requested, erased, ended_at = row
    years = (await platform.policies.in_force(owner.tenant)).retention.statutory_years
    if erased:
        status = "erased"
    elif held_for:
        status = "held"
    else:
        status = "erasure_scheduled" if requested else "kept"
    return Standing(owner.id, status, held_for, ended_at and ended_at + years * YEAR)
