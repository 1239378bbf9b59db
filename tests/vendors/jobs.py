"""Runs a provider in the test's own process, on the install's database and vault."""

from dataclasses import replace

from kyc_checks.job import Job
from kyc_checks.providers import Providers
from kyc_shared.application import Application
from kyc_shared.events.applications import Inputs
from kyc_shared.events.checks import CheckRequested
from kyc_shared.ids import new_id
from kyc_shared.policy import Policy
from tests.support.stack import application

# Large enough for Onfido, which alone would look inside.
PHOTO = b"\xff\xd8\xff\xe0" + bytes(40_000)
PHOTOS = dict.fromkeys(("identity_document", "selfie", "proof_of_address"), PHOTO)


async def new_job(platform, check, declared=None, documents=PHOTOS, holders=(), **sections):
    box = platform.vault.create(new_id("tenant"), new_id("app"))
    declared = Application.model_validate(declared or application())
    inputs = Inputs(
        kind="person" if declared.applicant else "company",
        details=box.add("details", declared),
        documents=await box.put_files(documents),
    )
    policy = Policy.over_default({"onboarding": {"provider_tries": 1}} | sections)
    request = CheckRequested(
        check=check,
        attempt=1,
        inputs=inputs,
        inputs_digest="digest",
        policy_version=policy.version,
        list_seq=0,
        holders=[box.add("holder", holder) for holder in holders],
    )
    async with platform.transaction() as tx:
        box.store(tx)
    return Job(
        platform, request, policy, await platform.vault.open(box.tenant, box.owner), declared
    )


async def run(job, provider, providers=None):
    """One delivery of the job's request. Without `providers`, it is to a worker that just began."""
    providers = providers or Providers(job.platform, job.request.check)
    return await providers.call(provider, replace(job, replies=[]))
