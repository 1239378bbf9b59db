"""Retention, holds and erasure, on the shared stack under tenants of their own."""

import pytest

from kyc_briefing.worker import tidy
from kyc_orchestrator.pruning import prune
from kyc_shared.events.applications import ApplicationSubmitted, Inputs
from kyc_shared.ids import new_id
from kyc_shared.policy import Policy
from kyc_shared.policy.store import put_in_force
from kyc_shared.records import requests, retention
from kyc_shared.records.retention import apply_retention
from kyc_shared.vault import Erased, files_prefix
from tests.support.stack import application, eventually


async def tenant_with(platform, name, **retention):
    async with platform.transaction() as tx:
        await put_in_force(tx, name, Policy.over_default({"retention": retention}), "test")
    return name


def rejected(stack, tenant):
    id_ = stack.submit(application("Sanctions-Hit"), tenant=tenant)
    case = stack.case(id_, tenant=tenant)
    stack.decide(case, "reject", tenant=tenant, reason_codes=["confirmed_sanctions_match"])
    stack.case(id_, "closed", tenant=tenant)
    return id_


def years_pass(stack, id_, years):
    earlier = "updated_at - %s * interval '366 days'"
    stack.sql(f"UPDATE onboardings SET updated_at = {earlier} WHERE id = %s", years, id_)


async def test_erasure_waits_for_the_statute_and_for_holds_then_leaves_nothing(stack, platform):
    tenant = await tenant_with(platform, "erasing", document_years=10, decision_record_years=10)
    id_, bystander = rejected(stack, tenant), rejected(stack, tenant)
    reference = stack.status(id_, tenant)["reference"]
    (asked,) = stack.kyc("records", "erase", reference, "--tenant", tenant)
    assert (asked["status"], asked["erasable_from"] > "2030") == ("erasure_scheduled", True)

    stack.kyc("records", "hold", id_, "--matter", "M-1")
    years_pass(stack, id_, 5)
    years_pass(stack, bystander, 5)
    await apply_retention(platform)
    await platform.vault.open(tenant, id_)

    assert stack.kyc("records", "release", id_)[0]["status"] == "erased"
    with pytest.raises(Erased):
        await platform.vault.open(tenant, id_)
    assert await platform.objects.names(files_prefix(id_)) == []
    assert stack.sql("SELECT ref FROM vault_records WHERE owner = %s", id_) == []
    assert stack.sql("SELECT content_hash FROM applications WHERE id = %s", id_) == [
        {"content_hash": ""}
    ]
    assert await platform.objects.names(files_prefix(bystander))
    assert stack.kyc("audit", "verify")[0]["records"] > 0


async def test_a_customer_is_not_erased_while_the_relationship_lasts(stack, platform):
    zero = {"statutory_years": 0, "document_years": 0, "decision_record_years": 0}
    tenant = await tenant_with(platform, "no-statute", **zero)
    id_ = stack.submit(tenant=tenant)
    stack.reaches(id_, "approved", tenant)
    (asked,) = stack.kyc("records", "erase", id_)
    assert (asked["status"], asked["erasable_from"]) == ("erasure_scheduled", None)


async def test_each_class_goes_at_its_own_time(stack, platform):
    tenant = await tenant_with(platform, "classes", decision_record_years=7)
    id_ = rejected(stack, tenant)

    async def kept():
        await apply_retention(platform, id_)
        await prune(platform)
        return (
            bool(stack.sql("SELECT 1 FROM checkpoints WHERE thread_id LIKE %s", f"{id_}%")),
            bool(await platform.objects.names(files_prefix(id_))),
            bool(stack.sql("SELECT 1 FROM vault_keys WHERE owner = %s", id_)),
        )

    assert await kept() == (True, True, True)
    years_pass(stack, id_, 1)
    assert await kept() == (False, True, True)
    years_pass(stack, id_, 4)
    assert await kept() == (False, False, True)
    years_pass(stack, id_, 2)
    assert await kept() == (False, False, False)
    assert stack.status(id_, tenant)["status"] == "rejected"


async def new_owner(platform, tenant, prefix):
    box = platform.vault.create(tenant, new_id(prefix))
    await box.put_files({"report": b"Fictional accounts"})
    async with platform.transaction() as tx:
        box.store(tx)
    return box.owner


async def new_report(platform, tenant):
    id_ = await new_owner(platform, tenant, "rpt")
    await platform.pool.execute(
        "INSERT INTO brief_reports (id, tenant, uploaded_by, about_ref) VALUES ($1, $2, '', '')",
        *(id_, tenant),
    )
    return id_


async def new_brief(platform, tenant, report, case_owner=None, years_ago=0):
    id_ = await new_owner(platform, tenant, "brf")
    await platform.pool.execute(
        "INSERT INTO briefs (id, tenant, team, case_owner, request_hash, reports, granted, "
        "requested_by, title_ref, updated_at) "
        "VALUES ($1, $2, '{}', $3, '', $4, $4, '', '', now() - $5 * interval '366 days')",
        *(id_, tenant, case_owner, [report], years_ago),
    )
    return id_


async def hold(platform, tenant, id_, matter="M-2"):
    await requests.set_hold(
        platform, await requests.find_owner(platform.pool, id_, tenant), matter, ""
    )


async def surviving(platform, *owners):
    await apply_retention(platform)
    await tidy(platform)
    keys = await platform.pool.fetch("SELECT owner FROM vault_keys WHERE owner = ANY($1)", owners)
    with_files = {each for each in owners if await platform.objects.names(files_prefix(each))}
    assert {row[0] for row in keys} == with_files
    return with_files


@pytest.mark.parametrize("from_case", [True, False])
async def test_a_hold_on_a_brief_covers_its_reports_and_one_on_a_report_holds(
    stack, platform, from_case
):
    tenant = new_id("holds")
    applicant = rejected(stack, tenant) if from_case else None
    report = await new_report(platform, tenant)
    brief = await new_brief(platform, tenant, report, applicant, years_ago=6)
    await hold(platform, tenant, brief)
    years_pass(stack, applicant, 6)
    assert await surviving(platform, brief, report) == {brief, report}
    assert (await requests.standing(platform, requests.Owner(report, tenant))).status == "held"
    await hold(platform, tenant, report)
    await hold(platform, tenant, brief, None)
    assert await surviving(platform, brief, report) == {report}
    await hold(platform, tenant, report, None)
    assert await surviving(platform, brief, report) == set()


async def test_a_report_is_kept_for_as_long_as_any_of_its_briefs(stack, platform):
    tenant = new_id("reuse")
    applicant = stack.submit(application("Address-Fail"), tenant=tenant)
    case, report = stack.case(applicant, tenant=tenant), await new_report(platform, tenant)
    first = await new_brief(platform, tenant, report, applicant, years_ago=8)
    reuse = await new_brief(platform, tenant, report, years_ago=7)
    assert await surviving(platform, first, reuse, report) == {first, report}
    stack.decide(case, "reject", tenant=tenant, reason_codes=["other"])
    stack.case(applicant, "closed", tenant=tenant)
    await hold(platform, tenant, applicant)
    years_pass(stack, applicant, 6)
    assert await surviving(platform, first, report) == {first, report}
    await hold(platform, tenant, applicant, None)
    assert await surviving(platform, first, report) == set()


async def test_files_go_even_if_their_rows_were_tidied_first(platform):
    tenant = new_id("tidied")
    report = await new_report(platform, tenant)
    brief = await new_brief(platform, tenant, report, years_ago=6)
    await retention._erase_due(platform, tenant, None, Policy.over_default({}).retention)
    await tidy(platform)
    assert not await platform.pool.fetch("SELECT FROM brief_retention WHERE tenant = $1", tenant)
    assert await surviving(platform, brief, report) == set()
    tombstones = await platform.objects.names(retention.TOMBSTONES)
    assert {f"{retention.TOMBSTONES}/{owner}" for owner in (brief, report)} <= set(tombstones)


async def test_vendor_rows_go_once_no_check_can_pay_again(stack, platform):
    tenant = new_id("vendors")
    id_, bystander = rejected(stack, tenant), rejected(stack, tenant)
    for each in (id_, bystander):
        stack.sql(
            "WITH given AS (SELECT %s AS id, %s AS tenant), call AS ("
            "INSERT INTO vendor_calls (application_id, check_name, attempt, provider, step, "
            "tenant, paid, reference) SELECT id, 'identity', 1, 'acme', 'order', tenant, true, id "
            "FROM given), notice AS ("
            "INSERT INTO vendor_notices SELECT 'acme', id, tenant FROM given) "
            "INSERT INTO shadow_results SELECT id, 'identity', 1, tenant, 'a', 'b', 'same', '{}', "
            "'{}' FROM given",
            *(each, tenant),
        )

    async def rows():
        await apply_retention(platform)
        tables = "vendor_calls", "vendor_notices", "shadow_results"
        return [len(stack.sql(f"SELECT 1 FROM {t} WHERE tenant = %s", tenant)) for t in tables]

    async with platform.transaction() as tx:
        inputs = Inputs(kind="person", details="details_1", documents={})
        timer = tx.emit(
            tenant, id_, ApplicationSubmitted(inputs=inputs), due_at=tx.now + requests.YEAR
        )
    years_pass(stack, id_, 6)
    assert await rows() == [2, 2, 2]
    stack.sql("DELETE FROM outbox WHERE id = %s", timer)
    eventually(lambda: not stack.sql("SELECT 1 FROM outbox WHERE subject = %s", id_))
    assert await rows() == [1, 1, 1]
