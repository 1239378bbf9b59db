"""What a past screening would have found under another policy."""

from collections import OrderedDict

from kyc_checks.job import Job
from kyc_checks.sanctions.graph import open_hits
from kyc_checks.sanctions.local import find_hits
from kyc_screening import Screener, Watchlist
from kyc_shared.events.checks import CheckResult
from kyc_shared.lists import ListVersion, read_entries

VERSIONS_KEPT = 8  # results come in the order of time, so they use a few versions at once
_kept: OrderedDict[tuple[str, str], Watchlist] = OrderedDict()


async def rejudge(job: Job, result: CheckResult) -> str:
    """Screen the same subjects against the same list versions."""
    if result.provider != "local" or result.screening is None:
        return result.status
    policy, versions = job.policy.sanctions, result.screening.lists
    if not versions.keys() >= set(policy.required_lists):
        return "vendor_error"  # it would have been parked, and then sent to review
    lists = [await _watchlist(job, name, version) for name, version in versions.items()]
    hits = await open_hits(job, await find_hits(job, Screener(lists, policy.threshold)))
    return "inconclusive" if hits else "pass"


async def _watchlist(job: Job, name: str, version: str) -> Watchlist:
    watchlist = _kept.pop((name, version), None) or await read_entries(
        job.platform.objects, ListVersion(job.tenant, name, version)
    )
    _kept[name, version] = watchlist
    if len(_kept) > VERSIONS_KEPT:
        _kept.popitem(last=False)
    return watchlist
