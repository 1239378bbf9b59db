"""A check that waits for a vendor is a timer in the outbox. The vendor's webhook fires it early.

Both sides hold one lock, so a webhook that comes while the check is still being parked is not lost.
"""

from datetime import timedelta

from kyc_shared.events import Payload
from kyc_shared.messaging.publisher import Outgoing
from kyc_shared.messaging.transaction import Transaction

UNSEEN_NOTICES = """
SELECT n.notices FROM vendor_notices n JOIN vendor_calls c USING (provider, reference)
WHERE provider = $1 AND reference = $2 AND c.paid AND n.notices > c.notices_seen
"""

SET_TIMER = """
UPDATE vendor_calls SET timer_id = $3, notices_seen = coalesce($4, notices_seen)
WHERE provider = $1 AND reference = $2 AND paid
"""

FIND_WAIT = """
SELECT tenant, application_id, timer_id FROM vendor_waits WHERE provider = $1 AND reference = $2
"""

ADD_NOTICE = """
INSERT INTO vendor_notices AS n (provider, reference, tenant) VALUES ($1, $2, $3)
ON CONFLICT (provider, reference) DO UPDATE SET notices = n.notices + 1
"""

FIRE_TIMER = """
UPDATE outbox SET due_at = now() WHERE id = $1 AND due_at > now() RETURNING id, topic, subject, body
"""


async def wait(
    tx: Transaction,
    tenant: str,
    subject: str,
    request: Payload,
    *,
    provider: str,
    reference: str,
    at_most: timedelta,
) -> None:
    """Publish `request` again when the vendor's webhook comes, or after `at_most`."""
    await tx.lock([f"vendor/{provider}/{reference}"])
    notices = await tx.db.fetchval(UNSEEN_NOTICES, provider, reference)
    timer_id = tx.emit(tenant, subject, request, due_at=None if notices else tx.now + at_most)
    await tx.db.execute(SET_TIMER, provider, reference, timer_id, notices)


async def wake(tx: Transaction, provider: str, reference: str) -> None:
    """The vendor says that this work has moved on.

    Work that is not on record needs nothing: a worker asks the vendor after it records a call.
    """
    await tx.lock([f"vendor/{provider}/{reference}"])
    if waiting := await tx.db.fetchrow(FIND_WAIT, provider, reference):
        tenant, application_id, timer_id = waiting
        await tx.db.execute(ADD_NOTICE, provider, reference, tenant)
        if timer := await tx.db.fetchrow(FIRE_TIMER, timer_id):
            tx.outgoing.append(Outgoing(*timer))
            tx.audit(tenant, application_id, provider, "vendor.notified", reference=reference)
