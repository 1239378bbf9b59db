"""Feeds the orchestrator alone, over Kafka, with the five events of each application."""

import asyncio
from datetime import UTC, datetime

from kyc_orchestrator.evidence import inputs_digest
from kyc_shared.events import Payload
from kyc_shared.events.accounts import AccountCreated, opening_key
from kyc_shared.events.applications import ApplicationSubmitted, Inputs
from kyc_shared.events.checks import CHECKS, CheckCompleted, CheckResult, Screening
from kyc_shared.ids import new_id
from kyc_shared.platform import open_platform
from tests.support.events import outgoing
from tests.support.stack import DOCUMENTS, Stack

WAITING = """
SELECT count(*) FROM onboardings
WHERE id = ANY($1) AND coalesce(waiting -> 'question' ->> 'kind', status) = $2
"""


def _results(inputs: Inputs, policy_version: str) -> list[Payload]:
    state = {"inputs": inputs.model_dump()}
    common = {"status": "pass", "provider": "sandbox", "attempt": 1}
    return [
        CheckCompleted(
            result=CheckResult(
                **common,
                check=check,
                policy_version=policy_version,
                inputs_digest=inputs_digest(state, check),
                completed_at=datetime.now(UTC),
                screening=Screening(list_seq=0) if check == "sanctions" else None,
            )
        )
        for check in CHECKS
    ]


async def feed(stack: Stack, count: int) -> None:
    documents = {part: new_id(part) for part in DOCUMENTS}
    inputs = Inputs(kind="person", details=new_id("details"), documents=documents)
    ids = [new_id("app") for _ in range(count)]
    results = _results(inputs, stack.sql("SELECT version FROM policies_in_force")[0]["version"])
    stages = {
        "checks": lambda id_: [ApplicationSubmitted(inputs=inputs)],
        "bank": lambda id_: results,
        "approved": lambda id_: [
            AccountCreated(idempotency_key=opening_key(id_), account_number="1")
        ],
    }
    async with open_platform(stack.settings, "bench") as platform:
        for reached, events in stages.items():
            assert await platform.publisher.send([outgoing(i, e) for i in ids for e in events(i)])
            while await platform.pool.fetchval(WAITING, ids, reached) < count:  # noqa: ASYNC110
                await asyncio.sleep(0.5)
        # No service is there to consume these, and none would be left in a running stack.
        await platform.pool.execute("DELETE FROM outbox")
