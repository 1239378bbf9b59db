"""Times the console's pages with 100,000 open cases.

Three real cases are copied in the database, with the applications and closed cases of a month.
Most are overdue, and a tenth of those are assigned to the person whose pages are timed.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psycopg

from bench.onboarding.meter import cpu_s
from tests.console.desk import Desk
from tests.support.stack import Stack

# Of each ten applications, two have an open case, one had a case, and seven were approved.
NUMBERED = """
CREATE TEMP TABLE copies AS
SELECT n, 'app_' || md5(n::text) AS id, 'APP-' || lpad(n::text, 7, '0') AS reference,
       now() - interval '29 days' * (1 - n::float / %(applications)s) AS at,
       CASE WHEN n %% 10 < 2 THEN 'open' WHEN n %% 10 = 2 THEN 'closed' END AS case_status,
       (%(models)s::text[])[CASE WHEN n %% 97 = 0 THEN 1 WHEN n %% 31 = 0 THEN 2 ELSE 3 END]
           AS model
FROM generate_series(1, %(applications)s) n
"""

COPY = """
INSERT INTO applications (id, tenant, reference, content_hash, inputs, submitted_by, submitted_at)
SELECT c.id, tenant, c.reference, content_hash, inputs, submitted_by, at
FROM copies c, (SELECT * FROM applications LIMIT 1) a;

INSERT INTO onboardings (id, tenant, status, revision, outcome, started_at, updated_at, pruned)
SELECT c.id, tenant, CASE case_status WHEN 'open' THEN 'in_review' ELSE 'approved' END, 1,
       CASE WHEN case_status IS NULL THEN outcome
            WHEN case_status = 'closed' THEN outcome || '{"automatic": false}' END, at, at, true
FROM copies c, (SELECT * FROM onboardings WHERE outcome IS NOT NULL LIMIT 1) o;

INSERT INTO cases (id, tenant, kind, subject, reference, status, version, snapshot, priority, types,
                   reason_codes, submitted_by, opened_at, due_at, updated_at, escalated_at,
                   assigned_to)
SELECT 'case_' || md5(c.id), tenant, kind, c.id, c.reference, case_status, version, snapshot,
       priority, types, reason_codes, submitted_by, at, at + interval '1 day',
       least(now(), at + interval '9 hours' * random()),
       CASE WHEN at < now() - interval '1 day' THEN now() END,
       CASE WHEN at < now() - interval '1 day' AND case_status = 'open'
            THEN CASE WHEN n / 10 % 10 = 0 THEN 'senior' ELSE 'senior ' || n / 10 % 10 END END
FROM copies c JOIN cases m ON m.id = model WHERE case_status IS NOT NULL ORDER BY n;
"""


def fill(desk: Desk, open_cases: int) -> dict[str, str]:
    """Return a real case, whose page has evidence and a timeline."""
    desk.stack.reaches(desk.stack.submit(tenant=desk.tenant), "approved", desk.tenant)
    models = desk.cases("Sanctions-Hit", "Sanctions-Pep", "Identity-Fail")
    given = {"applications": 5 * open_cases, "models": [case["id"] for case in models]}
    with psycopg.connect(desk.stack.info["database_url"], autocommit=True) as db:
        psycopg.ClientCursor(db).execute(NUMBERED, given)
        db.execute(COPY)
        db.execute("VACUUM ANALYZE cases, applications, onboardings")
    return models[0]


def measure(desk: Desk, case: dict[str, str], repeats: int) -> None:
    pages, api = desk.pages("senior", "admin"), desk.api("senior")
    picky = desk.pages("analyst", person="renewals only")
    limits = {"person": "renewals only", "case_types": ["renewal"]}
    desk.api("admin").post("/v1/staff/case-types", json=limits).raise_for_status()
    later = re.search(r"cursor=([^\"&]+)", pages.get("/cases?type=pep").text)[1]

    def whole_overview() -> httpx.Response:
        while "Counting" in (answer := pages.get("/overview")).text:
            time.sleep(0.1)
        return answer

    calls = {
        "queue": lambda: pages.get("/cases"),
        "queue, a later page": lambda: pages.get(f"/cases?cursor={later}"),
        "queue, mine": lambda: pages.get("/cases?view=mine"),
        "queue, closed": lambda: pages.get("/cases?view=closed"),
        "queue, a filter that matches nothing": lambda: pages.get("/cases?reason=image_blurred"),
        "search, one reference": lambda: pages.get("/cases?q=app-0000010"),
        "search that matches all": lambda: pages.get("/cases?q=app"),
        "take next": lambda: pages.post("/cases/next"),
        "take next, none allowed": lambda: picky.post("/cases/next"),
        "case": lambda: pages.get(f"/cases/{case['id']}"),
        "export": lambda: pages.get(f"/cases/{case['id']}/export"),
        "overview": whole_overview,
        "GET /v1/cases": lambda: api.get("/v1/cases"),
    }
    pids = [desk.stack.info["pids"][name] for name in ("review", "postgres")]
    for name, call in calls.items():
        cpu_before, times_ms = sum(map(cpu_s, pids)), []
        for _ in range(repeats):
            started = time.perf_counter()
            answer = call()
            times_ms.append(1000 * (time.perf_counter() - started))
            assert answer.status_code in (200, 303), (name, answer.status_code)
        row = {
            "page": name,
            "first_ms": round(times_ms[0]),
            "median_ms": round(statistics.median(times_ms)),
            "p95_ms": round(statistics.quantiles(times_ms, n=20, method="inclusive")[-1]),
            "cpu_ms": round(1000 * (sum(map(cpu_s, pids)) - cpu_before) / repeats),
        }
        print(json.dumps(row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000, help="open cases")
    parser.add_argument("--repeats", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), "--sandbox") as stack:
        desk = Desk(stack, "default")
        print("Filling the queue...", file=sys.stderr)
        measure(desk, fill(desk, arguments.cases), arguments.repeats)


if __name__ == "__main__":
    main()
