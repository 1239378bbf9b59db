"""The overview's figures. Days are UTC days."""

from datetime import UTC, date, datetime, timedelta

from pydantic import BaseModel

from kyc_review.queue import IS_DECIDABLE
from kyc_review.reuse import Reuse
from kyc_shared.db import Pool

AGES = {"Under 1 hour": 1, "1 to 4 hours": 4, "4 to 24 hours": 24, "1 to 3 days": 72}
OLDEST = "Over 3 days"
PERIODS = (30, 7, 90)
READY_EVERY_S = 5
# Below this many applications and cases, counting is quick enough to do on demand.
LARGE = 10_000

LARGE_TENANTS = """
SELECT tenant FROM (SELECT tenant FROM api_keys UNION SELECT tenant FROM staff) t
WHERE EXISTS (SELECT FROM application_statuses WHERE tenant = t.tenant OFFSET $1)
   OR EXISTS (SELECT FROM cases WHERE tenant = t.tenant AND status <> 'closed' OFFSET $1)
"""

# Two queries, because one would carry every outcome through its join.
SUBMITTED = """
SELECT (submitted_at AT TIME ZONE 'UTC')::date AS day, count(*) AS submitted
FROM application_statuses WHERE tenant = $1 AND submitted_at >= $2 GROUP BY 1
"""

AUTOMATIC = """
SELECT (submitted_at AT TIME ZONE 'UTC')::date AS day, count(*) AS automatic
FROM application_statuses
WHERE tenant = $1 AND submitted_at >= $2 AND outcome @> '{"status": "approved", "automatic": true}'
GROUP BY 1
"""

# The row with no day is the whole period's.
DECIDED = """
SELECT day, count(*) AS decided,
       percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS median_s,
       percentile_cont(0.9) WITHIN GROUP (ORDER BY seconds) AS p90_s
FROM (SELECT (updated_at AT TIME ZONE 'UTC')::date AS day,
             date_part('epoch', updated_at - opened_at) AS seconds
      FROM cases WHERE tenant = $1 AND status = 'closed' AND updated_at >= $2) closed
GROUP BY ROLLUP (day)
"""

DEPTH = """
SELECT day, depth, oldest_s FROM queue_days
WHERE tenant = $1 AND day >= ($2::timestamptz AT TIME ZONE 'UTC')::date
"""

REASONS = """
SELECT code, sum(cases)::int FROM (
    SELECT reason_codes, count(*) AS cases FROM cases
    WHERE tenant = $1 AND status <> 'closed' AND opened_at >= $2 GROUP BY 1
    UNION ALL
    SELECT reason_codes, count(*) FROM cases
    WHERE tenant = $1 AND status = 'closed' AND updated_at >= $2 AND opened_at >= $2 GROUP BY 1
) counted, unnest(reason_codes) code
GROUP BY code ORDER BY 2 DESC, code
"""

WAITING = f"""
SELECT width_bucket(date_part('epoch', now() - opened_at) / 3600, $2::float8[]) AS band,
       count(*) AS cases, count(*) FILTER (WHERE due_at < now()) AS overdue,
       date_part('epoch', now() - min(opened_at)) AS oldest_s
FROM cases WHERE tenant = $1 AND {IS_DECIDABLE} GROUP BY 1
"""


class Day(BaseModel):
    day: date | None = None
    submitted: int = 0
    automatic: int = 0  # of those submitted, approved with no analyst
    decided: int = 0  # cases closed
    median_s: float | None = None  # from a case's opening to its closing
    p90_s: float | None = None
    depth: int = 0  # the most cases that waited for an analyst
    oldest_s: float = 0

    @property
    def automatic_share(self) -> float | None:
        return self.automatic / self.submitted if self.submitted else None


class Figures(BaseModel):
    at: datetime
    days: list[Day]
    period: Day  # all the days together; its depth and oldest case are those of now
    overdue: int
    reasons: dict[str, int]
    ages: dict[str, int]

    def column(self, name: str) -> list[object]:
        return [getattr(day, name) for day in self.days]


async def compute(pool: Pool, tenant: str, day_count: int) -> Figures:
    now = datetime.now(UTC)
    since = now.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(day_count - 1)
    dates = [since.date() + timedelta(n) for n in range(day_count)]
    # One at a time, so that the queue's pages still find a connection.
    daily = [await pool.fetch(q, tenant, since) for q in (AUTOMATIC, SUBMITTED, DECIDED, DEPTH)]
    reasons = await pool.fetch(REASONS, tenant, since)
    waiting = await pool.fetch(WAITING, tenant, list(AGES.values()))
    by_day: dict[date | None, dict[str, object]] = {day: {"day": day} for day in (None, *dates)}
    for row in (row for rows in daily for row in rows if row["day"] in by_day):
        by_day[row["day"]].update(row.items())
    period, *days = map(Day.model_validate, by_day.values())
    period.submitted = sum(day.submitted for day in days)
    period.automatic = sum(day.automatic for day in days)
    period.depth = sum(row["cases"] for row in waiting)
    period.oldest_s = max((row["oldest_s"] for row in waiting), default=0)
    today = days[-1]
    today.depth = max(today.depth, period.depth)
    today.oldest_s = max(today.oldest_s, period.oldest_s)
    bands = {row["band"]: row["cases"] for row in waiting}
    return Figures(
        at=now,
        days=days,
        period=period,
        overdue=sum(row["overdue"] for row in waiting),
        reasons={row[0]: row[1] for row in reasons},
        ages={label: bands.get(band, 0) for band, label in enumerate([*AGES, OLDEST])},
    )


async def keep_ready(pool: Pool, overview: Reuse[Figures]) -> None:
    """Count large tenants' figures in the background, so that no visitor waits for them."""
    tenants = await pool.fetch(LARGE_TENANTS, LARGE)
    for day_count in PERIODS:
        for (tenant,) in tenants:
            await overview.keep_ready(tenant, day_count)
