"""Whom a provider is to screen."""

from dataclasses import dataclass

from kyc_checks.job import Job
from kyc_shared.application import Application, DocumentHolder
from kyc_shared.parties import Party, parties_of


@dataclass(kw_only=True)
class PartyJob(Job):
    """The share of a company's job that concerns one party."""

    party: Party


async def everyone(job: Job) -> list[Party]:
    request = job.request
    holders = [DocumentHolder.model_validate(await job.box.record(ref)) for ref in request.holders]
    earlier = [
        Application.model_validate(await job.box.record(ref))
        for ref in request.inputs.earlier_details
    ]
    return parties_of(job.application, holders, earlier)


async def to_screen(job: Job) -> list[Party]:
    return [job.party] if isinstance(job, PartyJob) else await everyone(job)


def owner(job: Job) -> str:
    """Whose hits these are. At re-KYC they are the customer's, so they keep their IDs."""
    return job.request.inputs.renews or job.application_id
