"""Which past applications would have gone differently under another policy."""

import pkgutil
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from kyc_checks.job import Job
from kyc_shared.application import Application
from kyc_shared.errors import NotFound
from kyc_shared.events.applications import Inputs
from kyc_shared.events.checks import CheckRequested, CheckResult
from kyc_shared.platform import Platform
from kyc_shared.policy import Policy

# Results come from the audit trail, which outlives the checkpoints.
RECENT = """
SELECT a.id, a.reference, a.inputs, r.results
FROM (SELECT * FROM application_statuses WHERE tenant = $1 AND status <> 'checking'
      ORDER BY submitted_at DESC LIMIT $2) a,
LATERAL (SELECT jsonb_agg(detail || jsonb_build_object('completed_at', at) ORDER BY id) AS results
         FROM audit_trail WHERE subject = a.id AND action = 'check.completed') r
"""


@dataclass(frozen=True)
class Comparison:
    id: str
    reference: str
    was: str  # `passed` or `review`, by the checks alone
    would_be: str
    checks: dict[str, str]  # each check that differs, as "old status -> new status"


async def compare(
    platform: Platform, tenant: str, policy: Policy, limit: int
) -> AsyncIterator[Comparison]:
    """Judge the stored evidence of the latest applications again. Nothing is written or sent."""
    for row in await platform.pool.fetch(RECENT, tenant, limit):
        try:
            yield await _compare(platform, tenant, policy, row)
        except NotFound:
            continue  # erased, or past its retention


async def _compare(platform: Platform, tenant: str, policy: Policy, row: Any) -> Comparison:
    inputs = Inputs(**row["inputs"])
    results = [CheckResult(**result) for result in row["results"] or ()]
    holders = list(dict.fromkeys(result.holder for result in results if result.holder))
    box = await platform.vault.open(tenant, row["id"], inputs.details)
    application = Application(**await box.record(inputs.details))
    was: dict[str, str] = {}
    would_be: dict[str, str] = {}
    for check, result in {result.check: result for result in results}.items():
        request = CheckRequested(
            check=check,
            attempt=result.attempt,
            inputs=inputs,
            inputs_digest=result.inputs_digest,
            policy_version=policy.version,
            list_seq=0,
            holders=holders,
        )
        rejudge = pkgutil.resolve_name(f"kyc_checks.{check}.backtest:rejudge")
        was[check] = result.status
        would_be[check] = await rejudge(Job(platform, request, policy, box, application), result)
    changed = {c: f"{was[c]} -> {would_be[c]}" for c in was if was[c] != would_be[c]}
    return Comparison(row["id"], row["reference"], _route(was), _route(would_be), changed)


def _route(statuses: dict[str, str]) -> str:
    return "passed" if set(statuses.values()) == {"pass"} else "review"
