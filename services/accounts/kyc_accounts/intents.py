"""The bridge's table: one row for each idempotency key, committed before the bank hears of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from kyc_accounts.bank import Done, Instruction, Refusal
from kyc_shared.events import Event
from kyc_shared.events.accounts import AccountCreated, AccountRefused, AccountRequested
from kyc_shared.events.restrictions import RestrictionApplied
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

# A lapsed lease only causes another look-up: `begin_call` alone decides who calls.
LEASE_S = 12
ACTOR = "accounts"

# Restrictions are due in the past, so that they go before any backlog of openings. A new event
# with a known key is a person's `resend`: it allows one more call, unless the first one worked.
ADD = f"""
INSERT INTO bank_instructions AS i
    (idempotency_key, tenant, subject, type, data, traceparent, due_at)
SELECT *, now() - interval '1 day' * (type <> '{AccountRequested.type}')::int
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::jsonb[], $6::text[])
     AS t(key, tenant, subject, type, data, traceparent)
ON CONFLICT (idempotency_key) DO UPDATE
SET due_at = excluded.due_at, tries = 0, outcome = NULL,
    settles_at = CASE WHEN i.outcome = 'done' THEN now()
                      WHEN i.outcome IS NULL THEN i.settles_at END
"""

TAKE_DUE = """
UPDATE bank_instructions SET due_at = now() + make_interval(secs => $3), tries = tries + 1
WHERE idempotency_key IN (
    SELECT idempotency_key FROM bank_instructions
    WHERE due_at <= now() AND idempotency_key <> ALL($1)
    ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED)
RETURNING idempotency_key, tenant, subject, type, data, traceparent,
          tries, settles_at, coalesce(settles_at < now(), false)
"""

# Staff may have closed an opening while the bank was away; a later instruction replaces an earlier.
WANTED = f"""
SELECT CASE WHEN i.type = '{AccountRequested.type}'
    THEN EXISTS (SELECT FROM application_statuses WHERE id = i.subject AND waiting_for = 'bank')
    ELSE NOT EXISTS (
        SELECT FROM bank_instructions later WHERE later.subject = i.subject
        AND (later.data -> 'sequence')::int > (i.data -> 'sequence')::int) END
FROM bank_instructions i WHERE idempotency_key = $1
"""

BEGIN_CALL = f"""
UPDATE bank_instructions SET settles_at = now() + make_interval(secs => $3)
WHERE idempotency_key = $1 AND outcome IS NULL AND settles_at IS NOT DISTINCT FROM $2 AND ({WANTED})
RETURNING settles_at
"""

UNDO_CALL = """
UPDATE bank_instructions SET settles_at = NULL WHERE idempotency_key = $1 AND settles_at = $2
"""

POSTPONE = """
UPDATE bank_instructions SET due_at = now() + make_interval(secs => $2)
WHERE idempotency_key = $1 AND outcome IS NULL
"""

# That the bank did it outranks any other outcome, because it must never go unrecorded.
FINISH = """
UPDATE bank_instructions SET outcome = $2, due_at = NULL
WHERE idempotency_key = $1 AND (outcome IS NULL OR ($2 = 'done' AND outcome <> 'done'))
RETURNING true
"""


@dataclass(frozen=True)
class Intent:
    instruction: Instruction
    tries: int
    settles_at: datetime | None  # set once the bank may have been called
    settled: bool  # that call can no longer be on its way


async def add(tx: Transaction, events: list[Event[Any]]) -> None:
    for event in events:
        key, data = event.data.idempotency_key, event.data.model_dump(mode="json")
        row = (key, event.tenant, event.subject, event.data.type, data, event.traceparent)
        tx.write(ADD, *row, key=key)


class Intents:
    def __init__(self, platform: Platform) -> None:
        self._platform, self._pool = platform, platform.pool

    async def take_due(self, limit: int, besides: list[str]) -> list[Intent]:
        rows = await self._pool.fetch(TAKE_DUE, besides, limit, LEASE_S)
        return [Intent(Instruction(*row[:6]), *row[6:]) for row in rows]

    async def is_wanted(self, instruction: Instruction) -> bool:
        return bool(await self._pool.fetchval(WANTED, instruction.idempotency_key))

    async def begin_call(self, intent: Intent, settle_s: float) -> datetime | None:
        """Commit that the bank is about to be called. None if another worker got there first."""
        key = intent.instruction.idempotency_key
        async with self._platform.transaction() as tx:
            call: datetime | None
            if call := await tx.db.fetchval(BEGIN_CALL, key, intent.settles_at, settle_s):
                _audit(tx, intent.instruction, "bank.calling")
        return call

    async def undo_call(self, instruction: Instruction, call: datetime) -> None:
        await self._pool.execute(UNDO_CALL, instruction.idempotency_key, call)

    async def postpone(self, instruction: Instruction, seconds: float) -> None:
        await self._pool.execute(POSTPONE, instruction.idempotency_key, seconds)

    async def finish(self, instruction: Instruction, answer: Done | Refusal | None) -> None:
        """Record the outcome, and reply as a bank on Kafka would. None means it was not needed."""
        key, subject = instruction.idempotency_key, instruction.subject
        outcome = "done" if isinstance(answer, Done) else "refused" if answer else "withdrawn"
        async with self._platform.transaction() as tx:
            if not await tx.db.fetchval(FINISH, key, outcome):
                return
            detail = answer.model_dump(include={"account_number", "reason_code"}) if answer else {}
            _audit(tx, instruction, f"bank.{outcome}", **detail)
            if instruction.traceparent:
                tx.traces[subject] = instruction.traceparent
            # A restriction has no refusal: left unacknowledged, it reaches the operations queue.
            if instruction.is_opening and answer:
                reply = AccountCreated if isinstance(answer, Done) else AccountRefused
                tx.emit(instruction.tenant, subject, reply(idempotency_key=key, **detail))
            elif isinstance(answer, Done):
                tx.emit(instruction.tenant, subject, RestrictionApplied(idempotency_key=key))


def _audit(tx: Transaction, instruction: Instruction, action: str, **detail: Any) -> None:
    about = {"type": instruction.type, "idempotency_key": instruction.idempotency_key}
    tx.audit(instruction.tenant, instruction.subject, ACTOR, action, **about, **detail)
