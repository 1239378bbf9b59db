"""Whatever goes wrong, one run of a check is paid for once."""

import asyncio
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from kyc_checks.providers import Outage, Pending, ProviderFault, Providers
from kyc_shared import remote
from tests.support.loopback import Fault
from tests.vendors.jobs import new_job, run

PAY, LOOK_UP = "POST /checks", "GET /checks"


@pytest.fixture
async def job(platform):
    return await new_job(platform, "address")


async def let_settle(job):
    await job.platform.pool.execute(
        "UPDATE vendor_calls SET settles_at = now() WHERE application_id = $1", job.application_id
    )


async def test_a_redelivery_repeats_no_call_that_makes_anything(job, onfido):
    first, second = await run(job, "onfido"), await run(job, "onfido")
    assert first == second and first.status == "pass"
    made = [call.operation for call in onfido.calls if call.operation.startswith("POST")]
    assert made == ["POST /applicants", "POST /documents", PAY]


async def test_a_new_attempt_is_a_new_check(job, onfido):
    again = replace(job, request=job.request.model_copy(update={"attempt": 2}))
    references = {(await run(each, "onfido")).vendor_reference for each in (job, again)}
    assert len(references) == onfido.count(PAY) == 2


async def test_the_intent_is_committed_before_the_vendor_hears(job, onfido, install):
    seen = []
    intents = "SELECT reference FROM vendor_calls WHERE paid AND application_id = %s"
    onfido.chance = lambda call: seen.append(install.sql(intents, job.application_id))
    reference = (await run(job, "onfido")).vendor_reference
    assert seen[:4] == [[], [], [{"reference": None}], [{"reference": reference}]]


@pytest.mark.parametrize("fault", ["lose_reply", "garbage"])
async def test_a_call_that_arrived_unanswered_is_found(job, onfido, fault):
    onfido.fail(PAY, Fault(fault))
    with pytest.raises(Outage):
        await run(job, "onfido")
    await let_settle(job)
    assert (await run(job, "onfido")).status == "pass"
    assert (onfido.count(PAY), onfido.count(LOOK_UP)) == (1, 1)


@pytest.mark.parametrize("fault", ["reset", 500, 504])
async def test_a_lost_call_is_sent_again_only_once_a_late_look_up_finds_nothing(job, onfido, fault):
    onfido.fail(PAY, Fault(fault))
    with pytest.raises(Outage, match="provider_unavailable"):
        await run(job, "onfido")
    with pytest.raises(Outage, match="vendor_call_unclear"):
        await run(job, "onfido")
    await let_settle(job)
    onfido.fail(LOOK_UP, Fault(503))
    with pytest.raises(Outage):
        await run(job, "onfido")
    assert onfido.count(PAY) == 1
    assert (await run(job, "onfido")).status == "pass"
    assert len(onfido.checks_for(job.application_id)) == 1


async def test_workers_that_race_pay_once(job, onfido):
    outcomes = await asyncio.gather(*(run(job, "onfido") for _ in range(6)), return_exceptions=True)
    assert all(isinstance(each, Outage) or each.status == "pass" for each in outcomes)
    assert (await run(job, "onfido")).status == "pass" and onfido.count(PAY) == 1


async def test_a_refusal_is_no_outage(job, onfido):
    onfido.fail(PAY, Fault(422))
    with pytest.raises(ProviderFault, match="provider_refused") as caught:
        await run(job, "onfido")
    assert not isinstance(caught.value, Outage)


async def test_a_slow_vendor_is_no_outage(job, onfido):
    onfido.finish_after_s = None
    with pytest.raises(Pending) as caught:
        await run(job, "onfido")
    assert not isinstance(caught.value, Outage)
    assert [caught.value.reference] == [c["id"] for c in onfido.checks_for(job.application_id)]


async def test_random_faults_never_cause_a_second_payment(platform, onfido, monkeypatch):
    monkeypatch.setattr(remote, "FAILURES_TO_OPEN", 10**6)
    rng, providers = random.Random(8), Providers(platform, "identity")
    kinds = ["reset", "lose_reply", "garbage", 429, 503, None, None, None, None, None]
    onfido.chance = lambda call: (kind := rng.choice(kinds)) and Fault(kind)

    async def until_done(job):
        while True:
            with suppress(Outage):
                return await run(job, "onfido", providers)
            await let_settle(job)

    jobs = [await new_job(platform, "identity") for _ in range(15)]
    assert {report.status for report in await asyncio.gather(*map(until_done, jobs))} == {"pass"}
    assert [len(onfido.checks_for(job.application_id)) for job in jobs] == [1] * 15
    assert onfido.count(LOOK_UP) > 0
