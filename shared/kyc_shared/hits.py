"""A hit as the vault holds it, in the `hits` evidence of a sanctions result."""

from typing import Any, Literal

from pydantic import BaseModel

from kyc_shared.events.checks import CheckResult
from kyc_shared.vault import Box

HIT_REASONS = {"sanction": "sanctions_hit", "pep": "pep_hit"}


class NamePart(BaseModel):
    """One aligned part of two names. A side is empty where the part is missing from it."""

    subject: str
    entry: str
    how: str


class CaseHit(BaseModel):
    id: str  # as in HitRef
    kind: Literal["sanction", "pep"]
    list: str
    entry_id: str
    score: float
    matched_name: str
    why: str
    subject_name: str
    subject_role: str  # applicant, document_holder, company, director, ...
    parts: tuple[NamePart, ...] = ()
    entry: dict[str, Any] = {}  # the list entry as it stood: names, birth dates, programs, ...
    list_version: str | None = None
    matcher_version: str | None = None


async def read_hits(box: Box, results: list[CheckResult]) -> list[CaseHit]:
    refs = [result.evidence["hits"] for result in results if result.hits]
    return [CaseHit.model_validate(hit) for ref in refs for hit in await box.record(ref)]
