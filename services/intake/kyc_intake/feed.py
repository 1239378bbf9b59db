"""The event feed: coarse news for clients, with no reason codes and no personal data."""

from datetime import datetime
from typing import Annotated, Literal

from asyncpg import Record
from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field

from kyc_shared.auth import Caller
from kyc_shared.errors import Invalid
from kyc_shared.http import platform_of, require
from kyc_shared.settings import Environment

router = APIRouter(prefix="/v1/events", tags=["events"])

EventType = Literal[
    "application.submitted",
    "application.in_review",
    "application.action_needed",
    "application.amended",
    "application.approved",
    "application.rejected",
    "application.expired",
    "account.restricted",
    "account.released",
    "customer.renewal_due",
]
EVENT_ID = r"^evt_[0-9]{1,18}_[0-9a-f]{12}$"


class EventData(BaseModel):
    reference: str | None = Field(description="Your own ID of the application or customer.")
    application_id: str | None = Field(description="In `application.*` events.")
    customer_id: str | None = Field(description="In `account.*` and `customer.*` events.")
    account_number: str | None = Field(description="In `application.approved`, unless a renewal.")
    invitation_id: str | None = Field(description="In `customer.renewal_due`.")


class PublicEvent(BaseModel):
    id: str
    type: EventType
    timestamp: datetime
    environment: Environment
    data: EventData


class EventPage(BaseModel):
    items: list[PublicEvent]
    next_cursor: str | None = Field(description="Keep it, and send it as `cursor` next time.")
    has_more: bool


def public_event(row: Record, environment: Environment) -> PublicEvent:
    """The event in a row of `public_events`."""
    of_application = row["type"].startswith("application.")
    data = EventData(
        reference=row["reference"],
        application_id=row["subject"] if of_application else None,
        customer_id=None if of_application else row["subject"],
        account_number=row["account_number"],
        invitation_id=row["invitation_id"],
    )
    return PublicEvent(
        id=row["id"], type=row["type"], timestamp=row["at"], environment=environment, data=data
    )


def position_of(event_id: str) -> int:
    return int(event_id.split("_")[1])


@router.get("")
async def list_events(
    request: Request,
    caller: Annotated[Caller, Depends(require("client", "bank"))],
    cursor: Annotated[
        str | None, Query(pattern=EVENT_ID, description="The ID of the last event that you saw.")
    ] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> EventPage:
    """The tenant's events, oldest first. Following `next_cursor` gives each exactly once."""
    platform = platform_of(request)
    rows = await platform.pool.fetch(
        "SELECT * FROM public_events WHERE tenant = $1 AND position >= $2 "
        "ORDER BY position LIMIT $3",
        *(caller.tenant, position_of(cursor) if cursor else 0, limit + 2),
    )
    # An ID holds part of the chain's hash. After a restore, carrying on from a position whose
    # event was lost would silently skip the events that have taken its place.
    if cursor and (not rows or rows.pop(0)["id"] != cursor):
        raise Invalid("cursor: not an event of this feed. Use an earlier one, or none.")
    items = [public_event(row, platform.settings.environment) for row in rows[:limit]]
    return EventPage(
        items=items, next_cursor=items[-1].id if items else cursor, has_more=len(rows) > limit
    )
