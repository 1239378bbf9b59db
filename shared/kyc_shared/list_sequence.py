"""The one gapless sequence of list changes, which says whether a screening is current."""

from kyc_shared.events import topics
from kyc_shared.messaging.transaction import Transaction

_LOCK_KEY = "hashtextextended('list-sequence', 0)"
LATEST = "SELECT coalesce(max(seq), 0) FROM list_changes"


async def hold_latest(tx: Transaction) -> int:
    """The latest change. No newer one can commit until this transaction ends."""
    await tx.db.execute(f"SELECT pg_advisory_xact_lock_shared({_LOCK_KEY})")
    seq: int = await tx.db.fetchval(LATEST)
    return seq


async def append(
    tx: Transaction, tenant: str, name: str, version: str | None, previous_version: str | None
) -> int:
    """Record a change, which makes every earlier screening out of date."""
    await tx.db.execute(f"SELECT pg_advisory_xact_lock({_LOCK_KEY})")
    seq: int = await tx.db.fetchval(
        "INSERT INTO list_changes (seq, tenant, list, version, previous_version) "
        f"VALUES (({LATEST}) + 1, $1, $2, $3, $4) RETURNING seq",
        *(tenant, name, version, previous_version),
    )
    return seq


async def wake_parked_screenings(tx: Transaction) -> None:
    """A list arrived or was refreshed, so screenings that waited for one need wait no longer."""
    await tx.db.execute(
        "UPDATE outbox SET due_at = now() WHERE topic = $1 AND due_at > now()",
        topics.check_requests("sanctions"),
    )
