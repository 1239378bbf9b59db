"""Deletes the checkpoints of finished threads. Their outcomes and audit records remain."""

from kyc_shared.graphs.saver import delete_threads
from kyc_shared.platform import Platform

PAGE = 500

TAKE_FINISHED = """
UPDATE onboardings SET pruned = true WHERE id IN (
    SELECT id FROM onboardings
    WHERE NOT pruned AND status IN ('approved', 'rejected', 'expired') AND outcome IS NOT NULL
      AND tenant = $1 AND updated_at < now() - $2::float8 * interval '1 day'
      AND coalesce(outcome -> 'inputs' ->> 'renews', id)
          NOT IN (SELECT owner FROM record_states WHERE held_for IS NOT NULL)
    LIMIT $3 FOR UPDATE SKIP LOCKED)
RETURNING id
"""

CHECK_THREADS = """
SELECT concat_ws('/', subject, detail ->> 'check', detail ->> 'attempt') FROM audit_trail
WHERE subject = ANY($1) AND action = 'check.completed'
"""


async def prune(platform: Platform) -> int:
    """Returns how many applications' threads were deleted."""
    pruned = 0
    for (tenant,) in await platform.pool.fetch(
        "SELECT DISTINCT tenant FROM onboardings WHERE NOT pruned"
    ):
        days = (await platform.policies.in_force(tenant)).retention.checkpoint_days
        while not platform.stopping.is_set():
            async with platform.transaction() as tx:
                ids = [row[0] for row in await tx.db.fetch(TAKE_FINISHED, tenant, days, PAGE)]
                checks = [row[0] for row in await tx.db.fetch(CHECK_THREADS, ids)]
                await delete_threads(tx, ids + checks)
            pruned += len(ids)
            if len(ids) < PAGE:
                break
    return pruned
