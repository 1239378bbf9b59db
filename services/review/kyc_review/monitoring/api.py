"""The API for customers, coverage and alerts. A customer is named by ID or by reference."""

from datetime import date, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, ConfigDict

from kyc_review.api import Reader
from kyc_review.history import Words
from kyc_review.monitoring import alerts
from kyc_shared.auth import Caller
from kyc_shared.events.accounts import RiskTier
from kyc_shared.http import platform_of, require
from kyc_shared.monitoring import coverage, customers

router = APIRouter(prefix="/v1", tags=["monitoring"])


class Customer(BaseModel):
    id: str
    reference: str
    status: Literal["active", "restricted", "offboarded", "erased"]
    kind: Literal["person", "company"]
    source: Literal["application", "import"]
    risk_tier: RiskTier
    verified_on: date
    renewing: bool
    screened_in_full_at: datetime | None
    offboarded_at: datetime | None


class CustomerPage(BaseModel):
    items: list[Customer]
    next_cursor: str | None


class RestrictionReview(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    action: customers.Review
    justification: Words


class Coverages(BaseModel):
    items: list[coverage.Coverage]


class Alerts(BaseModel):
    items: list[alerts.Alert]


@router.get("/customers")
async def list_customers(
    request: Request,
    caller: Reader,
    view: customers.View = "all",
    prefix: str = "",
    cursor: str = "",
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
) -> CustomerPage:
    """In order of reference. `prefix` is the start of one."""
    pool = platform_of(request).pool
    rows = await customers.page(pool, caller.tenant, view, prefix, cursor, limit + 1)
    more = rows[limit - 1]["id"] if len(rows) > limit else None
    return CustomerPage(items=[Customer(**row) for row in rows[:limit]], next_cursor=more)


@router.get("/customers/{customer}")
async def get_customer(request: Request, customer: str, caller: Reader) -> Customer:
    return Customer(**await customers.find(platform_of(request).pool, caller.tenant, customer))


@router.post("/customers/{customer}/offboarding")
async def offboard(
    request: Request, customer: str, caller: Annotated[Caller, Depends(require("senior", "admin"))]
) -> Customer:
    """Stop monitoring a customer who has left."""
    async with platform_of(request).transaction() as tx:
        return Customer(**await customers.offboard(tx, caller.tenant, customer, caller.person))


@router.post("/customers/{customer}/restriction", status_code=202)
async def review_restriction(
    request: Request,
    customer: str,
    review: RestrictionReview,
    caller: Annotated[Caller, Depends(require("senior"))],
) -> Customer:
    """Release an account whose matches are no longer listed, or reopen the confirmed matches."""
    platform = platform_of(request)
    id_ = await customers.review_restriction(platform, caller, customer, **dict(review))
    return Customer(**await customers.find(platform.pool, caller.tenant, id_))


@router.get("/coverage", responses={404: {}})
async def get_coverage(
    request: Request,
    caller: Reader,
    name: Annotated[str | None, Query(alias="list")] = None,
    version: str | None = None,
) -> Coverages:
    """For each list in force, or for one version of one list."""
    pool = platform_of(request).pool
    versions = await coverage.versions(pool, caller.tenant, name, version)
    return Coverages(items=[await coverage.coverage_of(pool, caller.tenant, v) for v in versions])


@router.get("/alerts")
async def list_alerts(request: Request, caller: Reader) -> Alerts:
    return Alerts(items=await alerts.open_alerts(platform_of(request).pool, caller))
