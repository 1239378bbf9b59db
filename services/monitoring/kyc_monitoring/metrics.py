"""What an operator watches, and the alert for a list that has gone stale."""

from prometheus_client import Counter, Gauge

from kyc_shared import alerts
from kyc_shared.monitoring.list_reports import lists_in_force
from kyc_shared.platform import Platform

RESCREEN_LAG = Gauge(
    "kyc_rescreen_lag_seconds",
    "Age of the oldest list change, new customer or whole-book run that is not yet screened.",
    ["work"],
)
OPEN_ALERTS = Gauge("kyc_open_alerts", "Alerts that wait for staff.", ["kind"])
SHARDS_HELD = Gauge("kyc_book_shards_held", "Shards of the book that this worker holds, of 32.")
CUSTOMERS_INDEXED = Gauge("kyc_book_customers_indexed", "Customers in this worker's index.")
CUSTOMERS_SCREENED = Counter(
    "kyc_book_customers_screened", "Customers screened, in full or for a change.", ["scope"]
)

LAGS = """
SELECT work, coalesce(extract(epoch FROM now() - since), 0)::float FROM (VALUES
    ('change', (SELECT min(changed_at) FROM list_changes
                WHERE seq > (SELECT min(screened_through) FROM book_shards))),
    ('customer', (SELECT min(screened_at) FROM customer_screenings WHERE run = 0)),
    ('run', (SELECT min(started_at) FROM rescreen_runs WHERE latest AND status <> 'done'))
) AS t(work, since)
"""


async def measure(platform: Platform) -> None:
    for work, lag_s in await platform.pool.fetch(LAGS):
        RESCREEN_LAG.labels(work).set(lag_s)
    rows = await platform.pool.fetch("SELECT kind, count(*) FROM open_alerts GROUP BY kind")
    OPEN_ALERTS.clear()
    for kind, count in rows:
        OPEN_ALERTS.labels(kind).set(count)


async def alert_on_stale_lists(platform: Platform) -> None:
    in_force = await lists_in_force(platform, None)
    async with platform.transaction() as tx:
        for each in in_force:
            change = alerts.raise_alert if each["stale"] else alerts.resolve_alert
            change(tx, each["tenant"], "list_stale", each["list"])
