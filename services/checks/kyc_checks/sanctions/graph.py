"""The sanctions subgraph. Any hit goes to review; it never rejects.

START ─ a person ──► screen
      └ a company ─► screen_party, once for each party ─► collect
"""

import operator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from kyc_checks.job import Job
from kyc_checks.providers import Providers
from kyc_checks.sanctions import parties
from kyc_checks.sanctions.report import ScreeningReport
from kyc_shared.events.checks import Screening
from kyc_shared.graphs.runner import Graph
from kyc_shared.hits import HIT_REASONS, CaseHit

CLEARED = "SELECT hit_id FROM cleared_hits WHERE tenant = $1 AND customer_id = $2"


class PartyResult(TypedDict):
    screening: dict[str, Any]
    hits: str | None  # a vault reference
    vendor_reference: str | None


class SanctionsState(TypedDict, total=False):
    attempt: int
    screened: Annotated[list[PartyResult], operator.add]
    finding: dict[str, Any]


class PartyState(TypedDict):
    party: int  # a place in `parties.everyone`, because a name may not enter the state


def build(providers: Providers[ScreeningReport]) -> Graph:
    def provider(job: Job) -> str:
        return providers.chosen(job.policy.sanctions.provider)

    async def fan_out(state: SanctionsState, runtime: Runtime[Job]) -> str | list[Send]:
        job = runtime.context
        if job.application.company is None:
            return "screen"
        count = len(await parties.everyone(job))
        return [Send("screen_party", PartyState(party=at)) for at in range(count)]

    async def screen(state: SanctionsState, runtime: Runtime[Job]) -> SanctionsState:
        job = runtime.context
        return await _finding(job, provider(job), await providers.call(provider(job), job))

    async def screen_party(state: PartyState, runtime: Runtime[Job]) -> SanctionsState:
        job = runtime.context
        party = (await parties.everyone(job))[state["party"]]
        report = await providers.call(provider(job), parties.PartyJob(**vars(job), party=party))
        result = PartyResult(
            screening=report.screening.model_dump(mode="json"),
            hits=_seal(job, report.hits),
            vendor_reference=report.vendor_reference,
        )
        return {"screened": [result]}

    async def collect(state: SanctionsState, runtime: Runtime[Job]) -> SanctionsState:
        job, results = runtime.context, state["screened"]
        hits = [
            CaseHit.model_validate(hit)
            for result in results
            if result["hits"]
            for hit in await job.box.record(result["hits"])
        ]
        # If a list changed midway, the whole is only as current as its oldest part.
        screenings = [Screening.model_validate(result["screening"]) for result in results]
        oldest = min(screenings, key=lambda screening: screening.list_seq)
        report = ScreeningReport(oldest, hits, results[0]["vendor_reference"])
        return await _finding(job, provider(job), report)

    graph = StateGraph(SanctionsState, Job).add_node(screen).add_node(collect)
    graph.add_node(screen_party, input_schema=PartyState).add_edge("screen_party", "collect")
    graph.add_conditional_edges(START, fan_out, ["screen", "screen_party"])
    return graph.compile(name="sanctions")


async def open_hits(job: Job, hits: list[CaseHit]) -> list[CaseHit]:
    """Each hit once, without those already cleared for the customer whom this job renews."""
    cleared = set()
    if hits and (customer := job.request.inputs.renews):
        cleared = {row[0] for row in await job.platform.pool.fetch(CLEARED, job.tenant, customer)}
    return list({hit.id: hit for hit in hits if hit.id not in cleared}.values())


async def _finding(job: Job, provider: str, report: ScreeningReport) -> SanctionsState:
    hits = await open_hits(job, report.hits)
    finding = {
        "status": "inconclusive" if hits else "pass",
        "reason_codes": sorted({HIT_REASONS[hit.kind] for hit in hits}),
        "evidence": {"hits": _seal(job, hits)} if hits else {},
        "provider": provider,
        "vendor_reference": report.vendor_reference,
        "hits": [{"id": hit.id, "kind": hit.kind} for hit in hits],
        "screening": report.screening.model_dump(mode="json"),
    }
    return {"finding": finding}


def _seal(job: Job, hits: list[CaseHit]) -> str | None:
    return job.box.add("hits", [hit.model_dump(mode="json") for hit in hits]) if hits else None
