"""Who was screened against a list version, when, and who was not.

A customer is covered for the version that came in at change N if they were screened in full at N
or later; or in full since the list first arrived, and their shard has passed every change up to N.
"""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel

from kyc_shared import lists
from kyc_shared.db import Pool
from kyc_shared.errors import Invalid, NotFound

PAGE = 5000
GAPS = {
    "waiting": "New or changed, and not yet screened in full.",
    "held": "Has a new hit, whose case waits for a rescreen to be released.",
    "unreadable": "The customer's record in the vault cannot be read.",
    "behind": "Not yet screened against this version.",
}

# $2 owns the list that tenant $1 uses. A screening tells nothing of a version that was gone before
# the list last came into use, so there is no report on one.
VERSIONS = """
SELECT list, version, greatest(c.seq, first.seq), changed_at, first.seq
FROM list_changes c, (
    SELECT max(seq) AS seq FROM list_changes
    WHERE tenant IN ($1, $2) AND list = $3 AND (version IS NULL OR previous_version IS NULL)) first
WHERE tenant = $2 AND list = $3 AND starts_with(version, $4) AND NOT EXISTS (
    SELECT FROM list_changes later WHERE (later.tenant, later.list) = (c.tenant, c.list)
      AND later.seq > c.seq AND later.seq <= first.seq)
ORDER BY c.seq DESC
"""

STANDING = """
SELECT s.id,
       CASE WHEN s.run = 0 THEN 'waiting' WHEN s.screened_through IS NULL THEN 'unreadable'
            WHEN s.held THEN 'held' WHEN s.screened_through >= $2 THEN NULL
            WHEN s.screened_through < $3 OR p.at IS NULL THEN 'behind' END AS gap,
       CASE WHEN s.screened_through >= $2 THEN s.screened_at ELSE p.at END AS screened_at
FROM customer_screenings s LEFT JOIN shard_passes p ON p.shard = s.shard AND p.seq = $2
WHERE s.tenant = $1 AND s.subjects IS NOT NULL
"""

TOTALS = f"SELECT gap, count(*), min(screened_at), max(screened_at) FROM ({STANDING}) t GROUP BY 1"

CUSTOMERS = f"""
SELECT id, (SELECT reference FROM customers WHERE id = t.id), gap IS NULL AS covered,
       CASE WHEN gap IS NULL THEN screened_at END AS screened_at, gap
FROM ({STANDING}) t WHERE id > $4 AND (gap IS NOT NULL OR $5) ORDER BY id LIMIT $6
"""


class Version(NamedTuple):
    list: str
    version: str
    seq: int
    since: datetime
    first_seq: int


class Coverage(BaseModel):
    list: str
    version: str
    in_force_since: datetime
    customers: int
    covered: int
    not_covered: dict[str, int]  # by the keys of GAPS
    first_screened_at: datetime | None
    last_screened_at: datetime | None


async def versions(
    pool: Pool, tenant: str, name: str | None = None, version: str | None = None
) -> list[Version]:
    """Those in force, or one of a list by the start of its hash."""
    if version and not name:
        raise Invalid("Name the list that this version is of.")
    in_force = (await lists.in_force(pool, tenant)).refreshed_at
    wanted = [each for each in in_force if not name or each.name == name]
    if name and not wanted:
        raise NotFound(f"No list named {name} is in force.")
    found = []
    for each in wanted:
        rows = await pool.fetch(VERSIONS, tenant, each.tenant, each.name, version or each.version)
        if not rows:
            raise NotFound(f"{name} has had no version {version} since it last came into use.")
        if len({row["version"] for row in rows}) > 1:
            raise Invalid(f"Several versions of {name} start with {version}. Give more of it.")
        found.append(Version(*rows[0]))
    return found


async def coverage_of(pool: Pool, tenant: str, version: Version) -> Coverage:
    rows = await pool.fetch(TOTALS, tenant, version.seq, version.first_seq)
    by_gap = {row["gap"]: tuple(row)[1:] for row in rows}
    covered, first, last = by_gap.pop(None, (0, None, None))
    return Coverage(
        list=version.list,
        version=version.version,
        in_force_since=version.since,
        customers=sum(row["count"] for row in rows),
        covered=covered,
        not_covered={gap: count for gap, (count, *_) in by_gap.items()},
        first_screened_at=first,
        last_screened_at=last,
    )


async def customers(
    pool: Pool, tenant: str, version: Version, *, everyone: bool, page: int = PAGE
) -> AsyncIterator[list[dict[str, Any]]]:
    """Pages of those who are not covered, or of every active customer."""
    after, marks = "", (version.seq, version.first_seq)
    while rows := await pool.fetch(CUSTOMERS, tenant, *marks, after, everyone, page):
        yield [{"list": version.list, "version": version.version, **row} for row in rows]
        after = rows[-1]["id"]
