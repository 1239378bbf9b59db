"""Legal holds and erasure requests, and where an owner's data stands."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Conflict, Invalid, NotFound
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

YEAR = timedelta(days=365.25)

# A renewal stands for its customer.
FIND = """
SELECT DISTINCT coalesce(inputs ->> 'renews', id), tenant FROM application_statuses
WHERE id = $1 OR (tenant = $2 AND reference = $1)
UNION SELECT id, tenant FROM customer_statuses WHERE id = $1 OR (tenant = $2 AND reference = $1)
UNION SELECT owner, tenant FROM vault_keys
WHERE owner = $1 AND NOT EXISTS (SELECT FROM application_statuses WHERE id = $1)
"""

STANDING = """
SELECT s.held_for, s.erasure_requested_at, s.erased_at,
       (SELECT min(ended_at) FROM ended_relationships WHERE owner = $1)
FROM (SELECT) one LEFT JOIN record_states s ON s.owner = $1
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


async def set_hold(tx: Transaction, owner: Owner, matter: str | None, actor: str) -> None:
    """Place a legal hold for a matter or, with none, lift it."""
    erased = await tx.db.fetchval(
        "INSERT INTO record_states (owner, tenant, held_for) VALUES ($1, $2, $3) "
        "ON CONFLICT (owner) DO UPDATE SET held_for = $3 RETURNING erased_at",
        *(owner.id, owner.tenant, matter),
    )
    if erased:
        raise Conflict(f"{owner.id} has already been erased.")
    tx.audit(
        owner.tenant, owner.id, actor, "hold.placed" if matter else "hold.lifted", matter=matter
    )


async def request_erasure(tx: Transaction, owner: Owner, actor: str) -> None:
    """Record the request. Retention carries it out as soon as the law and any hold allow."""
    await tx.db.execute(
        "INSERT INTO record_states AS s (owner, tenant, erasure_requested_at) "
        "VALUES ($1, $2, now()) "
        "ON CONFLICT (owner) DO UPDATE "
        "SET erasure_requested_at = coalesce(s.erasure_requested_at, now())",
        *(owner.id, owner.tenant),
    )
    tx.audit(owner.tenant, owner.id, actor, "erasure.requested")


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
