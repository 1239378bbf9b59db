"""The operations queue's API: unclear account openings and dead letters."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict, model_validator

from kyc_shared import operations
from kyc_shared.auth import Caller
from kyc_shared.db import Pool
from kyc_shared.errors import Conflict
from kyc_shared.events.accounts import AccountNumber, OpeningResolved
from kyc_shared.events.restrictions import RestrictionResolved
from kyc_shared.http import platform_of, require
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.platform import Platform

router = APIRouter(prefix="/v1/operations", tags=["operations"])

Staff = Annotated[Caller, Depends(require("admin", "senior"))]

# An item that is only dismissed must not leave an application or an event with no way forward.
RESOLUTIONS = {
    "account_opening": ("opened", "not_opened", "resend"),
    "account_restriction": ("applied", "resend"),
    "dead_letter": ("resend", "dismiss"),
}

UNFINISHED = """
SELECT EXISTS (SELECT FROM application_statuses WHERE id = $1 AND outcome IS NULL)
    OR EXISTS (SELECT FROM cases WHERE subject = $1 AND status <> 'closed')
"""


class Item(BaseModel):
    id: str
    kind: str
    subject: str
    detail: dict[str, Any]
    occurrences: int
    opened_at: datetime
    reference: str | None  # of the application or customer, if the subject is one


class Items(BaseModel):
    items: list[Item]


class Resolution(BaseModel):
    model_config = ConfigDict(extra="forbid")

    resolution: Literal["opened", "not_opened", "applied", "resend", "dismiss"]
    account_number: AccountNumber | None = None

    @model_validator(mode="after")
    def _names_the_account(self) -> Self:
        if (self.resolution == "opened") != (self.account_number is not None):
            raise ValueError("opened needs account_number, and no other resolution takes one")
        return self


async def open_items(pool: Pool, tenant: str, limit: int) -> list[Item]:
    rows = await pool.fetch(
        "SELECT id, kind, subject, detail - 'body' AS detail, occurrences, opened_at, coalesce("
        "(SELECT reference FROM application_statuses WHERE id = subject AND tenant = $1), "
        "(SELECT reference FROM customer_statuses WHERE id = subject AND tenant = $1)) "
        "AS reference FROM operations WHERE tenant IN ($1, '*') AND resolved_at IS NULL "
        "ORDER BY opened_at LIMIT $2",
        tenant,
        limit,
    )
    return [Item(**row) for row in rows]


async def resolve(platform: Platform, caller: Caller, item_id: str, given: Resolution) -> None:
    async with platform.transaction() as tx:
        item = await operations.take_item(tx, item_id, caller.tenant)
        tenant, subject, resolution = item["tenant"], item["subject"], given.resolution
        allowed = RESOLUTIONS.get(item["kind"], ("dismiss",))
        if resolution not in allowed:
            raise Conflict(f"This item takes one of: {', '.join(allowed)}.")
        if (item["kind"], resolution) == ("dead_letter", "dismiss"):
            if tenant == ALL_TENANTS:
                raise Conflict("This event concerns every tenant. It can only be sent again.")
            if await tx.db.fetchval(UNFINISHED, subject):
                raise Conflict("An application or a case may be waiting for this. Send it again.")
        if item["kind"] == "account_opening":
            tx.emit(tenant, subject, OpeningResolved(**dict(given), person=caller.person))
        elif item["kind"] == "account_restriction":
            settled = {
                "idempotency_key": item["detail"]["idempotency_key"],
                "person": caller.person,
            }
            tx.emit(tenant, subject, RestrictionResolved(resolution=resolution, **settled))
        elif resolution == "resend":
            await operations.redrive(tx, item, caller.person)
        operations.resolve_item(tx, item_id, caller.person, resolution)
        tx.audit(tenant, subject, caller.person, "operations.resolved", item=item_id, **dict(given))


@router.get("")
async def list_items(
    request: Request, caller: Staff, limit: Annotated[int, Query(ge=1, le=1000)] = 200
) -> Items:
    """What is open, oldest first."""
    return Items(items=await open_items(platform_of(request).pool, caller.tenant, limit))


@router.post("/{item_id}/resolution", status_code=202)
async def resolve_item(
    request: Request, item_id: str, resolution: Resolution, caller: Staff
) -> Resolution:
    """Record what the bank did, or send again under the same key."""
    await resolve(platform_of(request), caller, item_id, resolution)
    return resolution
