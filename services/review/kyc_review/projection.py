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
# approval. The due time restarts only when the case goes to the applicant, or comes back.
# While checks run again their results are absent, so the case keeps its priority and types.
APPLY = """
INSERT INTO cases AS c (id, tenant, kind, subject, status, version, snapshot, priority, due_at,
                        types, reason_codes, reference, submitted_by, supplied_by, opened_at,
                        updated_at)
SELECT t.id, t.tenant, kind, subject, t.status, version, snapshot, priority, due_at,
       string_to_array(types, ','), string_to_array(reason_codes, ','),
       coalesce(snapshot ->> 'reference', a.reference, snapshot ->> 'owner'), a.submitted_by,
       coalesce(a.supplied_by, '{}'), now(), now()
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::int[], $7::jsonb[],
            $8::smallint[], $9::timestamptz[], $10::text[], $11::text[])
     AS t(id, tenant, kind, subject, status, version, snapshot, priority, due_at, types,
          reason_codes)
LEFT JOIN application_statuses a ON a.id = snapshot ->> 'owner'
ORDER BY t.id
ON CONFLICT (id) DO UPDATE
SET status = excluded.status, version = excluded.version, snapshot = excluded.snapshot,
    priority = CASE WHEN excluded.status = 'checking' THEN c.priority ELSE excluded.priority END,
    types = CASE WHEN excluded.status = 'checking' THEN c.types ELSE excluded.types END,
    supplied_by = excluded.supplied_by, updated_at = now(),
    reason_codes = CASE WHEN excluded.status IN ('open', 'waiting_for_applicant')
                        THEN excluded.reason_codes ELSE c.reason_codes END,
    due_at = CASE WHEN excluded.status NOT IN ('open', 'waiting_for_applicant') THEN c.due_at
                  WHEN excluded.status = 'open' AND c.status IN ('open', 'awaiting_second_approval')
                  THEN least(c.due_at, excluded.due_at) ELSE excluded.due_at END,
    claimed_by = NULL, claim_expires_at = NULL, first_approval = NULL,
    escalated_at = NULL, assigned_to = NULL
WHERE excluded.version > c.version
"""

KEEP_ROUND = """
INSERT INTO case_rounds (case_id, round, evidence_digest, tenant, snapshot)
SELECT * FROM unnest($1::text[], $2::int[], $3::text[], $4::text[], $5::jsonb[])
ON CONFLICT DO NOTHING
"""


def types_of(case: CaseSnapshot) -> list[str]:
    company = ["company"] if case.inputs.kind == "company" else []
    return [case.kind, *sorted({hit.kind for hit in hits_of(case.checks)}), *company]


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
        if case.status == "waiting_for_applicant":
            hours = 24 * policy.expire_after_days
        snapshot = case.model_dump(mode="json")
        tx.write(
            APPLY,
            *(case.id, event.tenant, case.kind, event.subject, case.status, case.version),
            *(snapshot, priority, tx.now + timedelta(hours=hours)),
            *(",".join(types_of(case)), ",".join(case.reason_codes)),
            key=case.id,
        )
        if case.status == "open":
            tx.write(KEEP_ROUND, case.id, case.round, case.evidence_digest, event.tenant, snapshot)
