"""Opening intents and their deadlines. Whatever the bank leaves unclear goes to a person."""

from datetime import timedelta

from kyc_shared import operations
from kyc_shared.events import Event
from kyc_shared.events.accounts import AccountCreated, AccountRefused, AccountRequested
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

UNCLEAR = "account_opening"
UNEXPECTED = "unexpected_account"

# A row with no request only stops the clock.
RECORD = """
INSERT INTO account_openings AS o (application_id, tenant, request_id, reply_due_at, requested_at)
SELECT *, now() FROM unnest($1::text[], $2::text[], $3::text[], $4::timestamptz[])
ON CONFLICT (application_id) DO UPDATE
SET reply_due_at = excluded.reply_due_at,
    request_id = coalesce(nullif(excluded.request_id, ''), o.request_id),
    requested_at = CASE WHEN excluded.request_id = '' THEN o.requested_at ELSE now() END
"""

# The bank's time starts when Kafka takes the request, so an outage of ours floods no queue.
RESTART_UNSENT = """
UPDATE account_openings
SET reply_due_at = now() + (reply_due_at - requested_at), requested_at = now()
WHERE application_id IN (
    SELECT application_id FROM account_openings a JOIN outbox ON outbox.id = a.request_id
    WHERE reply_due_at IS NOT NULL AND sent_at IS NULL AND due_at < now() - interval '1 second'
      AND requested_at < now() - (reply_due_at - requested_at) / 4
    FOR UPDATE OF a SKIP LOCKED)
"""

TAKE_OVERDUE = """
UPDATE account_openings SET reply_due_at = NULL WHERE application_id IN (
    SELECT application_id FROM account_openings WHERE reply_due_at < now()
    LIMIT 1000 FOR UPDATE SKIP LOCKED)
RETURNING tenant, application_id
"""


def request(tx: Transaction, tenant: str, data: AccountRequested, reply_timeout_s: float) -> None:
    id_ = data.application_id
    due_at = tx.now + timedelta(seconds=reply_timeout_s)
    tx.write(RECORD, id_, tenant, tx.emit(tenant, id_, data), due_at, key=id_)


def stop_waiting(tx: Transaction, application_id: str) -> None:
    _stop_clock(tx, application_id)
    item = operations.item_id(UNCLEAR, application_id)
    operations.resolve_item(tx, item, "orchestrator", "answered")


def note_unusable_reply(
    tx: Transaction,
    event: Event[AccountCreated | AccountRefused],
    awaited: bool,
    account_on_record: str | None,
) -> None:
    """Queue a refusal, or an account that we did not expect. A repeated reply needs nothing."""
    reply, tenant, id_ = event.data, event.tenant, event.subject
    if isinstance(reply, AccountRefused):
        if awaited:
            _stop_clock(tx, id_)
            _queue(tx, tenant, id_, UNCLEAR, cause="refused", reason_code=reply.reason_code)
    elif reply.account_number != account_on_record:
        _queue(tx, tenant, id_, UNEXPECTED, account_number=reply.account_number)


async def queue_overdue(platform: Platform) -> None:
    async with platform.transaction() as tx:
        await tx.db.execute(RESTART_UNSENT)
        for tenant, application_id in await tx.db.fetch(TAKE_OVERDUE):
            _queue(tx, tenant, application_id, UNCLEAR, cause="no_reply")


def _stop_clock(tx: Transaction, application_id: str) -> None:
    tx.write(RECORD, application_id, "", "", None, key=application_id)


def _queue(tx: Transaction, tenant: str, application_id: str, kind: str, **detail: str) -> None:
    operations.open_item(tx, tenant, kind, application_id, detail, detail.get("account_number", ""))
    tx.audit(tenant, application_id, "orchestrator", "operations.queued", kind=kind, **detail)
