"""The identity subgraph."""

from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from kyc_checks.documents import DocumentReport
from kyc_checks.identity.duplicates import others_with
from kyc_checks.job import Job
from kyc_checks.providers import Providers
from kyc_shared.graphs.runner import Graph


class IdentityState(TypedDict, total=False):
    attempt: int
    liveness_tested: bool
    finding: dict[str, Any]


def build(providers: Providers[DocumentReport]) -> Graph:
    async def examine(state: IdentityState, runtime: Runtime[Job]) -> IdentityState:
        job = runtime.context
        provider = providers.chosen(job.policy.identity.provider)
        report = await providers.call(provider, job)
        finding = report.compact(job, provider)
        if report.holder:
            # Named by its content, so that reading the same holder again causes no rescreen.
            content = report.holder.model_dump(mode="json")
            ref = f"holder_{job.platform.keyring.hash('holder', job.application_id, content)}"
            finding["holder"] = job.box.add("holder", content, ref=ref)
        key = report.document_key or (report.holder and report.holder.document_number)
        if key and not job.shadow:
            finding["linked"] = await others_with(job, key)
        return {"finding": finding, "liveness_tested": report.liveness_tested}

    async def conclude(state: IdentityState, runtime: Runtime[Job]) -> IdentityState:
        finding = state["finding"]
        trusted = state["liveness_tested"] or runtime.context.policy.identity.accept_still_photos
        doubts = ["document_seen_before"] if finding.get("linked") else []
        if finding["status"] == "pass" and not trusted:
            doubts.append("liveness_not_tested")
        if doubts:
            status = "inconclusive" if finding["status"] == "pass" else finding["status"]
            finding = finding | {"status": status, "reason_codes": finding["reason_codes"] + doubts}
        return {"finding": finding}

    graph = StateGraph(IdentityState, Job).add_sequence([examine, conclude])
    return graph.add_edge(START, "examine").compile(name="identity")
