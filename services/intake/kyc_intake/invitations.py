"""Invitations: expiring links at which a person applies, follows progress and replaces files."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from asyncpg import Record
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, StrictFloat

from kyc_intake.api import Client
from kyc_intake.submissions import customer_to_renew
from kyc_shared.application import Declared, Filled
from kyc_shared.auth import Caller, hash_secret
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Conflict, NotFound
from kyc_shared.events import Event
from kyc_shared.events.customers import RenewalDue
from kyc_shared.http import platform_of
from kyc_shared.ids import new_id
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

router = APIRouter(prefix="/v1/invitations", tags=["invitations"])

RENEWAL_HOURS = 30 * 24

# A link that has reached its application works until 30 whole days after that ends, so that it
# outlives any request for a document.
SELECT = """
SELECT i.id, tenant, reference, renews, issued_by, seen_by, revoked_at, lasting.expires_at,
       a.id AS application_id, a.inputs ->> 'kind' AS kind, a.inputs ->> 'details' AS details,
       CASE WHEN revoked_at IS NOT NULL THEN 'revoked'
            WHEN lasting.expires_at <= now() THEN 'expired'
            WHEN a.id IS NULL THEN 'open' ELSE 'submitted' END AS status
FROM invitations i LEFT JOIN application_statuses a USING (tenant, reference), LATERAL (
    SELECT greatest(i.expires_at, CASE WHEN a.submitted_at < i.expires_at THEN interval '31 days'
        + date_trunc('day', CASE WHEN a.outcome IS NULL THEN now() ELSE a.updated_at END, 'UTC')
    END) AS expires_at) lasting
"""

SEE = """
UPDATE invitations SET seen_by = ARRAY(SELECT DISTINCT unnest(seen_by || $2::text[]))
WHERE id IN (
    SELECT id FROM invitations WHERE id = ANY($1) AND NOT seen_by @> $2 ORDER BY id FOR UPDATE)
"""

ADD = """
INSERT INTO invitations (id, tenant, reference, token_hash, renews, issued_by, expires_at)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[], $5::text[], $6::text[],
                     $7::timestamptz[])
"""


class NewInvitation(Declared):
    reference: Filled = Field(description="The application's reference. It may exist already.")
    expires_in_hours: StrictFloat = Field(default=7 * 24, gt=0, le=90 * 24)
    renews: Filled | None = Field(default=None, description="For re-KYC: a customer's reference.")


class Invitation(BaseModel):
    id: str
    reference: str
    status: Literal["open", "submitted", "expired", "revoked"]
    url: str | None = Field(description="For the applicant alone. Null once it no longer works.")
    expires_at: datetime
    application_id: str | None
    renews: str | None


class InvitationPage(BaseModel):
    items: list[Invitation]
    next_cursor: str | None


def _token(platform: Platform, invitation_id: str) -> str:
    """Derived, so that a client can fetch the link again although the database never holds it."""
    return platform.keyring.hash("invitation", invitation_id)


def _works(row: Record) -> bool:
    return row["status"] in ("open", "submitted")


def _shown(platform: Platform, row: Record) -> Invitation:
    url = f"{platform.settings.intake_url.rstrip('/')}/apply/{_token(platform, row['id'])}"
    return Invitation(**row, url=url if _works(row) else None)


async def _give(
    platform: Platform, db: Pool | Connection, caller: Caller, rows: list[Record]
) -> list[Invitation]:
    """Whoever is given a link could apply with it, so that goes on record first."""
    await db.execute(SEE, [row["id"] for row in rows if _works(row)], caller.people)
    return [_shown(platform, row) for row in rows]


async def for_token(pool: Pool, token: str) -> Record:
    """The row of a link that works. Unknown, expired and revoked links get the same answer."""
    row = await pool.fetchrow(f"{SELECT} WHERE token_hash = $1", hash_secret(token))
    if row is None or not _works(row):
        raise NotFound("This link has expired or is not valid. Ask its sender for a new one.")
    return row


async def _find(db: Pool | Connection, caller: Caller, invitation_id: str) -> Record:
    row = await db.fetchrow(
        f"{SELECT} WHERE i.id = $1 AND tenant = $2", invitation_id, caller.tenant
    )
    if row is None:
        raise NotFound("There is no such invitation.")
    return row


def _add(platform: Platform, tx: Transaction, issuer: Caller, new: NewInvitation) -> str:
    id_, expires_at = new_id("inv"), tx.now + timedelta(hours=new.expires_in_hours)
    token_hash, tenant = hash_secret(_token(platform, id_)), issuer.tenant
    tx.write(ADD, id_, tenant, new.reference, token_hash, new.renews, issuer.person, expires_at)
    tx.audit(
        tenant, id_, issuer.person, "invitation.issued", key=issuer.key_id, expires_at=expires_at
    )
    return id_


async def invite_for_renewals(
    platform: Platform, tx: Transaction, events: list[Event[Any]]
) -> None:
    """The page is for persons, so of a company the client only hears that its renewal is due."""
    companies = await tx.db.fetchval(
        "SELECT array(SELECT id FROM customer_statuses WHERE id = ANY($1) AND kind = 'company')",
        [event.subject for event in events],
    )
    for event in events:
        due: RenewalDue = event.data
        invitation = None
        if event.subject not in companies:
            new = NewInvitation.model_construct(
                reference=f"renewal-{due.renewal}-{event.subject}",
                expires_in_hours=RENEWAL_HOURS,
                renews=due.reference,
            )
            invitation = _add(platform, tx, Caller(event.tenant, "monitoring", "client"), new)
        detail = {"reference": due.reference, "invitation": invitation}
        tx.audit(event.tenant, event.subject, "intake", "renewal.invited", **detail)


@router.post(
    "",
    status_code=201,
    responses={200: {"model": Invitation, "description": "This reference has a working link."}},
)
async def invite(
    request: Request, response: Response, new: NewInvitation, caller: Client
) -> Invitation:
    """Make a link for an applicant. A reference has one working link at a time."""
    platform, tenant = platform_of(request), caller.tenant
    async with platform.transaction() as tx:
        await tx.lock([f"invitations/{tenant}/{new.reference}"])
        rows = await tx.db.fetch(
            f"{SELECT} WHERE tenant = $1 AND reference = $2", tenant, new.reference
        )
        if working := next(filter(_works, rows), None):
            if working["renews"] != new.renews:
                raise Conflict("This reference has a working link, with another `renews`.")
            response.status_code = 200
            return (await _give(platform, tx.db, caller, [working]))[0]
        if new.renews:
            await customer_to_renew(tx.db, tenant, new.renews, "person")
        elif any(row["renews"] and not row["application_id"] for row in rows):
            # Without it, a customer who is only being verified again would get a second account.
            raise Conflict("This reference was given to a renewal. Send `renews` again.")
        id_ = _add(platform, tx, caller, new)
        await tx.flush()
        return (await _give(platform, tx.db, caller, [await _find(tx.db, caller, id_)]))[0]


@router.get("")
async def list_invitations(
    request: Request,
    caller: Client,
    reference: str | None = None,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
) -> InvitationPage:
    """Newest first, including those that monitoring made for renewals."""
    platform = platform_of(request)
    chosen = "$4::text IS NULL" if reference is None else "reference = $4"
    rows = await platform.pool.fetch(
        f"{SELECT} WHERE tenant = $1 AND i.id < $2 AND {chosen} ORDER BY i.id DESC LIMIT $3",
        *(caller.tenant, cursor or "~", limit + 1, reference),
    )
    items = await _give(platform, platform.pool, caller, rows[:limit])
    return InvitationPage(items=items, next_cursor=items[-1].id if len(rows) > limit else None)


@router.get("/{invitation_id}")
async def get_invitation(request: Request, invitation_id: str, caller: Client) -> Invitation:
    platform = platform_of(request)
    row = await _find(platform.pool, caller, invitation_id)
    return (await _give(platform, platform.pool, caller, [row]))[0]


@router.delete("/{invitation_id}", status_code=204)
async def revoke_invitation(request: Request, invitation_id: str, caller: Client) -> None:
    """Stop a link from working. An application that was sent with it carries on."""
    async with platform_of(request).transaction() as tx:
        row = await _find(tx.db, caller, invitation_id)
        if row["revoked_at"] is None:
            await tx.db.execute(
                "UPDATE invitations SET revoked_at = now() WHERE id = $1", row["id"]
            )
            tx.audit(
                caller.tenant, row["id"], caller.person, "invitation.revoked", key=caller.key_id
            )
