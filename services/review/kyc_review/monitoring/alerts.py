"""Open alerts, in words."""

from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel

from kyc_review.monitoring.shell import governed_by
from kyc_shared.alerts import resolve_alert
from kyc_shared.auth import Caller
from kyc_shared.db import Pool
from kyc_shared.errors import Conflict, NotFound
from kyc_shared.platform import Platform
from kyc_shared.web.filters import words

MAX_SHOWN = 500


class Wording(NamedTuple):
    text: str
    page: str
    # The others end when their cause does, and would hide it if they could be dismissed.
    dismissible: bool = False


WORDINGS = {
    "list_quarantined": Wording(
        "A version of {subject} is in quarantine. The last good one still serves.", "/lists"
    ),
    "list_stale": Wording("{subject} has not been refreshed as the policy requires.", "/lists"),
    "list_fetch_failed": Wording("{subject} could not be fetched: {cause}.", "/lists", True),
    "rescreen_held": Wording(
        "A rescreen waits for an admin. Cases that it would open: {new_cases:,}.",
        "/coverage",
    ),
    "restriction_releasable": Wording(
        "{reference} is restricted, but no match against them is still listed.",
        "/customers/{subject}",
        True,
    ),
    "renewal_failed": Wording(
        "{reference} failed re-KYC, and is still a customer.", "/customers/{subject}", True
    ),
    "customer_unreadable": Wording(
        "The vault record of {subject} cannot be read, so they are not screened.", "/coverage", True
    ),
    "queue_age": Wording("The review queue is behind. Overdue cases: {overdue:,}.", "/cases"),
    "approval_surge": Wording(
        "{in_ten_minutes:,} automatic approvals in ten minutes, where {usual:,} is usual.",
        "/overview",
        True,
    ),
    "vendor_error_surge": Wording(
        "{in_ten_minutes:,} vendor errors in the {subject} check in ten minutes, "
        "where {usual:,} is usual.",
        "/cases",
        True,
    ),
}


class Alert(BaseModel):
    id: str
    kind: str
    subject: str
    detail: dict[str, Any]
    opened_at: datetime
    text: str
    page: str
    dismissible: bool


async def open_alerts(pool: Pool, caller: Caller, kind_prefix: str = "") -> list[Alert]:
    rows = await pool.fetch(
        "SELECT * FROM open_alerts WHERE tenant IN ($1, '*') AND starts_with(kind, $2) "
        f"ORDER BY opened_at DESC LIMIT {MAX_SHOWN}",
        *(caller.tenant, kind_prefix),
    )
    alerts = []
    for row in rows:
        wording = WORDINGS.get(row["kind"], Wording(f"{words(row['kind'])}.", "/overview"))
        values = {"subject": row["subject"], **row["detail"]}
        shown = {
            "text": wording.text.format_map(values),
            "page": wording.page.format_map(values),
            "dismissible": wording.dismissible and row["tenant"] in governed_by(caller),
        }
        alerts.append(Alert.model_validate({**row, **shown}))
    return alerts


async def dismiss(platform: Platform, caller: Caller, alert_id: str) -> None:
    async with platform.transaction() as tx:
        row = await tx.db.fetchrow(
            "SELECT tenant, kind, subject FROM open_alerts WHERE id = $1 AND tenant = ANY($2)",
            *(alert_id, governed_by(caller)),
        )
        if row is None:
            raise NotFound("There is no such open alert.")
        tenant, kind, subject = row
        if kind not in WORDINGS or not WORDINGS[kind].dismissible:
            raise Conflict("This alert ends only when its cause does.")
        resolve_alert(tx, tenant, kind, subject)
        tx.audit(tenant, subject, caller.person, "alert.dismissed", kind=kind)
