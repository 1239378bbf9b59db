"""Screens with kycflow's own matcher, against the lists in force."""

from kyc_checks.job import Job
from kyc_checks.providers import Outage
from kyc_checks.sanctions.report import ScreeningReport
from kyc_shared.application import DocumentHolder
from kyc_shared.lists import ListsUnusable, Screeners, case_hit, parties_of
from kyc_shared.platform import Platform


class LocalScreening:
    concurrency = 64

    def __init__(self, platform: Platform) -> None:
        self._keyring, self._screeners = platform.keyring, Screeners(platform)

    async def examine(self, job: Job) -> ScreeningReport:
        try:
            current = await self._screeners.current(
                job.tenant, job.policy.sanctions, job.request.list_seq
            )
        except ListsUnusable as fault:
            raise Outage(fault.reason_code) from None
        holders = [
            DocumentHolder.model_validate(await job.box.record(ref)) for ref in job.request.holders
        ]
        hits = [
            case_hit(self._keyring, job.application_id, party, hit)
            for party in parties_of(job.application, holders)
            for hit in current.screener.screen(party.subject)
        ]
        return ScreeningReport(current.screening, hits)
