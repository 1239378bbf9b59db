"""The event feed."""

import json

from kyc_shared import reasons
from tests.intake.helpers import amend, events, ok, refused
from tests.support.stack import PDF, application


def test_the_feed_tells_an_applications_story_without_its_reasons(stack, client, tenant):
    declared = application("Sanctions-Hit Address-Fail")
    id_ = stack.submit(declared, tenant=tenant)
    more = {"check": "address", "new_document": True}
    ok(stack.decide(stack.case(id_, tenant=tenant), "request_more", tenant=tenant, **more), 202)
    stack.reaches(id_, "action_needed", tenant)
    ok(amend(client, id_, proof_of_address=PDF), 202)
    case = stack.case(id_, tenant=tenant, round_=2)
    ok(stack.decide(case, "reject", tenant=tenant, reason_codes=["suspected_fraud"]), 202)

    told = events(client, 6)
    steps = ["submitted", "in_review", "action_needed", "amended", "in_review", "rejected"]
    assert [event["type"] for event in told] == [f"application.{step}" for step in steps]
    for event in told:
        data = {name: value for name, value in event["data"].items() if value}
        assert data == {"application_id": id_, "reference": declared["reference"]}
    assert not [code for code in reasons.catalogue() if code in json.dumps(told)]


def test_following_the_cursor_gives_each_event_once_and_only_the_tenants(stack, client, tenant):
    assert ok(client.get("/v1/events")) == {"items": [], "next_cursor": None, "has_more": False}
    ids = [stack.submit(tenant=name) for name in (tenant, f"{tenant}-b", tenant, tenant)]
    whole = events(client, 6)
    seen, page = [], {"has_more": True}
    while page["has_more"]:
        cursor = {"cursor": page["next_cursor"]} if seen else {}
        page = ok(client.get("/v1/events", params={"limit": 2, **cursor}))
        seen += page["items"]
    assert seen == whole
    assert {event["data"]["application_id"] for event in seen} == set(ids) - {ids[1]}
    approved = [event["data"] for event in seen if event["type"] == "application.approved"]
    status = stack.status(approved[0]["application_id"], tenant)
    assert approved[0]["account_number"] == status["account_number"] is not None
    end = ok(client.get("/v1/events", params={"cursor": page["next_cursor"]}))
    assert end == {"items": [], "next_cursor": whole[-1]["id"], "has_more": False}


def test_a_cursor_that_a_restore_lost_is_refused_and_skips_nothing(stack, client, tenant):
    stack.submit(tenant=tenant)
    first = events(client, 2)[0]["id"]
    for cursor in (first[:-12] + "0" * 12, "evt_99999999999_000000000000", "yesterday"):
        assert "cursor" in refused(client.get("/v1/events", params={"cursor": cursor}), 422)
    other = stack.http("intake", "client", tenant=f"{tenant}-b")
    refused(other.get("/v1/events", params={"cursor": first}), 422)


async def test_a_restriction_is_told_but_a_monitoring_case_is_not(platform, client, tenant):
    async with platform.transaction() as tx:
        tx.audit(tenant, "cus_1", "monitoring", "case.opened", reason_codes=["sanctions_hit"])
        for action in ("account.restricted", "account.released"):
            tx.audit(tenant, "cus_1", "sam", action, reference="C-1", case="case_1")
    told = [
        (e["type"], e["data"]["customer_id"], e["data"]["reference"]) for e in events(client, 2)
    ]
    assert told == [("account.restricted", "cus_1", "C-1"), ("account.released", "cus_1", "C-1")]
