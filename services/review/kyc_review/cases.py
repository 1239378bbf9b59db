"""A case, as the queue holds it."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel

from kyc_shared.db import Connection, Pool
from kyc_shared.errors import NotFound
from kyc_shared.events.cases import CaseSnapshot, Decision

CaseStatus = Literal[
    "open", "awaiting_second_approval", "pending", "checking", "waiting_for_applicant", "closed"
]
DECIDABLE = ("open", "awaiting_second_approval")

# A case has its kind as a type, and any of the last three that apply.
CaseType = Literal["onboarding", "monitoring", "renewal", "sanction", "pep", "company"]
CASE_TYPES: tuple[CaseType, ...] = get_args(CaseType)

# An expired claim reads as none.
COLUMNS = """
id, tenant, kind, subject, reference, status, snapshot, priority, types, reason_codes, submitted_by,
supplied_by, opened_at, due_at, updated_at, escalated_at, assigned_to, first_approval,
CASE WHEN claim_expires_at > now() THEN claimed_by END AS claimed_by,
CASE WHEN claim_expires_at > now() THEN claim_expires_at END AS claim_expires_at
"""


class Case(BaseModel):
    id: str
    tenant: str
    kind: str
    subject: str
    reference: str
    status: CaseStatus
    snapshot: CaseSnapshot
    priority: int
    types: list[str]
    reason_codes: list[str]
    submitted_by: str | None
    supplied_by: list[str]
    opened_at: datetime
    due_at: datetime
    updated_at: datetime
    claimed_by: str | None
    claim_expires_at: datetime | None
    escalated_at: datetime | None
    assigned_to: str | None
    first_approval: Decision | None

    @property
    def decidable(self) -> bool:
        return self.status in DECIDABLE

    @property
    def claimable(self) -> bool:
        """A case whose applicant does not answer can be claimed too, but only to be rejected."""
        return self.decidable or self.status == "waiting_for_applicant"

    @property
    def linked(self) -> list[str]:
        """The other applications and customers that this case's evidence points to."""
        snapshot = self.snapshot
        named = [snapshot.inputs.renews, *(id_ for each in snapshot.checks for id_ in each.linked)]
        return [id_ for id_ in dict.fromkeys(named) if id_ and id_ != snapshot.owner]


async def read_case(
    db: Pool | Connection, tenant: str, case_id: str, *, lock: bool = False
) -> Case:
    row = await db.fetchrow(
        f"SELECT {COLUMNS} FROM cases WHERE id = $1 AND tenant = $2 {'FOR UPDATE' * lock}",
        case_id,
        tenant,
    )
    if row is None:
        raise NotFound("There is no such case.")
    return Case(**row)


async def read_rounds(db: Pool | Connection, case: Case) -> list[CaseSnapshot]:
    """What each round showed, latest first. The case as it stands is always among them."""
    rows = await db.fetch(
        "SELECT snapshot FROM case_rounds WHERE case_id = $1 AND evidence_digest <> $2 "
        "ORDER BY (snapshot ->> 'version')::int DESC",
        case.id,
        case.snapshot.evidence_digest,
    )
    return [case.snapshot, *(CaseSnapshot.model_validate(row["snapshot"]) for row in rows)]
