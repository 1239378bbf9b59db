"""The operations queue: dead letters, rejected events, and what the bank left unclear."""

from typing import Any

from kyc_shared.errors import Conflict, NotFound
from kyc_shared.events import Event
from kyc_shared.ids import digest
from kyc_shared.messaging.publisher import Outgoing
from kyc_shared.messaging.transaction import Transaction

OPEN = """
INSERT INTO operations AS o (id, tenant, kind, subject, detail)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::jsonb[])
ON CONFLICT (id) DO UPDATE
SET detail = excluded.detail, occurrences = o.occurrences + 1,
    opened_at = CASE WHEN o.resolved_at IS NULL THEN o.opened_at ELSE now() END,
    resolved_at = NULL, resolved_by = NULL, resolution = NULL
"""

RESOLVE = """
UPDATE operations o SET resolved_at = now(), resolved_by = t.actor, resolution = t.resolution
FROM unnest($1::text[], $2::text[], $3::text[]) AS t(id, actor, resolution)
WHERE o.id = t.id AND o.resolved_at IS NULL
"""


def item_id(kind: str, subject: str, key: str = "") -> str:
    return f"op_{digest([kind, subject, key])}"


def open_item(
    tx: Transaction, tenant: str, kind: str, subject: str, detail: dict[str, Any], key: str = ""
) -> None:
    """Queue an item. One with the same kind, subject and key is reopened, not doubled."""
    item = item_id(kind, subject, key)
    tx.write(OPEN, item, tenant, kind, subject, detail, key=item)


def resolve_item(tx: Transaction, item: str, actor: str, resolution: str) -> None:
    tx.write(RESOLVE, item, actor, resolution, key=item)


async def take_item(tx: Transaction, item: str, tenant: str | None) -> dict[str, Any]:
    """Lock an open item so as to resolve it. An operator at the command line passes no tenant."""
    row = await tx.db.fetchrow(
        "SELECT * FROM operations WHERE id = $1 AND tenant IN (coalesce($2, tenant), '*') "
        "FOR UPDATE",
        item,
        tenant,
    )
    if row is None:
        raise NotFound("There is no such item in the operations queue.")
    if row["resolved_at"]:
        raise Conflict(f"This item was already resolved by {row['resolved_by']}.")
    return dict(row)


def add_dead_letter(
    tx: Transaction, consumer: str, event: Event[Any], fault: dict[str, str]
) -> None:
    detail = {"consumer": consumer, "event_id": event.id, "type": event.data.type, **fault}
    kept = {**detail, "topic": event.topic, "body": event.body.decode()}
    open_item(tx, event.tenant, "dead_letter", event.subject, kept, key=f"{consumer}/{event.id}")
    tx.audit(event.tenant, event.subject, consumer, "event.dead_lettered", **detail)


async def redrive(tx: Transaction, item: dict[str, Any], actor: str) -> None:
    """Publish a dead letter again, under its own ID, for the consumer that failed on it."""
    if item["kind"] != "dead_letter":
        raise Conflict("Only a dead letter can be redriven.")
    detail = item["detail"]
    event_id, consumer = detail["event_id"], detail["consumer"]
    for table in ("inbox", "leases"):
        await tx.db.execute(
            f"DELETE FROM {table} WHERE event_id = $1 AND consumer = $2", event_id, consumer
        )
    # An outside sender's event goes out under our signature, so without the sender's prefix.
    own_id = event_id if event_id.startswith("evt_") else event_id.partition(":")[2]
    row = Outgoing(own_id, detail["topic"], item["subject"], detail["body"].encode())
    tx.enqueue(item["tenant"], row, [consumer])
    resolve_item(tx, item["id"], actor, "redriven")
    tx.audit(item["tenant"], item["subject"], actor, "event.redriven", event_id=event_id)
