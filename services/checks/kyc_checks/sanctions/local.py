"""Screens with kycflow's own matcher, against the lists in force."""

from kyc_checks.job import Job
from kyc_checks.providers import Outage
from kyc_checks.sanctions import parties
from kyc_checks.sanctions.report import ScreeningReport
from kyc_screening import Screener
from kyc_shared.hits import CaseHit
from kyc_shared.lists import ListsUnusable
from kyc_shared.parties import case_hit
from kyc_shared.platform import Platform
from kyc_shared.screeners import Screeners


class LocalScreening:
    concurrency = 64

    def __init__(self, platform: Platform) -> None:
        self._screeners = Screeners(platform)

    async def examine(self, job: Job) -> ScreeningReport:
        try:
            current = await self._screeners.current(
                job.tenant, job.policy.sanctions, job.request.list_seq
            )
        except ListsUnusable as fault:
            raise Outage(fault.reason_code) from None
        return ScreeningReport(current.screening, await find_hits(job, current.screener))


async def find_hits(job: Job, screener: Screener) -> list[CaseHit]:
    return [
        case_hit(job.platform.keyring, parties.owner(job), party, hit)
        for party in await parties.to_screen(job)
        for hit in screener.screen(party.subject)
    ]
