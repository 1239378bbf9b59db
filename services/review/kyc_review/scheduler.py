"""Escalates overdue cases, expires stale ones, and keeps watch on the queue's age.

Any number of review services may run it: each case is locked, and is changed only once.
"""

import time
from collections import Counter
from datetime import timedelta

from kyc_review import decisions
from kyc_review.cases import COLUMNS, Case
from kyc_review.permits import Permit, read_permit
from kyc_review.projection import OTHER
from kyc_review.queue import IS_CLAIMABLE, IS_DECIDABLE, IS_UNCLAIMED
from kyc_review.staff import list_staff
from kyc_shared.alerts import raise_alert, resolve_alert
from kyc_shared.approval import refusal
from kyc_shared.auth import Caller
from kyc_shared.events.cases import Decider, Decision
from kyc_shared.loops import repeat
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.web import sessions

ACTOR = "scheduler"
EVERY_S = 2.0
SURVEY_EVERY_S = 60.0
BATCH = 200
# A senior who has not signed in for this long is taken to be away.
PRESENT_FOR = timedelta(days=4)

# A senior who has claimed a second approval keeps it: the case could go no higher.
OVERDUE = f"""
SELECT {COLUMNS} FROM cases WHERE {IS_CLAIMABLE} AND escalated_at IS NULL AND due_at < now()
  AND (status <> 'awaiting_second_approval' OR {IS_UNCLAIMED})
ORDER BY due_at LIMIT {BATCH} FOR UPDATE SKIP LOCKED
"""

ESCALATE = """
UPDATE cases c SET escalated_at = now(), assigned_to = t.senior, claimed_by = NULL,
                   claim_expires_at = NULL
FROM unnest($1::text[], $2::text[]) AS t(id, senior) WHERE c.id = t.id
"""

ASSIGNED = f"""
SELECT assigned_to, count(*) FROM cases
WHERE tenant = $1 AND {IS_CLAIMABLE} AND assigned_to IS NOT NULL GROUP BY 1
"""

# Only a case with no hit has this priority.
MAY_EXPIRE = (
    f"status IN ('open', 'waiting_for_applicant') AND kind = 'onboarding' AND priority = {OTHER}"
)

# Each tenant's longest-idle case, by one step through the index for each tenant.
IDLEST = f"""
WITH RECURSIVE idlest AS (
    (SELECT tenant, updated_at FROM cases WHERE {MAY_EXPIRE} ORDER BY 1, 2 LIMIT 1)
    UNION ALL
    SELECT later.* FROM idlest, LATERAL (
        SELECT tenant, updated_at FROM cases WHERE {MAY_EXPIRE} AND tenant > idlest.tenant
        ORDER BY 1, 2 LIMIT 1) later)
SELECT tenant, now() - updated_at FROM idlest
"""

STALE = f"""
SELECT {COLUMNS} FROM cases
WHERE {MAY_EXPIRE} AND tenant = $1 AND updated_at < now() - $2::interval AND {IS_UNCLAIMED}
ORDER BY updated_at LIMIT {BATCH} FOR UPDATE SKIP LOCKED
"""

SURVEY = f"""
WITH seen AS (
    SELECT tenant, count(*) AS depth, count(*) FILTER (WHERE due_at < now()) AS overdue,
           now() - min(due_at) AS late, extract(epoch FROM now() - min(opened_at)) AS oldest_s
    FROM cases WHERE {IS_DECIDABLE} GROUP BY tenant
), kept AS (
    INSERT INTO queue_days AS q
    SELECT tenant, (now() AT TIME ZONE 'UTC')::date, depth, oldest_s FROM seen ORDER BY tenant
    ON CONFLICT (tenant, day) DO UPDATE
    SET depth = greatest(q.depth, excluded.depth),
        oldest_s = greatest(q.oldest_s, excluded.oldest_s)
)
SELECT tenant, overdue, late
FROM seen FULL JOIN (SELECT tenant FROM open_alerts WHERE kind = 'queue_age') a USING (tenant)
"""


async def run(platform: Platform) -> None:
    survey_at = 0.0

    async def schedule() -> None:
        nonlocal survey_at
        await expire(platform)
        await escalate(platform)
        if time.monotonic() > survey_at:
            survey_at = time.monotonic() + SURVEY_EVERY_S
            await survey(platform)
            await sessions.prune(platform.pool)

    await repeat(schedule, EVERY_S, platform.stopping)


async def escalate(platform: Platform) -> None:
    """Take each overdue case from its holder, and assign it to the least busy senior.

    An assignment reserves nothing, so that a senior who is away holds no case up.
    """
    async with platform.transaction() as tx:
        cases = [Case(**row) for row in await tx.db.fetch(OVERDUE)]
        for tenant in {case.tenant for case in cases}:
            seniors = await _seniors(tx, tenant)
            load = Counter({row[0]: row[1] for row in await tx.db.fetch(ASSIGNED, tenant)})
            for case in (each for each in cases if each.tenant == tenant):
                able = [p.caller.person for p in seniors if p.bar(case) is None]
                others = [person for person in able if person != case.claimed_by]
                senior = min(others or able, key=load.__getitem__, default=None)
                load[senior] += 1
                tx.write(ESCALATE, case.id, senior)
                detail = {"case": case.id, "holder": case.claimed_by, "assigned_to": senior}
                tx.audit(tenant, case.subject, ACTOR, "case.escalated", **detail)


async def _seniors(tx: Transaction, tenant: str) -> list[Permit]:
    return [
        await read_permit(tx.db, Caller(tenant, member.person, "senior"))
        for member in await list_staff(tx.db, tenant)
        # One who has never signed in works through a key.
        if "senior" in member.roles and (member.signed_in_at or tx.now) > tx.now - PRESENT_FOR
    ]


async def expire(platform: Platform) -> None:
    for tenant, idle in await platform.pool.fetch(IDLEST):
        limit = timedelta(days=(await platform.policies.in_force(tenant)).review.expire_after_days)
        if idle > limit:
            async with platform.transaction() as tx:
                for row in await tx.db.fetch(STALE, tenant, limit):
                    await _expire(tx, Case(**row))


async def _expire(tx: Transaction, case: Case) -> None:
    decision = Decision(
        decision="expire",
        round=case.snapshot.round,
        evidence_digest=case.snapshot.evidence_digest,
        deciders=[Decider(person=ACTOR, role=ACTOR, at=tx.now)],
    )
    if refusal(decision, case.snapshot.checks) is None:
        await decisions.record(tx, case, decision, needs_second=False)


async def survey(platform: Platform) -> None:
    """Record each queue's depth for the overview, and keep one alert open while it is behind."""
    async with platform.transaction() as tx:
        for tenant, overdue, late in await tx.db.fetch(SURVEY):
            policy = (await platform.policies.in_force(tenant, tx.db)).review
            if late and late > timedelta(hours=policy.alert_overdue_hours):
                hours = round(late / timedelta(hours=1))
                raise_alert(tx, tenant, "queue_age", "queue", overdue=overdue, hours_late=hours)
            else:
                resolve_alert(tx, tenant, "queue_age", "queue")
