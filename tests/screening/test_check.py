"""The sanctions check and the screening API, on a real stack with the local provider."""

import asyncio
import uuid
from datetime import date

import pytest

from kyc_checks.job import Job
from kyc_checks.sanctions import backtest
from kyc_checks.sanctions.local import LocalScreening
from kyc_screening import Entry, Identifier, Name, Subject, Watchlist, compare
from kyc_shared import lists
from kyc_shared.application import Application, DocumentHolder
from kyc_shared.events.applications import Inputs
from kyc_shared.events.checks import CheckRequested, CheckResult
from kyc_shared.parties import Party, case_hit
from kyc_shared.platform import open_platform
from kyc_shared.policy import Policy
from kyc_shared.screeners import Screeners
from tests.support.stack import Stack, application, eventually

DORIAN = Entry("1", (Name("KESTRELMORE, Dorian"),), identifiers=(Identifier("AB778812"),))
MARISOL = Entry("2", (Name("QUILLFEATHER, Marisol"),), kind="pep")
PARLEY = Entry("3", (Name("PARLEY JSC"),), "organisation")


def policy(**sanctions):
    return Policy.over_default({"sanctions": {"required_lists": [], **sanctions}})


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    services = ("intake", "orchestrator", "identity", "address", "sanctions", "review")
    with Stack(tmp_path_factory.mktemp("screening"), services=services) as running:
        yield running


@pytest.fixture
def tenant():
    return f"t{uuid.uuid4().hex[:8]}"


async def put(platform, tenant, *entries, name="own"):
    stored = await lists.store_entries(platform.objects, tenant, Watchlist(name, entries))
    async with platform.transaction() as tx:
        await lists.add_version(tx, stored, len(entries))
        return stored, await lists.put_in_force(tx, stored)


def load(stack, tenant, *entries):
    async def run():
        async with open_platform(stack.settings, "test") as platform:
            return await put(platform, tenant, *entries)

    return asyncio.run(run())


def make_stale(stack, tenant):
    age = "refreshed_at = now() - interval '49 hours'"
    stack.sql(f"UPDATE lists_in_force SET {age} WHERE tenant = %s", tenant)


def audited(stack, application_id, action):
    def probe():
        return [row for row in stack.audit(application_id, action) if row["actor"] == "sanctions"]

    return eventually(probe)[0]["detail"]


def test_a_missing_or_stale_list_parks_the_application_until_one_arrives(stack, tenant):
    first = stack.submit(tenant=tenant)
    assert audited(stack, first, "check.parked")["reason_code"] == "list_missing"
    stored, seq = load(stack, tenant, DORIAN)
    result = audited(stack, first, "check.completed")
    assert (result["status"], result["screening"]["lists"]) == ("pass", {"own": stored.version})
    assert result["screening"]["list_seq"] == seq

    make_stale(stack, tenant)
    second = stack.submit(application("Kestrelmoor", "Dorian"), tenant=tenant)
    assert audited(stack, second, "check.parked")["reason_code"] == "list_stale"
    assert load(stack, tenant, DORIAN) == (stored, None)
    result = audited(stack, second, "check.completed")
    assert (result["status"], result["reason_codes"]) == ("inconclusive", ["sanctions_hit"])


def company(name, *parties):
    return {"reference": uuid.uuid4().hex, "company": {"name": name}, "related_parties": parties}


def test_every_party_of_a_company_is_screened_and_it_always_goes_to_review(stack, tenant):
    load(stack, tenant, DORIAN, MARISOL, PARLEY)
    parties = [
        {"name": "Ada Specimen"},
        {"given_names": "Marisol", "family_name": "Quillfeather"},
        {"name": "Parley Joint Stock Company", "type": "organisation", "role": "owner"},
    ]
    listed = stack.submit(company("Sample Ltd", *parties), {}, tenant)
    clean = stack.submit(company("Sample Ltd", parties[0]), {}, tenant)
    hits = stack.case(listed, tenant=tenant)["hits"]
    found = {(hit["subject_role"], hit["entry_id"], hit["kind"]) for hit in hits}
    assert found == {("director", "2", "pep"), ("owner", "3", "sanction")}
    assert stack.case(clean, tenant=tenant)["hits"] == []
    for table, column in (("checkpoint_blobs", "blob"), ("checkpoint_writes", "blob")):
        assert not stack.sql(
            f"SELECT 1 FROM {table} WHERE position('Quillfeather' IN {column}) > 0"
        )
    assert not stack.sql("SELECT 1 FROM checkpoints WHERE checkpoint::text ~ 'Quillfeather'")


def test_the_api_screens_against_the_tenants_own_lists_as_they_change(stack, tenant):
    def post(role="client", as_tenant=tenant, **body):
        return stack.http("intake", role, tenant=as_tenant).post("/v1/screenings", json=body)

    assert post(name="Dorian Kestrelmore").status_code == 503
    load(stack, tenant, PARLEY)
    assert post(name="Dorian Kestrelmore").json()["hits"] == []
    stored, _ = load(stack, tenant, PARLEY, DORIAN)
    for body in ({"given_names": "D.", "family_name": "Kestrelmore"}, {"id_numbers": ["ab778812"]}):
        result = post(**body).json()
        assert [hit["entry_id"] for hit in result["hits"]] == ["1"]
        assert result["lists"] == {"own": stored.version}
    (record,) = stack.audit(result["id"])
    assert record["detail"]["hits"] == 1
    assert post(as_tenant=f"{tenant}x", name="Dorian Kestrelmore").status_code == 503
    assert [post(**body).status_code for body in ({}, {"name": " - "})] == [422, 422]
    assert post("bank", name="Ada").status_code == 403
    make_stale(stack, tenant)
    assert "stale" in post(name="Ada Specimen").json()["detail"]


async def test_the_holder_of_the_document_is_screened_and_a_backtest_screens_again(
    platform, tenant
):
    _, seq = await put(platform, tenant, DORIAN)
    box = platform.vault.create(tenant, "app_1")
    holder = box.add("holder", DocumentHolder(name="DORIAN KESTRELMORA"))
    request = CheckRequested(
        check="sanctions",
        attempt=1,
        inputs=Inputs(kind="person", details="details", documents={}),
        inputs_digest="digest",
        policy_version="policy",
        list_seq=seq,
        holders=[holder],
    )

    def job(**sanctions):
        declared = Application.model_validate(application())
        return Job(platform, request, policy(**sanctions), box, declared)

    report = await LocalScreening(platform).examine(job())
    assert [hit.subject_role for hit in report.hits] == ["document_holder"]
    await put(platform, tenant, PARLEY)
    result = CheckResult.model_construct(
        status="inconclusive", provider="local", screening=report.screening
    )
    assert await backtest.rejudge(job(), result) == "inconclusive"
    assert await backtest.rejudge(job(threshold=0.95), result) == "pass"


async def test_which_lists_the_policy_requires(platform, tenant):
    screeners = Screeners(platform)
    await put(platform, tenant, MARISOL, name="peps")
    with pytest.raises(lists.ListsUnusable, match="No sanctions list"):
        await screeners.current(tenant, policy().sanctions)
    await put(platform, tenant, DORIAN)
    with pytest.raises(lists.ListsUnusable, match="requires un,"):
        await screeners.current(tenant, policy(required_lists=["own", "un"]).sanctions)
    usual = await screeners.current(tenant, policy().sanctions)
    longer = await screeners.current(tenant, policy(max_age_hours_by_list={"own": 72}).sanctions)
    assert (longer.screening.valid_until - usual.screening.valid_until).days == 1
    assert usual.screening.lists.keys() == {"own", "peps"}


async def test_the_old_version_serves_while_a_new_one_loads_but_never_in_its_name(
    platform, tenant, monkeypatch
):
    screeners, sanctions = Screeners(platform), policy().sanctions
    old, old_seq = await put(platform, tenant, PARLEY)
    await screeners.current(tenant, sanctions)
    new, new_seq = await put(platform, tenant, DORIAN)
    released, get = asyncio.Event(), platform.objects.get

    async def slow_get(name):
        await released.wait()
        return await get(name)

    monkeypatch.setattr(platform.objects, "get", slow_get)
    monkeypatch.setattr("kyc_shared.screeners.LOAD_WAIT_S", 0.01)
    needs_new = asyncio.create_task(screeners.current(tenant, sanctions, new_seq))
    meanwhile = (await screeners.current(tenant, sanctions, old_seq)).screening
    assert (meanwhile.list_seq, meanwhile.lists) == (old_seq, {"own": old.version})
    assert not needs_new.done()
    released.set()
    assert (await needs_new).screening.lists == {"own": new.version}


async def test_a_damaged_copy_is_refused_until_it_is_imported_again(platform, tenant):
    screeners = Screeners(platform)
    other, _ = await put(platform, tenant, PARLEY, name=tenant)
    stored, _ = await put(platform, tenant, DORIAN, name=tenant)
    await platform.objects.put({stored.path: await platform.objects.get(other.path)})
    with pytest.raises(lists.ListsUnusable, match="damaged"):
        await screeners.current(tenant, policy().sanctions)
    await put(platform, tenant, DORIAN, name=tenant)
    assert (await screeners.current(tenant, policy().sanctions)).screener.screen(
        Subject("AB778812")
    )


async def test_a_hit_keeps_its_id_until_either_sides_details_change(platform):
    subject = Subject("Dorian Kestrelmore")

    def hit_id(subject=subject, entry=DORIAN, role="applicant", owner="app_1"):
        hit = compare(subject, entry, watchlist=Watchlist("own", [entry]))
        return case_hit(platform.keyring, owner, Party(role, subject), hit).id

    assert hit_id() == hit_id(entry=DORIAN._replace(programs=("NEW",), remarks="x"), role="owner")
    changed = {
        hit_id(),
        hit_id(owner="app_2"),
        hit_id(subject._replace(date_of_birth=date(1971, 9, 23))),
        hit_id(entry=DORIAN._replace(names=(*DORIAN.names, Name("Kes", "weak")))),
    }
    assert len(changed) == 4
