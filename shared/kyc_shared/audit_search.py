"""Read-only search of the audit chain, for auditors."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from kyc_shared.db import Pool

EXPORT_PAGE = 5000


@dataclass(frozen=True)
class AuditQuery:
    tenant: str | None  # with the records that all tenants share; None is every tenant
    subject: str | None = None
    actor: str | None = None
    action: str | None = None  # an action, or its first part: `decision` finds `decision.taken`
    since: datetime | None = None
    until: datetime | None = None


class AuditRecord(BaseModel):
    position: int
    tenant: str
    at: datetime
    subject: str
    actor: str
    action: str
    detail: dict[str, Any]
    hash: str


async def search(
    pool: Pool, query: AuditQuery, *, after: int | None, limit: int, newest_first: bool = False
) -> list[AuditRecord]:
    """A page of records. `after` is the position of the previous page's last one."""
    tests = {
        "tenant IN ({0}, '*')": query.tenant,
        "subject = {0}": query.subject,
        "actor = {0}": query.actor,
        "{0} IN (action, split_part(action, '.', 1))": query.action,
        "at >= {0}": query.since,
        "at < {0}": query.until,
        "position < {0}" if newest_first else "position > {0}": after,
    }
    wanted = {test: value for test, value in tests.items() if value is not None}
    where = " AND ".join(["true", *(test.format(f"${n}") for n, test in enumerate(wanted, 1))])
    rows = await pool.fetch(
        "SELECT position, tenant, at, subject, actor, action, detail::jsonb, "
        f"encode(hash, 'hex') AS hash FROM audit_chain WHERE {where} "
        f"ORDER BY position {'DESC' if newest_first else ''} LIMIT {int(limit)}",
        *wanted.values(),
    )
    return [AuditRecord(**row) for row in rows]


async def export(pool: Pool, query: AuditQuery) -> AsyncIterator[list[AuditRecord]]:
    """Every matching record, oldest first, a page at a time."""
    after = None
    while page := await search(pool, query, after=after, limit=EXPORT_PAGE):
        yield page
        after = page[-1].position
