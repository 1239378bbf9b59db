"""Retention, holds and erasure, on the shared stack under tenants of their own."""

import pytest

from kyc_orchestrator.pruning import prune
from kyc_shared.policy import Policy
from kyc_shared.policy.store import put_in_force
from kyc_shared.records.retention import apply_retention
from kyc_shared.vault import Erased, files_prefix
from tests.support.stack import application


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
