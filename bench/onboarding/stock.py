"""The baseline: onboarding in one process, on LangGraph's stock Postgres saver.

It uses the product's own intake, vault, subgraphs, router, audit records and sealer. It has no
Kafka, no signatures and no customer book, and its bank is one INSERT.
"""

import asyncio
from collections.abc import Iterable
from typing import Annotated, Any, TypedDict

import orjson
import uvloop
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from kyc_checks.address import graph as address
from kyc_checks.identity import graph as identity
from kyc_checks.job import Job
from kyc_checks.providers import Providers
from kyc_checks.sanctions import graph as sanctions
from kyc_intake.service import create_app
from kyc_orchestrator.router import route
from kyc_orchestrator.state import latest_by_check
from kyc_shared import http
from kyc_shared.application import Application
from kyc_shared.audit import Sealer
from kyc_shared.events.checks import CHECKS, Check, CheckRequested, Finding
from kyc_shared.graphs.saver import thread_config
from kyc_shared.host import host
from kyc_shared.messaging.publisher import Outgoing
from kyc_shared.platform import Platform
from kyc_shared.settings import Settings

IN_FLIGHT = 50
SUBGRAPHS = {"identity": identity.build, "address": address.build, "sanctions": sanctions.build}

OPEN_ACCOUNT = """
INSERT INTO sandbox_accounts (idempotency_key, tenant, application_id) VALUES ($1, $2, $1)
ON CONFLICT (idempotency_key) DO UPDATE SET requests = 2 RETURNING number
"""


class State(TypedDict, total=False):
    id: str
    tenant: str
    inputs: dict[str, Any]
    checks: Annotated[list[Any], latest_by_check]
    account_number: int


def build(platform: Platform, saver: AsyncPostgresSaver) -> Any:
    async def audit(state: State, action: str, **detail: Any) -> None:
        async with platform.transaction() as tx:
            tx.audit(state["tenant"], state["id"], "baseline", action, **detail)

    async def intake(state: State) -> State:
        await audit(state, "checks.requested", attempts=dict.fromkeys(CHECKS, 1))
        return {}

    def wrapper(check: Check) -> Any:
        subgraph = SUBGRAPHS[check](Providers(platform, check))

        async def node(state: State, runtime: Runtime[Any]) -> State:
            policy, details = (
                await platform.policies.in_force("default"),
                state["inputs"]["details"],
            )
            asked = {"check": check, "attempt": 1, "inputs_digest": details}
            request = CheckRequested(
                **asked, inputs=state["inputs"], policy_version=policy.version, list_seq=0
            )
            box = await platform.vault.open(state["tenant"], state["id"], details)
            job = Job(platform, request, policy, box, Application(**await box.record(details)))
            found = (await subgraph.ainvoke({"attempt": 1}, context=job))["finding"]
            result = Finding(**found).model_dump(mode="json") | asked
            await audit(state, "check.completed", **result)
            return {"checks": [result]}

        return node

    async def merge(state: State) -> State:
        await audit(state, "application.routed", next=route(state["checks"]))
        return {}

    async def routed(state: State) -> str:
        return route(state["checks"])

    async def open_account(state: State) -> State:
        async with platform.transaction() as tx:
            number = await tx.db.fetchval(OPEN_ACCOUNT, state["id"], state["tenant"])
            for action in ("account.requested", "application.approved"):
                tx.audit(state["tenant"], state["id"], "baseline", action, account_number=number)
        return {"account_number": number}

    graph = StateGraph(State).add_node(intake).add_node(merge).add_node(open_account)
    graph.add_edge(START, "intake")
    for check in CHECKS:
        graph.add_node(check, wrapper(check)).add_edge("intake", check).add_edge(check, "merge")
    graph.add_conditional_edges("merge", routed, {"open_account": "open_account"})
    return graph.compile(checkpointer=saver)


async def run(platform: Platform) -> None:
    accepted: asyncio.Queue[Outgoing] = asyncio.Queue()

    def offer(rows: Iterable[Outgoing]) -> None:
        for row in rows:
            accepted.put_nowait(row)

    platform.publisher.offer = offer  # the outbox is its durable queue

    async def work() -> None:
        while True:
            row = await accepted.get()
            event = orjson.loads(row.body)
            state = {
                "id": row.subject,
                "tenant": event["tenant"],
                "inputs": event["data"]["inputs"],
            }
            await graph.ainvoke(state, thread_config(row.subject))
            await platform.pool.execute("DELETE FROM outbox WHERE id = $1", row.id)

    url = platform.settings.database_url.get_secret_value()
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(url, max_size=8, kwargs=options) as pool:
        graph = build(platform, AsyncPostgresSaver(pool))
        await asyncio.gather(
            http.serve(platform, create_app(platform), platform.settings.intake_port),
            Sealer(platform).run(),
            *(work() for _ in range(IN_FLIGHT)),
        )


if __name__ == "__main__":
    uvloop.run(host(Settings.load(), {"baseline": run}))
