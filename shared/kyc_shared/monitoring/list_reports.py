"""What is in force and what has arrived, for the console and the commands.

With no tenant, every tenant's lists are shown.
"""

from datetime import timedelta
from typing import Any

from kyc_shared.errors import NotFound
from kyc_shared.lists import ListVersion
from kyc_shared.monitoring.changes import Changes, read_changes
from kyc_shared.platform import Platform

IN_FORCE = """
SELECT list, tenant, version, entries, refreshed_at, now() - refreshed_at AS age,
       (SELECT max(changed_at) FROM list_changes c WHERE (c.tenant, c.list) = (f.tenant, f.list))
       AS since
FROM lists_in_force f JOIN list_versions USING (tenant, list, version)
WHERE tenant IN (coalesce($1, tenant), '*') ORDER BY list, tenant
"""

DELIVERIES = """
SELECT id, list, tenant, version, entries, added, changed, removed, causes, published, source,
       received_at, decided_by,
       CASE WHEN status = 'in_force' AND NOT EXISTS (
                SELECT FROM lists_in_force f
                WHERE (f.tenant, f.list, f.version) = (d.tenant, d.list, d.version))
            THEN 'replaced' ELSE status END AS status
FROM list_deliveries d
WHERE tenant IN (coalesce($1, tenant), '*') AND list = coalesce($2, list) AND id = coalesce($3, id)
ORDER BY d.status <> 'quarantined', received_at DESC LIMIT $4
"""

# For a quarantined version, the one in force; for any other, the one that it replaced.
COMPARED_WITH = """
SELECT CASE WHEN $4 THEN (SELECT version FROM lists_in_force WHERE (tenant, list) = ($1, $2))
       ELSE (SELECT previous_version FROM list_changes
             WHERE (tenant, list, version) = ($1, $2, $3) ORDER BY seq DESC LIMIT 1) END
"""


async def lists_in_force(platform: Platform, tenant: str | None) -> list[dict[str, Any]]:
    rows = []
    for row in await platform.pool.fetch(IN_FORCE, tenant):
        policy = (await platform.policies.in_force(tenant or row["tenant"])).sanctions
        described = dict(row)
        age: timedelta = described.pop("age")
        rows.append(described | {"stale": age > policy.max_age(row["list"])})
    return rows


async def deliveries(
    platform: Platform, tenant: str | None, name: str | None = None, limit: int = 50
) -> list[dict[str, Any]]:
    """Those in quarantine, then the latest."""
    return [dict(row) for row in await platform.pool.fetch(DELIVERIES, tenant, name, None, limit)]


async def delivery_changes(
    platform: Platform, tenant: str | None, delivery_id: str
) -> tuple[dict[str, Any], Changes]:
    """A delivery, and the entries that it changes. A list's first version has none to show."""
    row = await platform.pool.fetchrow(DELIVERIES, tenant, None, delivery_id, 1)
    if row is None:
        raise NotFound(f"There is no delivery {delivery_id}.")
    stored = ListVersion(row["tenant"], row["list"], row["version"])
    previous = await platform.pool.fetchval(COMPARED_WITH, *stored, row["status"] == "quarantined")
    if previous is None or row["version"] is None:
        return dict(row), Changes([], [], [])
    return dict(row), await read_changes(platform.objects, stored, previous)
