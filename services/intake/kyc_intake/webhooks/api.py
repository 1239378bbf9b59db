"""The API for webhook endpoints, their secrets and their delivery logs."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Path, Query, Request
from pydantic import BaseModel, Field, StrictBool, StrictInt
from yarl import URL

from kyc_intake.feed import EVENT_ID, EventType, PublicEvent, position_of, public_event
from kyc_intake.webhooks.sender import Attempt
from kyc_intake.webhooks.signing import add_secret
from kyc_intake.webhooks.targets import checked_url
from kyc_shared.application import Declared
from kyc_shared.auth import Caller
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Conflict, NotFound
from kyc_shared.http import platform_of, require
from kyc_shared.ids import new_id
from kyc_shared.messaging.transaction import Transaction

router = APIRouter(prefix="/v1/webhooks", tags=["webhooks"])
# Describes what we send, for the OpenAPI document. It serves nothing.
outgoing = APIRouter()

MAX_ENDPOINTS = 20

Manager = Annotated[Caller, Depends(require("client", "admin"))]
Url = Annotated[str, Field(max_length=2000)]
EventTypes = Annotated[list[EventType], Field(max_length=50, description="Empty for every type.")]
DeliveryStatus = Literal["pending", "delivered", "failed"]

DELIVERIES = """
SELECT p.*, d.status, d.due_at, d.attempts
FROM webhook_deliveries d JOIN public_events p USING (position)
WHERE d.endpoint_id = $1 AND d.position < $2 {condition} ORDER BY d.position DESC LIMIT $3
"""

RESEND = """
WITH resent AS (
    UPDATE webhook_deliveries d
    SET status = 'pending', due_at = now(), failures = 0, queued_at = now()
    WHERE endpoint_id = $1 AND {condition} RETURNING position)
SELECT count(*) FROM resent
"""


class NewEndpoint(Declared):
    url: Url
    event_types: EventTypes = []


class EndpointChange(Declared):
    url: Url | None = None
    event_types: EventTypes | None = None
    enabled: StrictBool | None = None


class Endpoint(BaseModel):
    id: str
    url: str
    event_types: EventTypes
    enabled: bool
    created_at: datetime


class EndpointWithSecret(Endpoint):
    secret: str = Field(description="Shown only now.")


class Endpoints(BaseModel):
    items: list[Endpoint]


class Rotation(Declared):
    overlap_hours: StrictInt = Field(
        default=24, ge=0, le=168, description="How long earlier secrets go on signing too."
    )


class Delivery(BaseModel):
    event: PublicEvent
    status: DeliveryStatus
    next_attempt_at: datetime | None
    attempts: list[Attempt]


class DeliveryPage(BaseModel):
    items: list[Delivery]
    next_cursor: str | None


class Resent(BaseModel):
    deliveries: int


@outgoing.post("event", status_code=204, operation_id="receive_event")
async def event(
    body: PublicEvent,
    webhook_id: Annotated[str, Header()],
    webhook_timestamp: Annotated[int, Header()],
    webhook_signature: Annotated[str, Header()],
) -> None:
    """An event of the feed, signed as Standard Webhooks specifies. Answer with any 2xx."""


async def _find(db: Pool | Connection, caller: Caller, id_: str, *, lock: bool = False) -> Endpoint:
    row = await db.fetchrow(
        f"SELECT * FROM webhook_endpoints WHERE id = $1 AND tenant = $2 {'FOR UPDATE' * lock}",
        id_,
        caller.tenant,
    )
    if row is None:
        raise NotFound("There is no such webhook endpoint.")
    return Endpoint(**row)


def _checked(request: Request, url: str) -> str:
    return checked_url(url, request.app.state.webhook_settings.webhook_allowed_networks)


def _audit(tx: Transaction, by: Caller, endpoint: Endpoint, action: str, **detail: object) -> None:
    host = URL(endpoint.url).host  # the rest of a URL may hold a secret
    tx.audit(by.tenant, endpoint.id, by.person, action, key=by.key_id, host=host, **detail)


@router.post("", status_code=201)
async def add_endpoint(request: Request, new: NewEndpoint, caller: Manager) -> EndpointWithSecret:
    """Send the events that happen from now on to a URL."""
    platform, url = platform_of(request), _checked(request, new.url)
    async with platform.transaction() as tx:
        await tx.lock([f"webhooks/{caller.tenant}"])
        row = await tx.db.fetchrow(
            "INSERT INTO webhook_endpoints (id, tenant, url, event_types, queued_through) "
            "SELECT $1, $2, $3, $4, (SELECT coalesce(max(position), 0) FROM audit_chain) "
            "WHERE (SELECT count(*) FROM webhook_endpoints WHERE tenant = $2) < $5 RETURNING *",
            *(new_id("whe"), caller.tenant, url, new.event_types, MAX_ENDPOINTS),
        )
        if row is None:
            raise Conflict(f"A tenant may have {MAX_ENDPOINTS} endpoints. Delete one first.")
        secret = await add_secret(tx, platform.keyring, caller.tenant, row["id"])
        endpoint = EndpointWithSecret(**row, secret=secret)
        _audit(tx, caller, endpoint, "webhook.added")
    return endpoint


@router.get("")
async def list_endpoints(request: Request, caller: Manager) -> Endpoints:
    rows = await platform_of(request).pool.fetch(
        "SELECT * FROM webhook_endpoints WHERE tenant = $1 ORDER BY id", caller.tenant
    )
    return Endpoints(items=[Endpoint(**row) for row in rows])


@router.get("/{endpoint_id}")
async def get_endpoint(request: Request, endpoint_id: str, caller: Manager) -> Endpoint:
    return await _find(platform_of(request).pool, caller, endpoint_id)


@router.patch("/{endpoint_id}")
async def change_endpoint(
    request: Request, endpoint_id: str, change: EndpointChange, caller: Manager
) -> Endpoint:
    """Change what is given. An endpoint that is enabled again gets the events that it missed."""
    changes = change.model_dump(exclude_none=True)
    if change.url is not None:
        changes["url"] = _checked(request, change.url)
    async with platform_of(request).transaction() as tx:
        endpoint = (await _find(tx.db, caller, endpoint_id, lock=True)).model_copy(update=changes)
        await tx.db.execute(
            "UPDATE webhook_endpoints SET url = $2, event_types = $3, enabled = $4 WHERE id = $1",
            *(endpoint.id, endpoint.url, endpoint.event_types, endpoint.enabled),
        )
        _audit(tx, caller, endpoint, "webhook.changed", enabled=endpoint.enabled)
    return endpoint


@router.delete("/{endpoint_id}", status_code=204)
async def delete_endpoint(request: Request, endpoint_id: str, caller: Manager) -> None:
    """Delete an endpoint, with its secrets and its delivery log."""
    async with platform_of(request).transaction() as tx:
        endpoint = await _find(tx.db, caller, endpoint_id, lock=True)
        await tx.db.execute("DELETE FROM webhook_endpoints WHERE id = $1", endpoint.id)
        _audit(tx, caller, endpoint, "webhook.deleted")


@router.post("/{endpoint_id}/secret", status_code=201)
async def rotate_secret(
    request: Request, endpoint_id: str, caller: Manager, rotation: Rotation | None = None
) -> EndpointWithSecret:
    """Make a new secret. During the overlap each webhook carries a signature by each secret."""
    platform, hours = platform_of(request), (rotation or Rotation()).overlap_hours
    async with platform.transaction() as tx:
        endpoint = await _find(tx.db, caller, endpoint_id, lock=True)
        await tx.db.execute(
            "UPDATE webhook_secrets SET expires_at = least(expires_at, now() + "
            "make_interval(hours => $2)) WHERE endpoint_id = $1",
            *(endpoint.id, hours),
        )
        secret = await add_secret(tx, platform.keyring, caller.tenant, endpoint.id)
        _audit(tx, caller, endpoint, "webhook.secret_rotated", overlap_hours=hours)
    return EndpointWithSecret(**dict(endpoint), secret=secret)


@router.get("/{endpoint_id}/deliveries")
async def list_deliveries(
    request: Request,
    endpoint_id: str,
    caller: Manager,
    status: DeliveryStatus | None = None,
    cursor: Annotated[str | None, Query(pattern=EVENT_ID)] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
) -> DeliveryPage:
    """The delivery log, newest first."""
    platform = platform_of(request)
    endpoint = await _find(platform.pool, caller, endpoint_id)
    # One of three fixed words, written out so that Postgres can choose the index of failures.
    query = DELIVERIES.format(condition=f"AND d.status = '{status}'" if status else "")
    before = position_of(cursor) if cursor else 2**63 - 1
    rows = await platform.pool.fetch(query, endpoint.id, before, limit + 1)
    items = [
        Delivery(
            event=public_event(row, platform.settings.environment),
            status=row["status"],
            next_attempt_at=row["due_at"],
            attempts=row["attempts"],
        )
        for row in rows[:limit]
    ]
    return DeliveryPage(items=items, next_cursor=items[-1].event.id if len(rows) > limit else None)


@router.post("/{endpoint_id}/deliveries/{event_id}/resend", status_code=202)
async def resend_delivery(
    request: Request,
    endpoint_id: str,
    event_id: Annotated[str, Path(pattern=EVENT_ID)],
    caller: Manager,
) -> Resent:
    """Send one event again now, under the same ID, whatever came of it before."""
    query = RESEND.format(
        condition="position = (SELECT position FROM public_events WHERE position = $2 AND id = $3)"
    )
    async with platform_of(request).transaction() as tx:
        endpoint = await _find(tx.db, caller, endpoint_id)
        if not await tx.db.fetchval(query, endpoint.id, position_of(event_id), event_id):
            raise NotFound("This endpoint's log has no such event.")
        _audit(tx, caller, endpoint, "webhook.resent", event=event_id)
    return Resent(deliveries=1)


@router.post("/{endpoint_id}/resend", status_code=202)
async def resend_undelivered(request: Request, endpoint_id: str, caller: Manager) -> Resent:
    """After an outage: send now everything that has failed, or is waiting to be retried."""
    query = RESEND.format(condition="status <> 'delivered' AND failures > 0")
    async with platform_of(request).transaction() as tx:
        endpoint = await _find(tx.db, caller, endpoint_id)
        count = await tx.db.fetchval(query, endpoint.id)
        _audit(tx, caller, endpoint, "webhook.resent", deliveries=count)
    return Resent(deliveries=count)
