"""The local provider in a real stack: outcomes, evidence, duplicates and renewals."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from kyc_checks.identity.backtest import rejudge
from kyc_checks.identity.duplicates import others_with
from kyc_cli.samples import documents, passport
from kyc_shared.application import Applicant, Application
from kyc_shared.events.checks import CheckResult
from kyc_shared.platform import open_platform
from kyc_shared.policy import Policy
from tests.support.stack import Stack, application, eventually


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    services = ("intake", "orchestrator", "identity")
    with Stack(tmp_path_factory.mktemp("identity"), services=services) as running:
        yield running


def submit(stack, declared=None, number=None, **parts):
    declared = declared or application()
    person = Applicant.model_validate(declared["applicant"])
    files = documents(person) | {"identity_document": passport(person, number=number)} | parts
    return stack.submit(declared, files)


def result(stack, application_id):
    (record,) = eventually(lambda: stack.audit(application_id, "check.completed"), 120)
    return {"reason_codes": [], "linked": [], "completed_at": record["at"]} | record["detail"]


async def test_a_clean_application_passes_and_its_data_stays_in_the_vault(local):
    declared = application("Quillfeather")
    application_id = submit(local, declared, "QF7654321")
    found = result(local, application_id)
    assert (found["status"], found["provider"]) == ("pass", "local")
    async with open_platform(local.settings, "test") as platform:
        box = await platform.vault.open("default", application_id)
        holder, evidence = [
            await box.record(r) for r in (found["holder"], found["evidence"]["identity"])
        ]
        assert (holder["name"], holder["document_number"]) == ("ADA QUILLFEATHER", "QF7654321")
        name = next(field for field in evidence["fields"] if field["name"] == "name")
        assert (name["declared"], name["agrees"]) == ("Ada Quillfeather", True)
        assert name["place"]["part"] == "identity_document"
        for picture in evidence["previews"] + evidence["crops"]:
            assert (await box.file(picture["file"])).startswith(b"\xff\xd8")

        async def under(**identity):
            policy = Policy.over_default({"identity": identity})
            parsed = Application.model_validate(declared)
            job = SimpleNamespace(box=box, platform=platform, policy=policy, application=parsed)
            return await rejudge(job, CheckResult.model_validate(found))

        assert await under(accept_still_photos=True) == "pass"
        assert await under(accept_still_photos=False) == "inconclusive"
        assert await under(minimum_age=99) == "fail"
    tables = ("audit_trail", "outbox", "checkpoints", "checkpoint_blobs", "vault_lookups")
    outside = str([local.sql(f"SELECT * FROM {table}") for table in tables]) + local.output()
    assert "QUILLFEATHER" not in outside.upper()
    assert "QF7654321" not in outside


def test_of_two_that_arrive_together_with_one_document_only_one_passes(local):
    with ThreadPoolExecutor(2) as pool:
        ids = list(pool.map(lambda _: submit(local, number="DU1234567"), range(2)))
    by_status = {(found := result(local, each))["status"]: (each, found) for each in ids}
    second = by_status["inconclusive"][1]
    assert second["reason_codes"] == ["document_seen_before"]
    assert second["linked"] == [by_status["pass"][0]]


def test_a_damaged_file_costs_only_its_own_part(local):
    found = result(local, submit(local, selfie=b"\xff\xd8\xff\xe0" + bytes(200)))
    assert (found["status"], found["unreadable"]) == ("inconclusive", {"selfie": "file_damaged"})
    assert found["holder"]


def test_a_company_with_no_documents_goes_to_an_analyst(local):
    declared = {"reference": "co", "company": {"name": "A Ltd"}, "related_parties": [{"name": "B"}]}
    found = result(local, local.submit(declared, {}))
    assert (found["status"], found["reason_codes"]) == ("inconclusive", ["company_needs_analyst"])


async def test_duplicates_are_other_customers_of_the_same_tenant(local):
    async with open_platform(local.settings, "test") as platform:

        async def show(number, renews=None, tenant="default"):
            box = platform.vault.create(tenant, f"app_{uuid.uuid4().hex}")
            async with platform.transaction() as tx:
                box.store(tx)
            request = SimpleNamespace(inputs=SimpleNamespace(renews=renews))
            job = SimpleNamespace(
                platform=platform, request=request, tenant=tenant, application_id=box.owner
            )
            return box.owner, await others_with(job, number)

        first, _ = await show("AO 123456")
        renewals = [await show("AO123456", renews=first) for _ in range(2)]
        assert [linked for _, linked in renewals] == [[], []]
        assert (await show("AO123456", tenant="other"))[1] == []
        assert set((await show("a0-123456"))[1]) == {first, *(each for each, _ in renewals)}
        together = await asyncio.gather(*(show("RACE12345") for _ in range(8)))
        assert sorted(len(linked) for _, linked in together) == list(range(8))
