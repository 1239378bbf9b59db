"""Rescreens of a whole book. Each counts the cases that it would open before it opens any."""

from typing import Annotated, Any

from pydantic import Field

from kyc_screening import matcher_version
from kyc_shared import alerts
from kyc_shared.db import Pool
from kyc_shared.errors import Conflict, NotFound
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.policy import Policy

HELD = "rescreen_held"
Number = Annotated[int, Field(ge=1, lt=2**63)]

LISTS_SEQ = """
(SELECT coalesce(max(seq), 0) FROM list_changes c
 WHERE c.tenant IN ({tenant}, '*') AND (c.version IS NULL OR c.previous_version IS NULL))
"""

START = f"""
INSERT INTO rescreen_runs (tenant, cause, matching, policy_version, status, needs_release,
                           started_by, lists_seq)
VALUES ($1, $2, $3, $4, $5, $6, $7, {LISTS_SEQ.format(tenant="$1")}) RETURNING number
"""

RETIRE = """
UPDATE rescreen_runs
SET latest = false, status = CASE WHEN status = 'done' THEN status ELSE 'superseded' END
WHERE tenant = $1 AND latest
"""

RELEASE = """
UPDATE customer_screenings SET held = false, run = 0, screened_through = NULL, screened_at = now()
WHERE id IN (SELECT id FROM customer_screenings WHERE tenant = $1 AND held ORDER BY id FOR UPDATE)
"""

RECENT = """
SELECT number, cause, status, policy_version, customers_with_hits, new_cases, started_by,
       started_at, screened_at, released_by,
       CASE WHEN status = 'screening' THEN (
           SELECT count(*) FROM customer_screenings s
           WHERE s.tenant = r.tenant AND s.run BETWEEN 1 AND r.number - 1) ELSE 0 END AS remaining
FROM rescreen_runs r WHERE tenant = $1 AND cause <> 'first' ORDER BY number DESC LIMIT $2
"""


def matching_of(policy: Policy) -> str:
    """All that a hit depends on, beside the subject and the entry."""
    return f"{matcher_version()}/{policy.sanctions.threshold}"


async def hold(tx: Transaction, tenant: str) -> None:
    await tx.lock([f"rescreen-run/{tenant}"])


async def start(
    tx: Transaction, tenant: str, policy: Policy, cause: str, actor: str, *, preview: bool = False
) -> int:
    """Begin a run in place of the tenant's latest. A preview always waits to be released."""
    await hold(tx, tenant)
    await tx.db.execute(RETIRE, tenant)
    status = "done" if cause == "first" else "screening"
    row = (tenant, cause, matching_of(policy), policy.version, status, preview, actor)
    number: int = await tx.db.fetchval(START, *row)
    alerts.resolve_alert(tx, tenant, HELD, "book")
    if cause != "first":
        detail = {"run": number, "cause": cause, "policy_version": policy.version}
        tx.audit(tenant, "book", actor, "rescreen.started", **detail)
    return number


async def request(platform: Platform, tenant: str, actor: str, *, preview: bool) -> int:
    policy = await platform.policies.in_force(tenant)
    async with platform.transaction() as tx:
        return await start(tx, tenant, policy, "requested", actor, preview=preview)


async def release(tx: Transaction, tenant: str, number: int, actor: str) -> None:
    """Open the cases that a run counted."""
    await hold(tx, tenant)
    status = await tx.db.fetchval(
        "SELECT status FROM rescreen_runs WHERE number = $1 AND tenant = $2", number, tenant
    )
    if status is None:
        raise NotFound(f"There is no rescreen {number}.")
    if status != "held":
        raise Conflict(f"This rescreen is not waiting to be released: it is {status}.")
    await tx.db.execute(
        "UPDATE rescreen_runs SET status = 'done', released_by = $2 WHERE number = $1",
        *(number, actor),
    )
    await tx.db.execute(RELEASE, tenant)
    alerts.resolve_alert(tx, tenant, HELD, "book")
    tx.audit(tenant, "book", actor, "rescreen.released", run=number)


async def recent(pool: Pool, tenant: str, limit: int = 10) -> list[dict[str, Any]]:
    return [dict(row) for row in await pool.fetch(RECENT, tenant, limit)]
