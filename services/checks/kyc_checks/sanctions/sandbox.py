"""An instant provider that needs no list: `Sanctions-Hit` and `Sanctions-Pep` are hits."""

from kyc_checks import sandbox
from kyc_checks.job import Job
from kyc_checks.sanctions import parties
from kyc_checks.sanctions.report import ScreeningReport
from kyc_shared.events.checks import Screening
from kyc_shared.hits import CaseHit
from kyc_shared.platform import Platform


class SandboxScreening:
    concurrency = sandbox.CONCURRENCY

    def __init__(self, platform: Platform) -> None:
        self._keyring = platform.keyring

    async def examine(self, job: Job) -> ScreeningReport:
        hits = [
            CaseHit(
                id=f"hit_{self._keyring.hash('hit', parties.owner(job), subject.name)}",
                kind="pep" if word == "pep" else "sanction",
                list="sandbox",
                entry_id=f"sandbox-{word}",
                score=1,
                matched_name=subject.name,
                why="The sandbox was told to report a hit by a word in this name.",
                subject_name=subject.name,
                subject_role=role,
            )
            for role, subject in await parties.to_screen(job)
            if (word := sandbox.scripted(job, subject.name)) in ("hit", "pep")
        ]
        return ScreeningReport(Screening(list_seq=job.request.list_seq), hits)
