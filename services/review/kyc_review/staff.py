"""What admins record about staff: the case types that each may take, and whom they know."""

from datetime import datetime

from pydantic import BaseModel

from kyc_review.cases import COLUMNS, Case, CaseType
from kyc_review.claims import drop_claim
from kyc_review.permits import read_permit
from kyc_shared.auth import Caller, person_name
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Forbidden, Invalid, NotFound
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.web.sessions import Session

LIST = """
WITH keyed AS (
    SELECT person, array_agg(DISTINCT role) AS roles FROM api_keys
    WHERE tenant = $1 AND revoked_at IS NULL AND role NOT IN ('client', 'bank') GROUP BY person
), linked AS (
    SELECT person, jsonb_object_agg(owner, reference) AS links FROM staff_links
    WHERE tenant = $1 GROUP BY person
)
SELECT person, ARRAY(SELECT DISTINCT unnest(s.roles || keyed.roles) ORDER BY 1) AS roles,
       signed_in_at, case_types, coalesce(links, '{}') AS links
FROM (SELECT * FROM staff WHERE tenant = $1) s
FULL JOIN keyed USING (person) FULL JOIN linked USING (person)
WHERE $2::text IS NULL OR person = $2 ORDER BY person
"""

FIND_OWNERS = """
SELECT id, reference FROM application_statuses WHERE tenant = $1 AND (reference = $2 OR id = $2)
UNION
SELECT id, reference FROM customer_statuses WHERE tenant = $1 AND (reference = $2 OR id = $2)
"""

IN_HAND = f"""
SELECT {COLUMNS} FROM cases
WHERE id IN (SELECT id FROM cases WHERE tenant = $1 AND status <> 'closed'
             AND ($2 IN (claimed_by, assigned_to) OR status = 'awaiting_second_approval'))
  AND $2 IN (claimed_by, assigned_to, first_approval #>> '{{deciders,0,person}}')
ORDER BY id FOR UPDATE
"""


class Member(BaseModel):
    person: str
    roles: list[str] = []
    signed_in_at: datetime | None = None
    case_types: list[str] | None = None  # None is all of them
    links: dict[str, str] = {}  # the reference of each application or customer, by its ID


async def list_staff(db: Pool | Connection, tenant: str, person: str | None = None) -> list[Member]:
    return [Member(**row) for row in await db.fetch(LIST, tenant, person)]


async def read_member(pool: Pool, tenant: str, person: str) -> Member:
    """Limits can be set before someone's first sign-in, so every name has an entry."""
    person = person_name(person)
    return next(iter(await list_staff(pool, tenant, person)), Member(person=person))


async def note_sign_in(tx: Transaction, who: Session) -> None:
    await tx.db.execute(
        "INSERT INTO staff (tenant, person, roles, signed_in_at) VALUES ($1, $2, $3, now()) "
        "ON CONFLICT (tenant, person) DO UPDATE SET roles = $3, signed_in_at = now()",
        *(who.tenant, person_name(who.person), who.roles),
    )


async def set_case_types(
    platform: Platform, admin: Caller, person: str, case_types: list[CaseType] | None
) -> None:
    person = _another(admin, person)
    async with platform.transaction() as tx:
        await tx.db.execute(
            "INSERT INTO staff (tenant, person, case_types) VALUES ($1, $2, $3) "
            "ON CONFLICT (tenant, person) DO UPDATE SET case_types = $3",
            *(admin.tenant, person, case_types),
        )
        detail = {"person": person, "case_types": case_types}
        tx.audit(admin.tenant, "staff", admin.person, "staff.case_types_set", **detail)
        await _take_back(tx, admin, person)


async def link(platform: Platform, admin: Caller, person: str, applicant: str) -> None:
    """`applicant` is the reference or ID of an application or a customer."""
    person = person_name(person)
    async with platform.transaction() as tx:
        owners = await tx.db.fetch(FIND_OWNERS, admin.tenant, applicant.strip())
        if not owners:
            raise Invalid("No application or customer has that reference or ID.")
        for owner, reference in owners:
            await tx.db.execute(
                "INSERT INTO staff_links VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                *(admin.tenant, person, owner, reference),
            )
            tx.audit(admin.tenant, owner, admin.person, "staff.linked", person=person)
        await _take_back(tx, admin, person)


async def unlink(platform: Platform, admin: Caller, person: str, owner: str) -> None:
    person = _another(admin, person)
    async with platform.transaction() as tx:
        if not await tx.db.fetchval(
            "DELETE FROM staff_links WHERE tenant = $1 AND person = $2 AND owner = $3 "
            "RETURNING true",
            *(admin.tenant, person, owner),
        ):
            raise NotFound("There is no such link.")
        tx.audit(admin.tenant, owner, admin.person, "staff.unlinked", person=person)


def _another(admin: Caller, person: str) -> str:
    if person_name(person) == admin.person:
        raise Forbidden("Another admin must change your own limits.")
    return person_name(person)


async def _take_back(tx: Transaction, admin: Caller, person: str) -> None:
    """Take away the cases that someone may no longer decide, and their approvals of linked ones."""
    permit = await read_permit(tx.db, Caller(admin.tenant, person, "senior"))
    for row in await tx.db.fetch(IN_HAND, admin.tenant, person):
        case = Case(**row)
        first = case.first_approval
        if first and first.deciders[0].person == person and permit.is_linked_to(case):
            await drop_claim(tx, case, admin.person)
            await tx.db.execute(
                "UPDATE cases SET status = 'open', first_approval = NULL WHERE id = $1", case.id
            )
            detail = {"case": case.id, "person": person}
            tx.audit(case.tenant, case.subject, admin.person, "decision.voided", **detail)
        if permit.bar(case):
            await tx.db.execute(
                "UPDATE cases SET assigned_to = NULL, escalated_at = NULL "
                "WHERE id = $1 AND assigned_to = $2",
                *(case.id, person),
            )
            if case.claimed_by == person:
                await drop_claim(tx, case, admin.person)
