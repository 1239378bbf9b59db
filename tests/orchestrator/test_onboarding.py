"""Onboarding end to end: real Kafka, Postgres and services, with sandbox providers."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from kyc_checks.providers import Outage
from kyc_checks.worker import examine, vendor_error
from kyc_orchestrator import graph
from kyc_shared.graphs.saver import thread_config
from kyc_shared.policy import Policy
from kyc_shared.policy.store import put_in_force
from tests.support.stack import PDF, application, eventually, multipart


def test_a_clean_application_is_approved_and_every_step_is_audited(stack):
    id_ = stack.submit()
    assert stack.reaches(id_, "approved")["account_number"].startswith("SANDBOX-")
    assert [record["action"] for record in stack.audit(id_)][:8] == [
        "application.submitted",
        "checks.requested",
        *["check.completed"] * 3,
        "application.routed",
        "account.requested",
        "application.approved",
    ]


async def test_the_stock_saver_reads_what_the_buffered_one_wrote(stack):
    id_ = stack.submit(application("Address-Fail"))
    stack.case(id_)
    async with AsyncPostgresSaver.from_conn_string(stack.info["database_url"]) as saver:
        stock = graph.build().copy({"checkpointer": saver})
        history = [each async for each in stock.aget_state_history(thread_config(id_))]
        subgraph = await saver.aget_tuple(thread_config(f"{id_}/address/1"))
    assert [each.next[0] for each in reversed(history)] == [
        *("__start__", "intake", "request_checks", "wait_for_checks"),
        *("merge", "open_case", "review"),
    ]
    assert history[0].interrupts[0].value["kind"] == "review"
    assert history[0].values["graph_version"] == 1
    assert [result["status"] for result in history[0].values["checks"]] == ["fail", "pass", "pass"]
    assert subgraph.checkpoint["channel_values"]["finding"]["status"] == "fail"


def test_a_new_document_comes_back_to_an_analyst(stack):
    id_ = stack.submit(application("Address-Unreadable"))
    stack.decide(stack.case(id_), "request_more", check="address", new_document=True)
    assert stack.reaches(id_, "action_needed")["replaceable_documents"] == ["proof_of_address"]
    parts = multipart(None, {"proof_of_address": PDF + b"new"})
    sent = stack.http("intake", "client").post(f"/v1/applications/{id_}/documents", files=parts)
    assert sent.status_code == 202
    case = stack.case(id_, round_=2)
    assert {check["status"] for check in case["checks"]} == {"pass"}
    stack.decide(case, "approve")
    stack.reaches(id_, "approved")


def test_a_permanent_provider_fault_goes_to_review_and_blocks_approval(stack):
    id_ = stack.submit(application("Sanctions-Error"))
    case = stack.case(id_)
    assert case["reason_codes"] == ["provider_refused"]
    assert stack.decide(case, "approve").status_code == 409
    assert stack.decide(case, "reject", reason_codes=["other"]).status_code == 202
    stack.reaches(id_, "rejected")


async def test_an_outage_parks_the_application_until_the_policys_limit(stack, platform):
    policy = Policy.over_default({"onboarding": {"max_parked_hours": 1 / 3600}})
    async with platform.transaction() as tx:
        await put_in_force(tx, "impatient", policy, "test")
    id_ = stack.submit(application("Identity-Outage"), tenant="impatient")
    eventually(lambda: stack.audit(id_, "check.parked"))
    assert stack.case(id_, tenant="impatient")["reason_codes"] == ["provider_unavailable"]


@pytest.mark.parametrize(("parked_hours", "gives_up"), [(0, False), (9, False), (11, True)])
async def test_an_outage_ends_in_an_error_only_past_the_limit(parked_hours, gives_up):
    async def down(*arguments, **options):
        raise Outage("provider_unavailable")

    since = datetime.now(UTC) - timedelta(hours=parked_hours)
    job = SimpleNamespace(
        request=SimpleNamespace(check="identity", attempt=1, parked_since=since),
        policy=Policy.over_default({"onboarding": {"max_parked_hours": 10}}),
        application_id="app_1",
        shadow=False,
        replies=[],
    )
    ending = await examine(SimpleNamespace(ainvoke=down), job)
    assert (ending == vendor_error("provider_unavailable")) == gives_up


def correct(stack, id_, declared, **changes):
    parts = multipart(declared | {"applicant": declared["applicant"] | changes}, {})
    return stack.http("intake", "client").post(f"/v1/applications/{id_}/documents", files=parts)


def test_a_correction_cannot_shed_a_hit(stack):
    declared = application("Sanctions-Hit")
    id_ = stack.submit(declared)
    first = stack.case(id_)
    stack.decide(first, "request_more", check="address", new_document=True)
    stack.reaches(id_, "action_needed")
    assert correct(stack, id_, declared, family_name="Other").status_code == 202
    assert stack.reaches(id_, "action_needed")["replaceable_documents"] == ["proof_of_address"]
    assert correct(stack, id_, declared, family_name="Other").status_code == 200
    parts = multipart(None, {"proof_of_address": PDF + b"new"})
    stack.http("intake", "client").post(f"/v1/applications/{id_}/documents", files=parts)
    assert [hit["id"] for hit in stack.case(id_, round_=2)["hits"]] == [first["hits"][0]["id"]]
