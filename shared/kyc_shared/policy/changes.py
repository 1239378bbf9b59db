"""A policy changes in two steps, by two people: one proposes and backtests, another approves."""

from typing import Any

from kyc_shared.auth import Caller
from kyc_shared.db import Pool
from kyc_shared.errors import Conflict, Forbidden, NotFound
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.policy import Policy
from kyc_shared.policy.store import IN_FORCE, Policies, add_version, put_in_force

PROPOSE = """
INSERT INTO policy_proposals (tenant, version, replaces, proposed_by, backtest)
VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (tenant, version) DO UPDATE
SET replaces = $3, proposed_by = $4, backtest = $5, proposed_at = now(), approved_by = NULL,
    approved_at = NULL
"""


def require_authority(caller: Caller) -> str:
    """The tenant whose policy this caller may change."""
    if caller.role not in ("admin", "senior"):
        raise Forbidden("Changing the policy needs a key with the role admin or senior.")
    return caller.tenant


async def propose(
    tx: Transaction, caller: Caller, policy: Policy, replaces: str, backtest: dict[str, Any]
) -> None:
    tenant = require_authority(caller)
    if policy.version == replaces:
        raise Conflict(f"{policy.version} is already in force.")
    await add_version(tx, tenant, policy)
    await tx.db.execute(PROPOSE, tenant, policy.version, replaces, caller.person, backtest)
    detail = {"examined": backtest["examined"], "different": len(backtest["different"])}
    tx.audit(tenant, "policy", caller.person, "policy.proposed", version=policy.version, **detail)


async def backtest_of(pool: Pool, caller: Caller, version: str) -> dict[str, Any]:
    query = "SELECT backtest FROM policy_proposals WHERE tenant = $1 AND version = $2"
    backtest: dict[str, Any] | None = await pool.fetchval(query, require_authority(caller), version)
    if backtest is None:
        raise _no_proposal(version)
    return backtest


def _no_proposal(version: str) -> NotFound:
    return NotFound(f"No proposal of {version} is waiting. `kyc policy list` shows them.")


async def approve(tx: Transaction, policies: Policies, caller: Caller, version: str) -> None:
    tenant = require_authority(caller)
    await tx.lock([f"policy/{tenant}"])
    proposal = await tx.db.fetchrow(
        "UPDATE policy_proposals SET approved_by = $3, approved_at = now() "
        "WHERE tenant = $1 AND version = $2 AND approved_by IS NULL RETURNING *",
        *(tenant, version, caller.person),
    )
    if proposal is None:
        raise _no_proposal(version)
    if proposal["proposed_by"] == caller.person:
        raise Forbidden("A second person must approve: you proposed this version.")
    if proposal["replaces"] != await tx.db.fetchval(IN_FORCE, tenant):
        raise Conflict("The policy has changed since this was backtested. Propose it again.")
    await put_in_force(tx, tenant, await policies.version(version, tx.db), caller.person)
