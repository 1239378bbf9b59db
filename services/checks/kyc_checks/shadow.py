"""The shadow service: runs a check again with a second provider, once the live result is in.

It has its own topic and process, and publishes no result, so it can delay and decide nothing.
"""

import pkgutil
from dataclasses import replace
from functools import cache
from typing import Any

from kyc_checks.job import Job
from kyc_checks.providers import Providers
from kyc_checks.worker import examine, open_job, vendor_error
from kyc_shared.events import Event, topics
from kyc_shared.events.checks import Check, Finding
from kyc_shared.events.shadow import ShadowRequested
from kyc_shared.graphs.runner import Graph
from kyc_shared.messaging.slow import Commit, SlowConsumer
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.vault import Erased

IN_FLIGHT = 8

RECORD = """
INSERT INTO shadow_results (application_id, check_name, attempt, tenant, live_provider,
                            shadow_provider, comparison, live, shadow)
SELECT * FROM unnest($1::text[], $2::text[], $3::int[], $4::text[], $5::text[], $6::text[],
                     $7::text[], $8::jsonb[], $9::jsonb[])
ON CONFLICT DO NOTHING
"""


async def run(platform: Platform) -> None:
    @cache
    def graph_of(check: Check) -> Graph:
        build = pkgutil.resolve_name(f"kyc_checks.{check}.graph:build")
        graph: Graph = build(Providers[Any](platform, check))
        return graph

    async def work(event: Event[ShadowRequested]) -> Commit:
        try:
            job = await open_job(platform, event)
        except Erased:
            return _nothing
        request, section = event.data, getattr(job.policy, event.data.check)
        swapped = section.model_copy(update={"provider": section.shadow_provider})
        job = replace(
            job, policy=job.policy.model_copy(update={request.check: swapped}), shadow=True
        )
        if section.shadow_provider == section.provider:
            # It would find the live run's paid calls in the ledger, and agree with itself.
            finding: Finding | Commit = vendor_error("shadow_is_live")
        else:
            finding = await examine(graph_of(request.check), job)
        if not isinstance(finding, Finding):
            return finding
        row = (
            *(event.subject, request.check, request.attempt, event.tenant),
            *(section.provider, section.shadow_provider, await compare(job, request.live, finding)),
            *(each.model_dump(mode="json") for each in (request.live, finding)),
        )

        async def commit(tx: Transaction) -> None:
            job.box.store(tx)  # its evidence, and none of `job.on_commit`
            tx.write(RECORD, *row)

        return commit

    consumer = SlowConsumer(platform, "shadow", work, concurrency=IN_FLIGHT)
    await consumer.run([topics.SHADOW], [ShadowRequested])


async def compare(job: Job, live: Finding, shadow: Finding) -> str:
    if "vendor_error" in (live.status, shadow.status):
        return "no_result"
    if _verdict(live) != _verdict(shadow):
        return {(True, False): "shadow_stricter", (False, True): "shadow_laxer"}.get(
            (_verdict(live) == "pass", _verdict(shadow) == "pass"), "other_status"
        )
    same_hits = await _entries(job, live) == await _entries(job, shadow)
    return "agree" if same_hits else "other_hits"


def _verdict(finding: Finding) -> str:
    """A provider is not at odds with another for what it never tests."""
    only_untested = set(finding.reason_codes) <= {"liveness_not_tested", "document_seen_before"}
    return "pass" if finding.reason_codes and only_untested else finding.status


async def _entries(job: Job, finding: Finding) -> set[tuple[str, str]]:
    """Hit IDs depend on how a provider words an entry, so compare the publishers' IDs."""
    hits = await job.box.record(finding.evidence["hits"]) if finding.hits else []
    return {(hit["list"], hit["entry_id"]) for hit in hits}


async def _nothing(tx: Transaction) -> None:
    pass
