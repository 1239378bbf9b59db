"""The sanctions subgraph. Any hit goes to review; it never rejects."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from kyc_checks.job import Job
from kyc_checks.providers import Providers
from kyc_checks.sanctions.report import ScreeningReport
from kyc_shared.graphs.runner import Graph

REASONS = {"sanction": "sanctions_hit", "pep": "pep_hit"}


class SanctionsState(TypedDict, total=False):
    attempt: int
    finding: dict[str, Any]


def build(providers: Providers[ScreeningReport]) -> Graph:
    async def screen(state: SanctionsState, runtime: Runtime[Job]) -> SanctionsState:
        job = runtime.context
        provider = providers.chosen(job.policy.sanctions.provider)
        report = await providers.call(provider, job)
        hits = [hit.model_dump(mode="json") for hit in report.hits]
        finding = {
            "status": "inconclusive" if hits else "pass",
            "reason_codes": sorted({REASONS[hit.kind] for hit in report.hits}),
            "evidence": {"hits": job.box.add("hits", hits)} if hits else {},
            "provider": provider,
            "vendor_reference": report.vendor_reference,
            "hits": [{"id": hit.id, "kind": hit.kind} for hit in report.hits],
            "screening": report.screening.model_dump(mode="json"),
        }
        return {"finding": finding}

    graph = StateGraph(SanctionsState, Job).add_node(screen)
    return graph.add_edge(START, "screen").compile(name="sanctions")
