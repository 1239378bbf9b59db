"""Restrictions and releases, followed until the bank acknowledges them or a person settles them."""

from typing import Literal

from asyncpg import Record

from kyc_monitoring.book import Customer
from kyc_monitoring.cases import NAME
from kyc_shared import operations
from kyc_shared.events import Event
from kyc_shared.events.restrictions import (
    AccountReleased,
    AccountRestricted,
    RestrictionApplied,
    RestrictionResolved,
)
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

UNACKNOWLEDGED = "account_restriction"
INSTRUCTIONS = {"restricted": AccountRestricted, "released": AccountReleased}

RECORD = """
INSERT INTO restrictions (idempotency_key, tenant, customer_id, sequence, action, request_id,
                          reply_due_at)
VALUES ($1, $2, $3, $4, $5, $6, now() + make_interval(secs => $7))
ON CONFLICT (idempotency_key) DO UPDATE
SET request_id = excluded.request_id, reply_due_at = excluded.reply_due_at
"""

LATEST = "SELECT * FROM restrictions WHERE customer_id = $1 ORDER BY sequence DESC LIMIT 1"

# One that Kafka has not yet taken is our outage, not the bank's silence.
TAKE_OVERDUE = """
UPDATE restrictions SET reply_due_at = NULL WHERE idempotency_key IN (
    SELECT idempotency_key FROM restrictions r WHERE reply_due_at < now()
      AND NOT EXISTS (SELECT FROM outbox WHERE id = r.request_id AND sent_at IS NULL)
    LIMIT 1000 FOR UPDATE SKIP LOCKED)
RETURNING tenant, customer_id, idempotency_key, action
"""


async def instruct(
    platform: Platform,
    tx: Transaction,
    customer: Customer,
    action: Literal["restricted", "released"],
    actor: str,
    **detail: str,
) -> None:
    """Restrict or release the customer's account, unless it is so already."""
    last = await tx.db.fetchrow(LATEST, customer.id)
    if action == (last["action"] if last else "released"):
        return
    if last:
        await _stop_waiting(tx, last, NAME, "superseded")
    sequence = last["sequence"] + 1 if last else 1
    key = await _send(platform, tx, customer, action, sequence)
    customer.restricted = action == "restricted"
    await tx.db.execute(
        "UPDATE customers SET restricted = $2 WHERE id = $1", customer.id, customer.restricted
    )
    detail |= {"reference": customer.reference, "idempotency_key": key}
    tx.audit(customer.tenant, customer.id, actor, f"account.{action}", **detail)


async def note_reply(
    platform: Platform,
    tx: Transaction,
    customer: Customer,
    event: Event[RestrictionApplied | RestrictionResolved],
) -> bool:
    """Whether the reply is to the instruction that is awaited. Only the latest ever is."""
    reply, last = event.data, await tx.db.fetchrow(LATEST, customer.id)
    if not last or last["idempotency_key"] != reply.idempotency_key or last["applied_at"]:
        return False
    actor, outcome = "bank", "applied"
    if isinstance(reply, RestrictionResolved):
        actor, outcome = reply.person, reply.resolution
    if outcome == "resend":
        await _send(platform, tx, customer, last["action"], last["sequence"])
    else:
        await _stop_waiting(tx, last, actor, outcome)
    action = "restriction.resent" if outcome == "resend" else "restriction.applied"
    tx.audit(customer.tenant, customer.id, actor, action, idempotency_key=reply.idempotency_key)
    return True


async def queue_overdue(platform: Platform) -> None:
    async with platform.transaction() as tx:
        for tenant, customer_id, key, action in await tx.db.fetch(TAKE_OVERDUE):
            detail = {"idempotency_key": key, "cause": "no_reply"}
            shown = detail | {"action": action}
            operations.open_item(tx, tenant, UNACKNOWLEDGED, customer_id, shown, key)
            tx.audit(tenant, customer_id, NAME, "operations.queued", kind=UNACKNOWLEDGED, **detail)


async def _send(
    platform: Platform, tx: Transaction, customer: Customer, action: str, sequence: int
) -> str:
    key = f"{action}-{customer.id}-{sequence}"
    instruction = INSTRUCTIONS[action](
        customer_id=customer.id,
        reference=customer.reference,
        account_number=customer.account_number,
        idempotency_key=key,
        sequence=sequence,
    )
    request_id = tx.emit(customer.tenant, customer.id, instruction)
    policy = await platform.policies.in_force(customer.tenant, tx.db)
    row = (key, customer.tenant, customer.id, sequence, action, request_id)
    await tx.db.execute(RECORD, *row, policy.onboarding.bank_reply_timeout_s)
    return key


async def _stop_waiting(tx: Transaction, instruction: Record, actor: str, outcome: str) -> None:
    key = instruction["idempotency_key"]
    await tx.db.execute(
        "UPDATE restrictions SET reply_due_at = NULL, "
        "applied_at = CASE WHEN $2 THEN now() ELSE applied_at END WHERE idempotency_key = $1",
        *(key, outcome == "applied"),
    )
    item = operations.item_id(UNACKNOWLEDGED, instruction["customer_id"], key)
    operations.resolve_item(tx, item, actor, outcome)
