"""A pretend core banking system, for the local stack and other sandboxes."""

from typing import Any

from kyc_shared.errors import Invalid
from kyc_shared.events import Event, topics
from kyc_shared.events.accounts import AccountCreated, AccountRequested
from kyc_shared.events.restrictions import AccountReleased, AccountRestricted, RestrictionApplied
from kyc_shared.messaging.consumer import consume
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

OPEN = """
INSERT INTO sandbox_accounts AS a (idempotency_key, tenant, application_id)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[])
ON CONFLICT (idempotency_key) DO UPDATE SET requests = a.requests + 1
RETURNING idempotency_key, tenant, application_id, number
"""


async def run(platform: Platform) -> None:
    if platform.settings.environment != "sandbox":
        raise Invalid("The sandbox bank runs only with KYC_ENVIRONMENT=sandbox.")
    types = (AccountRequested, AccountRestricted, AccountReleased)
    await consume(platform, "sandbox-bank", [topics.ACCOUNTS], types, _reply)


async def _reply(tx: Transaction, events: list[Event[Any]]) -> None:
    by_key = {}
    for event in events:
        key = event.data.idempotency_key
        if isinstance(event.data, AccountRequested):
            by_key[key] = event
        else:
            tx.emit(event.tenant, event.subject, RestrictionApplied(idempotency_key=key))
    tenants = [event.tenant for event in by_key.values()]
    subjects = [event.subject for event in by_key.values()]
    for key, tenant, subject, number in await tx.db.fetch(OPEN, list(by_key), tenants, subjects):
        reply = AccountCreated(idempotency_key=key, account_number=f"SANDBOX-{number:08}")
        tx.emit(tenant, subject, reply)
