"""Screening on demand. It opens no case, and keeps no personal data."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel, Field, model_validator

from kyc_screening import Subject, matcher_version
from kyc_screening.subjects import gender_of, name_fault
from kyc_shared.application import BirthDate, Country, Declared, Filled, Text
from kyc_shared.auth import Caller
from kyc_shared.hits import NamePart
from kyc_shared.http import platform_of, require
from kyc_shared.ids import new_id
from kyc_shared.lists import ListsUnusable
from kyc_shared.screeners import Screeners

router = APIRouter(prefix="/v1/screenings", tags=["screenings"])


class ScreeningRequest(Declared):
    """Give `name`, or `given_names` and `family_name`, or at least one of `id_numbers`."""

    name: Filled | None = None
    given_names: Text | None = None
    family_name: Filled | None = None
    type: Literal["person", "organisation", "vessel", "aircraft", "unknown"] = "person"
    date_of_birth: BirthDate | None = None
    nationality: Country | None = None
    gender: Literal["female", "male", "other"] | None = None
    id_numbers: list[Filled] = Field(default=[], max_length=20)

    @property
    def subject(self) -> Subject:
        return Subject(
            self.name or f"{self.given_names or ''} {self.family_name or ''}".strip(),
            *(self.type, self.date_of_birth, (self.nationality,) if self.nationality else ()),
            *(gender_of(self.gender or ""), tuple(self.id_numbers)),
        )

    @model_validator(mode="after")
    def _is_named(self) -> Self:
        if self.name and (self.given_names or self.family_name):
            raise ValueError("give either name, or given_names and family_name")
        name = self.subject.name
        if (name or not self.id_numbers) and (fault := name_fault(name)):
            raise ValueError(fault)
        return self


class ScreeningHit(BaseModel):
    list: str
    list_version: str
    entry_id: str = Field(description="The publisher's ID.")
    kind: Literal["sanction", "pep"]
    score: float
    matched_name: str
    why: str
    parts: tuple[NamePart, ...]
    entry: dict[str, Any]


class ScreeningResult(BaseModel):
    id: str = Field(description="The subject of this screening's audit record.")
    screened_at: datetime
    hits: list[ScreeningHit] = Field(description="Best first.")
    lists: dict[str, str] = Field(description="The version of each list that was screened.")
    policy_version: str
    matcher_version: str


@router.post("")
async def screen(
    request: Request,
    body: ScreeningRequest,
    caller: Annotated[Caller, Depends(require("client", "analyst", "senior", "admin"))],
) -> ScreeningResult:
    """Screen one subject against the lists in force. A missing or stale list gives 503."""
    platform, state = platform_of(request), request.app.state
    if not hasattr(state, "screeners"):
        state.screeners = Screeners(platform)
    policy = await platform.policies.in_force(caller.tenant)
    try:
        current = await state.screeners.current(caller.tenant, policy.sanctions)
    except ListsUnusable as fault:
        raise HTTPException(503, str(fault), {"Retry-After": "60"}) from None
    hits = [hit.describe() for hit in current.screener.screen(body.subject)]
    id_ = new_id("scr")
    versions = {
        "lists": current.screening.lists,
        "policy_version": policy.version,
        "matcher_version": matcher_version(),
    }
    async with platform.transaction() as tx:
        tx.audit(caller.tenant, id_, caller.person, "screening.done", hits=len(hits), **versions)
    return ScreeningResult.model_validate(
        {"id": id_, "screened_at": tx.now, "hits": hits, **versions}
    )
