"""The API for what each member of staff may decide."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from kyc_review import staff
from kyc_review.cases import CaseType
from kyc_review.staff import Member
from kyc_shared.application import Filled
from kyc_shared.auth import Caller
from kyc_shared.http import platform_of, require

router = APIRouter(prefix="/v1/staff", tags=["staff"])

Admin = Annotated[Caller, Depends(require("admin"))]


class Members(BaseModel):
    items: list[Member]


class About(BaseModel):
    model_config = ConfigDict(extra="forbid")

    person: str


class CaseTypes(About):
    case_types: list[CaseType] | None = Field(
        max_length=20, description="A case needs every type that it has. Null allows all."
    )


class Link(About):
    applicant: Filled = Field(description="An application's or customer's reference or ID.")


class Unlink(About):
    id: Filled = Field(description="The application's or customer's ID.")


@router.get("")
async def list_members(request: Request, caller: Admin) -> Members:
    return Members(items=await staff.list_staff(platform_of(request).pool, caller.tenant))


@router.post("/case-types")
async def set_case_types(request: Request, caller: Admin, given: CaseTypes) -> Member:
    platform = platform_of(request)
    await staff.set_case_types(platform, caller, given.person, given.case_types)
    return await staff.read_member(platform.pool, caller.tenant, given.person)


@router.post("/link")
async def link(request: Request, caller: Admin, given: Link) -> Member:
    """Record that a person knows an applicant. They can then decide none of their cases."""
    platform = platform_of(request)
    await staff.link(platform, caller, given.person, given.applicant)
    return await staff.read_member(platform.pool, caller.tenant, given.person)


@router.post("/unlink", responses={404: {}})
async def unlink(request: Request, caller: Admin, given: Unlink) -> Member:
    platform = platform_of(request)
    await staff.unlink(platform, caller, given.person, given.id)
    return await staff.read_member(platform.pool, caller.tenant, given.person)
