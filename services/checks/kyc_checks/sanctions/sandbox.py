"""An instant provider that needs no list: `Sanctions-Hit` and `Sanctions-Pep` are hits."""

from kyc_checks import sandbox
from kyc_checks.job import Job
from kyc_checks.sanctions.report import ScreeningReport
from kyc_shared.events.checks import Screening
from kyc_shared.hits import CaseHit
from kyc_shared.platform import Platform


class SandboxScreening:
    concurrency = sandbox.CONCURRENCY

    def __init__(self, platform: Platform) -> None:
        self._keyring = platform.keyring

    async def examine(self, job: Job) -> ScreeningReport:
        application = job.application
        names = {party.full_name: party.role for party in application.related_parties}
        names[application.name] = "applicant" if application.applicant else "company"
        hits = [
            CaseHit(
                id=f"hit_{self._keyring.hash('hit', job.application_id, name)}",
                kind="pep" if word == "pep" else "sanction",
                list="sandbox",
                entry_id=f"sandbox-{word}",
                score=1,
                matched_name=name,
                why="The sandbox was told to report a hit by a word in this name.",
                subject_name=name,
                subject_role=role,
            )
            for name, role in names.items()
            if (word := sandbox.scripted(job, name)) in ("hit", "pep")
        ]
        return ScreeningReport(Screening(list_seq=job.request.list_seq), hits)
