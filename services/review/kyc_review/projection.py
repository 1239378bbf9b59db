"""Keeps the queue in step with the threads that own its cases."""

from datetime import timedelta
from typing import Any

from kyc_shared.approval import hits_of
from kyc_shared.events import Event
from kyc_shared.events.cases import CaseSnapshot
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

SANCTION, PEP, OTHER = range(3)

# News from the thread means new evidence or an ended round, so it voids any claim and any first
# approval. The due time restarts only when the case comes back into the queue.
APPLY = """
INSERT INTO cases AS c (id, tenant, kind, subject, status, version, snapshot, priority, due_at,
                        reference, opened_at, updated_at)
SELECT t.*, coalesce(snapshot ->> 'reference',
                     (SELECT reference FROM application_statuses WHERE id = snapshot ->> 'owner'),
                     snapshot ->> 'owner'), now(), now()
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::int[], $7::jsonb[],
            $8::smallint[], $9::timestamptz[])
     AS t(id, tenant, kind, subject, status, version, snapshot, priority, due_at)
ORDER BY id
ON CONFLICT (id) DO UPDATE
SET status = excluded.status, version = excluded.version, snapshot = excluded.snapshot,
    priority = excluded.priority, updated_at = now(),
    due_at = CASE WHEN excluded.status <> 'open' THEN c.due_at
                  WHEN c.status IN ('open', 'awaiting_second_approval')
                  THEN least(c.due_at, excluded.due_at) ELSE excluded.due_at END,
    claimed_by = NULL, claim_expires_at = NULL, first_approval = NULL
WHERE excluded.version > c.version
"""


def priority_of(case: CaseSnapshot) -> int:
    return min(
        (PEP if hit.kind == "pep" else SANCTION for hit in hits_of(case.checks)), default=OTHER
    )


async def apply_snapshots(platform: Platform, tx: Transaction, events: list[Event[Any]]) -> None:
    for event in sorted(events, key=lambda each: each.data.case.version):
        case: CaseSnapshot = event.data.case
        policy = (await platform.policies.in_force(event.tenant, tx.db)).review
        priority = priority_of(case)
        hours = policy.due_hours if priority == OTHER else policy.hit_due_hours
        tx.write(
            APPLY,
            *(case.id, event.tenant, case.kind, event.subject, case.status, case.version),
            *(case.model_dump(mode="json"), priority, tx.now + timedelta(hours=hours)),
            key=case.id,
        )
