"""Business metrics, counted from the audit trail, and gauges read from the database."""

from itertools import product

import orjson
from prometheus_client import Counter, Gauge, Histogram

from kyc_shared.events.checks import CHECKS
from kyc_shared.platform import Platform

EVERY_S = 10
HOUR = 3600

SUBMITTED = Counter("kyc_applications", "Applications accepted.")
OUTCOMES = Counter("kyc_outcomes", "Applications ended.", ["status", "automatic"])
TIME_TO_DECISION = Histogram(
    "kyc_time_to_decision_seconds",
    "From the start of an application's thread to its end.",
    ["automatic"],
    buckets=(0.25, 1, 2.5, 10, 60, 600, HOUR, 4 * HOUR, 24 * HOUR, 72 * HOUR, 720 * HOUR),
)
CHECK_RESULTS = Counter("kyc_check_results", "Checks ended.", ["check", "status"])
REVIEW_REASONS = Counter("kyc_review_reasons", "Reasons for which cases opened.", ["reason"])
DECISIONS = Counter("kyc_decisions", "Decisions taken in review.", ["decision"])

# A series that first appears at 1 hides that first event from `increase`.
for _labels in product(("approved", "rejected", "expired"), ("true", "false")):
    OUTCOMES.labels(*_labels)
for _labels in product(CHECKS, ("pass", "fail", "inconclusive", "vendor_error")):
    CHECK_RESULTS.labels(*_labels)

_PRIORITIES = "(VALUES (0, 'sanction'), (1, 'pep'), (2, 'other')) AS p(priority, name)"
_QUEUE = f"FROM {_PRIORITIES} LEFT JOIN case_queue_depths USING (priority) GROUP BY name"

# Each query gives the label values, then the figure.
GAUGES = {
    Gauge("kyc_queue_depth", "Cases waiting for an analyst.", ["priority"]): (
        f"SELECT name, sum(cases) {_QUEUE}"
    ),
    Gauge("kyc_queue_overdue", "Cases past their due time.", ["priority"]): (
        f"SELECT name, sum(overdue) {_QUEUE}"
    ),
    Gauge("kyc_queue_age_seconds", "The longest wait for an analyst.", ["priority"]): (
        f"SELECT name, extract(epoch FROM now() - min(waiting_since)) {_QUEUE}"
    ),
    Gauge("kyc_list_age_seconds", "Since a list was fetched or imported.", ["list", "tenant"]): (
        "SELECT list, tenant, extract(epoch FROM now() - refreshed_at) FROM lists_in_force"
    ),
    Gauge("kyc_outbox_age_seconds", "The oldest due event that is not yet handled."): (
        "SELECT extract(epoch FROM now() - min(due_at)) FROM outbox WHERE due_at < now()"
    ),
    Gauge("kyc_unsealed_age_seconds", "The oldest audit record that is not yet chained."): (
        "SELECT extract(epoch FROM now() - min(at)) FROM audit_unsealed"
    ),
    Gauge("kyc_operations_open", "Open items in the operations queue.", ["kind"]): """
        SELECT kind, count(id) FROM (SELECT id, kind FROM operations WHERE resolved_at IS NULL) o
        FULL JOIN (VALUES ('dead_letter'), ('account_opening')) AS k(kind) USING (kind)
        GROUP BY kind
    """,
    Gauge("kyc_threads_parked", "Checks that wait to try again.", ["check"]): f"""
        SELECT name, count(id) FROM unnest(ARRAY{list(CHECKS)}) AS name
        LEFT JOIN outbox ON topic = 'kyc.checks.' || name AND due_at > now()
            AND id NOT IN (SELECT timer_id FROM vendor_waits WHERE due_at IS NOT NULL)
        GROUP BY name
    """,
    Gauge("kyc_threads_stuck", "Threads that nothing is on the way to move."): """
        SELECT count(*) FROM waiting_threads
        WHERE updated_at < now() - interval '5 minutes' AND held_by = 'nothing'
    """,
}


async def read_gauges(platform: Platform) -> None:
    for gauge, query in GAUGES.items():
        rows = await platform.pool.fetch(query)
        if rows and len(rows[0]) == 1:
            gauge.set(rows[0][0] or 0)
            continue
        gauge.clear()
        for *labels, value in rows:
            gauge.labels(*labels).set(value or 0)


def count(action: str, detail_json: str) -> None:
    match action:
        case "application.submitted":
            SUBMITTED.inc()
        case "application.approved" | "application.rejected" | "application.expired":
            detail = orjson.loads(detail_json)
            automatic = str(detail["automatic"]).lower()
            OUTCOMES.labels(action.removeprefix("application."), automatic).inc()
            TIME_TO_DECISION.labels(automatic).observe(detail["took_s"])
        case "check.completed":
            detail = orjson.loads(detail_json)
            CHECK_RESULTS.labels(detail["check"], detail["status"]).inc()
        case "case.opened":
            for reason in orjson.loads(detail_json).get("reason_codes", ()):
                REVIEW_REASONS.labels(reason).inc()
        case "decision.taken":
            DECISIONS.labels(orjson.loads(detail_json)["decision"]).inc()
