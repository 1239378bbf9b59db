"""The peer for the orchestrator alone: the same five steps as a DBOS workflow.

For each line on its input, a count, it runs that many workflows and prints `done`. It writes no
audit records and publishes no events, both of which the orchestrator does.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from dbos import DBOS

from kyc_orchestrator.router import route
from kyc_shared.events.checks import CHECKS, Finding, Screening

PASSED = Finding(status="pass", provider="sandbox", screening=Screening(list_seq=0)).model_dump()


@DBOS.step()
def intake(number: int) -> str:
    return f"app_{number}"


@DBOS.step()
def check(application_id: str, name: str) -> dict[str, Any]:
    return PASSED | {"check": name}


@DBOS.step()
def open_account(application_id: str) -> str:
    return f"account-{application_id}"


@DBOS.workflow()
def onboard(number: int) -> str | None:
    application_id = intake(number)
    results = [check(application_id, name) for name in CHECKS]
    return open_account(application_id) if route(results) == "open_account" else None


if __name__ == "__main__":
    DBOS(config={"name": "bench", "system_database_url": sys.argv[1], "log_level": "ERROR"})
    DBOS.launch()
    with ThreadPoolExecutor(4) as threads:
        for line in sys.stdin:
            assert all(threads.map(onboard, range(int(line))))
            print("done", flush=True)
    DBOS.destroy()
