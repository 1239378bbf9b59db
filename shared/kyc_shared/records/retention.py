"""Deletes documents, and erases owners, when their time has come and no hold stands."""

from collections import Counter

from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.policy.retention import RetentionPolicy
from kyc_shared.records.requests import YEAR, instruct_again
from kyc_shared.vault import files_prefix

PAGE = 500
TOMBSTONES = "records/erasures"

TENANTS = """
SELECT DISTINCT tenant FROM retention_periods WHERE $1::text IS NULL OR $1 IN (owner, brief, holder)
"""

# An owner is due only when each of its periods is over, with no hold and no open case.
_DUE = f"""
SELECT owner FROM retention_periods
WHERE tenant = $1 AND erased_at IS NULL AND {{still_kept}} AND ($2::text IS NULL OR owner IN (
    SELECT owner FROM retention_periods WHERE $2 IN (owner, brief, holder)))
GROUP BY owner
HAVING every(ended_at IS NOT NULL AND ended_at <= now() - {{period}} AND held_for IS NULL
             AND holder NOT IN (SELECT owner FROM open_case_owners))
LIMIT {PAGE}
"""
DUE_FOR_ERASURE = _DUE.format(
    still_kept="true",
    period="CASE WHEN erasure_requested_at IS NULL THEN $3::interval ELSE $4::interval END",
)
DUE_TO_LOSE_FILES = _DUE.format(still_kept="documents_deleted_at IS NULL", period="$3::interval")

# From `record_states` alone, because an erased owner's other rows may go at any moment.
ERASED_WITH_FILES = f"""
SELECT owner, tenant FROM record_states
WHERE erased_at IS NOT NULL AND documents_deleted_at IS NULL LIMIT {PAGE}
"""

# `vendor_calls` is what stops a second paid call, so it stays until none can be made: no check
# starts without the vault key, and one that has started still has its request in the outbox.
FORGET_VENDORS = """
WITH gone AS (
    SELECT owner FROM record_states
    WHERE erased_at IS NOT NULL AND NOT EXISTS (SELECT FROM outbox WHERE subject = owner)
), calls AS (
    DELETE FROM vendor_calls USING gone WHERE application_id = owner RETURNING provider, reference
), notices AS (
    DELETE FROM vendor_notices WHERE (provider, reference) IN (SELECT * FROM calls)
)
DELETE FROM shadow_results USING gone WHERE application_id = owner
"""

ERASE = """
WITH keys AS (DELETE FROM vault_keys WHERE owner = ANY($1) RETURNING owner, tenant),
     records AS (DELETE FROM vault_records WHERE owner = ANY($1)),
     lookups AS (DELETE FROM vault_lookups WHERE owner = ANY($1)),
     hashes AS (UPDATE applications SET content_hash = '', amendment_hash = NULL WHERE id = ANY($1))
SELECT owner, tenant FROM keys
"""

# If an owner is erased while their documents are being deleted, a tombstone is still owed.
MARK = """
INSERT INTO record_states AS s (owner, tenant, erased_at, documents_deleted_at)
SELECT * FROM unnest($1::text[], $2::text[], $3::timestamptz[], $4::timestamptz[])
ON CONFLICT (owner) DO UPDATE SET erased_at = coalesce(s.erased_at, excluded.erased_at),
    documents_deleted_at = excluded.documents_deleted_at
WHERE s.erased_at IS NULL OR excluded.erased_at IS NOT NULL
"""


async def apply_retention(platform: Platform, holder: str | None = None) -> Counter[str]:
    """Do all that is due, for everyone or for one person. Returns how much that was."""
    done = Counter(erased=0, documents_deleted=0)
    for (tenant,) in await platform.pool.fetch(TENANTS, holder):
        policy = (await platform.policies.in_force(tenant)).retention
        while count := await _erase_due(platform, tenant, holder, policy):
            done["erased"] += count
        period = policy.document_years * YEAR
        while due := await platform.pool.fetch(DUE_TO_LOSE_FILES, tenant, holder, period):
            await _delete_documents(platform, {row[0]: tenant for row in due}, erased=False)
            done["documents_deleted"] += len(due)
    while due := await platform.pool.fetch(ERASED_WITH_FILES):
        await _delete_documents(platform, {row[0]: row[1] for row in due}, erased=True)
        done["documents_deleted"] += len(due)
    await platform.pool.execute(FORGET_VENDORS)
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


async def _delete_documents(platform: Platform, tenants: dict[str, str], *, erased: bool) -> None:
    """`tenants` has each owner's tenant."""
    if erased:  # outside the database, so that no restore of it can undo an erasure
        await platform.objects.put({f"{TOMBSTONES}/{owner}": b"" for owner in tenants})
    for owner in tenants:
        await _delete_files(platform, owner)
    async with platform.transaction() as tx:
        for owner, tenant in tenants.items():
            tx.write(MARK, owner, tenant, tx.now if erased else None, tx.now, key=owner)
            tx.audit(tenant, owner, "retention", "records.documents_deleted")


async def _delete_files(platform: Platform, owner: str) -> None:
    await platform.objects.delete(await platform.objects.names(files_prefix(owner)))
