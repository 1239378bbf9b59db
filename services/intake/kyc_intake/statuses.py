"""All that a client or an applicant may know of an application's progress."""

from pydantic import BaseModel, Field

from kyc_shared import reasons
from kyc_shared.db import Connection
from kyc_shared.errors import NotFound
from kyc_shared.events.applications import PARTS, Part, Status
from kyc_shared.platform import Platform

READ_STATUS = """
SELECT id, reference, status, account_number, replaceable, (inputs ->> 'revision')::int AS revision
FROM application_statuses WHERE id = $1 AND tenant = $2
"""


class ApplicationStatus(BaseModel):
    id: str
    reference: str
    status: Status
    account_number: str | None = None
    replaceable_documents: list[Part] = Field(
        default_factory=list, description="The documents that may be sent again now."
    )
    advice: dict[Part, str] = Field(
        default_factory=dict, description="What to tell the applicant about an unreadable file."
    )
    replacements_left: int | None = Field(
        default=None, description="Given while a document is unreadable or asked for."
    )

    @property
    def correctable(self) -> bool:
        """Whether details alone may change. The last change is kept for a requested document."""
        kept = self.status == "action_needed" and self.replacements_left == 1
        return bool(self.replaceable_documents) and not kept


async def read_status(
    platform: Platform, tenant: str, application_id: str, db: Connection | None = None
) -> ApplicationStatus:
    row = await (db or platform.pool).fetchrow(READ_STATUS, application_id, tenant)
    if row is None:
        raise NotFound("There is no such application.")
    status = ApplicationStatus(**row)
    if status.status != "checking" and (causes := row["replaceable"]):
        policy = await platform.policies.in_force(tenant, db)
        status.replacements_left = max(0, policy.onboarding.max_replacements - row["revision"] + 1)
        if status.replacements_left:
            status.replaceable_documents = [part for part in PARTS if part in causes]
        for part in status.replaceable_documents:
            if (reason := reasons.catalogue().get(causes[part])) and reason.advice:
                status.advice[part] = reason.advice
    return status
