"""Starts a rescreen of a whole book when one is due, and ends it when everyone is screened."""

from datetime import timedelta

from asyncpg import Record

from kyc_monitoring.cases import NAME
from kyc_monitoring.rescreening.shards import SHARDS
from kyc_shared import alerts
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.monitoring import runs
from kyc_shared.platform import Platform
from kyc_shared.policy import Policy

LATEST = f"""
SELECT r.*, now() - started_at AS age, {runs.LISTS_SEQ.format(tenant="r.tenant")} AS lists_seq_now,
       (SELECT version FROM policies_in_force p WHERE p.tenant IN (r.tenant, '*')
        ORDER BY p.tenant = '*' LIMIT 1) AS policy_now,
       status = 'screening' AND NOT EXISTS (
           SELECT FROM generate_series(0, {SHARDS - 1}) n, LATERAL (
               SELECT FROM customer_screenings s WHERE s.shard = n::smallint AND s.tenant = r.tenant
                 AND s.run BETWEEN 1 AND r.number - 1 ORDER BY s.run LIMIT 1) due) AS finished
FROM rescreen_runs r WHERE latest AND tenant = coalesce($1, tenant)
"""

HOLD = """
UPDATE rescreen_runs SET status = 'held', screened_at = now(), (customers_with_hits, new_cases) = (
    SELECT count(*), count(*) FILTER (WHERE NOT EXISTS (
        SELECT FROM monitoring_cases c
        WHERE c.subject = s.id AND concern = 'hits' AND interrupt_id IS NOT NULL))
    FROM customer_screenings s WHERE s.tenant = $2 AND held)
WHERE number = $1 RETURNING customers_with_hits, new_cases
"""


async def plan(platform: Platform) -> None:
    for run in await platform.pool.fetch(LATEST, None):
        if run["finished"] or _cause(run, await platform.policies.version(run["policy_now"])):
            await current_run(platform, run["tenant"])


async def current_run(platform: Platform, tenant: str) -> tuple[int, Policy]:
    """The run under which to screen the tenant's customers now, and the policy in force."""
    async with platform.transaction() as tx:
        await runs.hold(tx, tenant)
        run = await tx.db.fetchrow(LATEST, tenant)
        if run is None:
            policy = await platform.policies.in_force(tenant, tx.db)
            return await runs.start(tx, tenant, policy, "first", NAME), policy
        policy = await platform.policies.version(run["policy_now"], tx.db)
        if cause := _cause(run, policy):
            return await runs.start(tx, tenant, policy, cause, NAME), policy
        if run["finished"]:
            await _finish(tx, run, policy)
        return run["number"], policy


def _cause(run: Record, policy: Policy) -> str | None:
    if run["lists_seq"] != run["lists_seq_now"]:
        return "lists"
    if run["matching"] != runs.matching_of(policy):
        return "matching_policy"
    waited = run["age"] > timedelta(days=policy.monitoring.rescreen_every_days)
    return "interval" if waited and run["status"] == "done" else None


async def _finish(tx: Transaction, run: Record, policy: Policy) -> None:
    tenant, number = run["tenant"], run["number"]
    counts = dict(await tx.db.fetchrow(HOLD, number, tenant) or {})
    tx.audit(tenant, "book", NAME, "rescreen.counted", run=number, **counts)
    allowed = policy.monitoring.bulk_cases_without_release
    if counts["customers_with_hits"] and (run["needs_release"] or counts["new_cases"] > allowed):
        alerts.raise_alert(tx, tenant, runs.HELD, "book", run=number, **counts)
    else:
        await runs.release(tx, tenant, number, NAME)
