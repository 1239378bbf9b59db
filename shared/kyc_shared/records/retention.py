"""Deletes documents, and erases owners, when their time has come and no hold stands."""

from collections import Counter

from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.policy.retention import RetentionPolicy
from kyc_shared.records.requests import YEAR, instruct_again
from kyc_shared.vault import files_prefix

PAGE = 500
TOMBSTONES = "records/erasures"

_FREE = """
FROM ended_relationships e
LEFT JOIN record_states own USING (owner)
LEFT JOIN record_states holder ON holder.owner = e.holder
WHERE e.tenant = $1 AND e.holder = coalesce($2, e.holder) AND holder.held_for IS NULL
  AND e.holder NOT IN (SELECT owner FROM open_case_owners)
"""

DUE_FOR_ERASURE = f"""
SELECT e.owner {_FREE} AND own.erased_at IS NULL AND e.ended_at <= now() -
    CASE WHEN holder.erasure_requested_at IS NULL THEN $3::interval ELSE $4::interval END
LIMIT {PAGE}
"""

DUE_TO_LOSE_FILES = f"""
SELECT e.owner, own.erased_at IS NOT NULL {_FREE} AND own.documents_deleted_at IS NULL
  AND (own.erased_at IS NOT NULL OR e.ended_at <= now() - $3::interval)
LIMIT {PAGE}
"""

ERASE = """
WITH keys AS (DELETE FROM vault_keys WHERE owner = ANY($1) RETURNING owner, tenant),
     records AS (DELETE FROM vault_records WHERE owner = ANY($1)),
     lookups AS (DELETE FROM vault_lookups WHERE owner = ANY($1)),
     hashes AS (UPDATE applications SET content_hash = '', amendment_hash = NULL WHERE id = ANY($1))
SELECT owner, tenant FROM keys
"""

MARK = """
INSERT INTO record_states AS s (owner, tenant, erased_at, documents_deleted_at)
SELECT * FROM unnest($1::text[], $2::text[], $3::timestamptz[], $4::timestamptz[])
ON CONFLICT (owner) DO UPDATE SET erased_at = coalesce(s.erased_at, excluded.erased_at),
    documents_deleted_at = excluded.documents_deleted_at
"""


async def apply_retention(platform: Platform, holder: str | None = None) -> Counter[str]:
    """Do all that is due, for everyone or for one person. Returns how much that was."""
    done = Counter(erased=0, documents_deleted=0)
    tenants = "SELECT DISTINCT tenant FROM ended_relationships WHERE holder = coalesce($1, holder)"
    for (tenant,) in await platform.pool.fetch(tenants, holder):
        policy = (await platform.policies.in_force(tenant)).retention
        while count := await _erase_due(platform, tenant, holder, policy):
            done["erased"] += count
        while count := await _delete_due_files(platform, tenant, holder, policy):
            done["documents_deleted"] += count
    return done


async def catch_up(platform: Platform) -> int:
    """Apply the holds, requests and erasures that a restore undid. Returns how many it erased."""
    await instruct_again(platform)
    owners = [name.rpartition("/")[2] for name in await platform.objects.names(TOMBSTONES)]
    count = 0
    for start in range(0, len(owners), PAGE):
        async with platform.transaction() as tx:
            back = await _erase(tx, owners[start : start + PAGE])
        for owner in back:
            await _delete_files(platform, owner)
        count += len(back)
    return count


async def _erase_due(
    platform: Platform, tenant: str, holder: str | None, policy: RetentionPolicy
) -> int:
    periods = policy.decision_record_years * YEAR, policy.statutory_years * YEAR
    async with platform.transaction() as tx:
        # A hold that is being placed commits first, or finds its owner erased.
        await tx.db.execute("LOCK record_states IN SHARE ROW EXCLUSIVE MODE")
        owners = [row[0] for row in await tx.db.fetch(DUE_FOR_ERASURE, tenant, holder, *periods)]
        await _erase(tx, owners)
        for owner in owners:
            tx.write(MARK, owner, tenant, tx.now, None, key=owner)
    return len(owners)


async def _erase(tx: Transaction, owners: list[str]) -> list[str]:
    erased = await tx.db.fetch(ERASE, owners)
    for owner, tenant in erased:
        tx.write(MARK, owner, tenant, tx.now, None, key=owner)
        tx.audit(tenant, owner, "retention", "records.erased")
    return [row[0] for row in erased]


async def _delete_due_files(
    platform: Platform, tenant: str, holder: str | None, policy: RetentionPolicy
) -> int:
    due = await platform.pool.fetch(DUE_TO_LOSE_FILES, tenant, holder, policy.document_years * YEAR)
    # Outside the database, so that no restore of it can undo an erasure.
    await platform.objects.put({f"{TOMBSTONES}/{owner}": b"" for owner, erased in due if erased})
    for owner, _ in due:
        await _delete_files(platform, owner)
    async with platform.transaction() as tx:
        for owner, _ in due:
            tx.write(MARK, owner, tenant, None, tx.now, key=owner)
            tx.audit(tenant, owner, "retention", "records.documents_deleted")
    return len(due)


async def _delete_files(platform: Platform, owner: str) -> None:
    await platform.objects.delete(await platform.objects.names(files_prefix(owner)))
