"""Judges a past identity check again, under another policy, from its stored facts."""

from pydantic import TypeAdapter

from kyc_checks.identity.rules import judge
from kyc_checks.job import Job
from kyc_documents.identity.model import Facts
from kyc_shared.events.checks import CheckResult

_FACTS = TypeAdapter(Facts)


async def rejudge(job: Job, result: CheckResult) -> str:
    """The status that the result would have had under `job.policy`, on its own day."""
    if result.provider != "local" or "identity" not in result.evidence:
        return result.status
    facts = _FACTS.validate_python((await job.box.record(result.evidence["identity"]))["facts"])
    policy, live = job.policy.identity, job.platform.settings.environment == "live"
    status = judge(
        facts, job.application.applicant, policy, result.completed_at.date(), live=live
    ).status
    if status == "pass" and (result.linked or not policy.accept_still_photos):
        return "inconclusive"
    return status
