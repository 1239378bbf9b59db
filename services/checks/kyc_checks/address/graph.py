"""The address subgraph."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from kyc_checks.documents import DocumentReport
from kyc_checks.job import Job
from kyc_checks.providers import Providers
from kyc_shared.graphs.runner import Graph


class AddressState(TypedDict, total=False):
    attempt: int
    finding: dict[str, Any]


def build(providers: Providers[DocumentReport]) -> Graph:
    async def examine(state: AddressState, runtime: Runtime[Job]) -> AddressState:
        job = runtime.context
        provider = providers.chosen(job.policy.address.provider)
        return {"finding": (await providers.call(provider, job)).compact(job, provider)}

    graph = StateGraph(AddressState, Job).add_node(examine)
    return graph.add_edge(START, "examine").compile(name="address")
