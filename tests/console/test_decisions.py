"""Claims and decisions, through the API."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from threading import Barrier

import pytest

from kyc_review.scheduler import survey
from tests.console.desk import verdicts
from tests.console.evidence import read_documents
from tests.support.stack import JPEG, eventually


def at_once(*calls):
    start = Barrier(len(calls))

    def run(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def send(client, case, decision, **fields):
    body = {"decision": decision, "justification": "Checked by a test.", **fields}
    return client.post(f"/v1/cases/{case['id']}/decision", json=body)


def test_of_two_racing_decisions_one_wins_and_both_are_audited(desk):
    case, client = desk.case(), desk.api()
    desk.claim(case)
    approval, rejection = at_once(
        lambda: send(client, case, "approve"),
        lambda: send(client, case, "reject", reason_codes=["suspected_fraud"]),
    )
    assert sorted([approval.status_code, rejection.status_code]) == [202, 409]
    won, lost = ("approve", "reject") if approval.status_code == 202 else ("reject", "approve")
    desk.reaches(case, {"approve": "approved", "reject": "rejected"}[won])
    assert [r["detail"]["decision"] for r in desk.audit(case, "decision.taken")] == [won]
    assert [r["detail"]["decision"] for r in desk.audit(case, "decision.declined")] == [lost]


def test_a_claim_is_exclusive_until_it_expires(desk):
    case, clients = desk.case(), [desk.api(person=f"analyst {n}") for n in range(4)]
    claims = at_once(*(lambda c=c: c.post(f"/v1/cases/{case['id']}/claim") for c in clients))
    statuses = [claim.status_code for claim in claims]
    assert sorted(statuses) == [200, 409, 409, 409]
    holder, other = clients[statuses.index(200)], clients[statuses.index(409)]
    assert send(other, case, "approve").status_code == 409
    assert other.post(f"/v1/cases/{case['id']}/release").status_code == 409

    desk.age(case, "claim_expires_at", "1 second")
    assert send(holder, case, "approve").status_code == 409
    assert other.post(f"/v1/cases/{case['id']}/claim").status_code == 200
    assert desk.api("senior").post(f"/v1/cases/{case['id']}/release").json()["claimed_by"] is None


def test_take_next_hands_out_each_case_once_and_sanctions_first(desk):
    plain, pep, hit = desk.cases("Identity-Fail", "Sanctions-Pep", "Sanctions-Hit")
    assert desk.api().post("/v1/cases/next").json()["id"] == hit["id"]
    clients = [desk.api(person=f"analyst {n}") for n in range(3)]
    taken = at_once(*(lambda c=c: c.post("/v1/cases/next") for c in clients))
    assert sorted(each.status_code for each in taken) == [200, 200, 404]
    assert {each.json().get("id") for each in taken} == {plain["id"], pep["id"], None}


def test_the_queue_pages_by_priority_and_due_time(desk):
    late, early, hit = desk.cases("Identity-Fail", "Address-Fail", "Sanctions-Hit")
    desk.age(early, "due_at", "-1 hour")

    def walk(**query):
        page = desk.api().get("/v1/cases", params={"limit": 1, **query}).json()
        later = walk(**query | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return [item["id"] for item in page["items"]] + later

    assert walk() == [hit["id"], early["id"], late["id"]]
    assert walk(type="sanction") == walk(reason="sanctions_hit") == [hit["id"]]
    for case in (early, late):
        desk.decide(case, "reject", reason_codes=["other"])
        desk.becomes(case, status="closed")
    assert walk() == [hit["id"]]
    assert walk(status="closed") == [late["id"], early["id"]]
    assert desk.api().get("/v1/cases", params={"cursor": "nonsense"}).status_code == 422


@pytest.mark.parametrize(
    ("decision", "fields"),
    [("approve", {"justification": "  "}), ("reject", {}), ("request_more", {})],
)
def test_an_incomplete_decision_is_refused(desk, decision, fields):
    case = desk.case()
    assert desk.decide(case, decision, **fields).status_code == 422
    assert desk.read(case)["status"] == "open"


def test_approving_over_a_hit_needs_every_verdict_and_another_senior(desk):
    case = desk.case("Sanctions-Hit")
    false = verdicts(case, "false_match")
    assert desk.decide(case, "approve", "senior", "Ana").status_code == 422
    first = desk.decide(case, "approve", "senior", "Ana", hit_verdicts=false)
    assert first.json()["status"] == "awaiting_second_approval"
    assert desk.claim(case, "senior", "Ana").status_code == 403
    assert desk.claim(case, "analyst", "ben").status_code == 403
    assert desk.decide(case, "approve", "senior", "cy", hit_verdicts=false).status_code == 202
    desk.reaches(case, "approved")
    [accepted] = desk.audit(case, "decision.accepted")
    deciders = accepted["detail"]["deciders"]
    assert [each["person"] for each in deciders] == ["Ana", "cy"]
    assert deciders[0]["at"] < deciders[1]["at"]


def test_a_true_match_is_approved_only_for_a_pep_and_at_high_risk(desk):
    hit, pep = desk.cases("Sanctions-Hit", "Sanctions-Pep")
    assert desk.decide(hit, "approve", hit_verdicts=verdicts(hit, True)).status_code == 409
    for role in ("analyst", "senior"):
        assert (
            desk.decide(pep, "approve", role, hit_verdicts=verdicts(pep, True)).status_code == 202
        )
    desk.reaches(pep, "approved")
    [row] = desk.stack.sql("SELECT outcome FROM onboardings WHERE id = %s", pep["application_id"])
    assert row["outcome"]["risk_tier"] == "high"


def test_new_evidence_voids_a_first_approval(desk):
    case = desk.case("Sanctions-Hit Identity-Unreadable")
    false = verdicts(case, "false_match")
    desk.decide(case, "approve", hit_verdicts=false)
    replace_document(desk, case)
    again = desk.becomes(case, status="open", round=2)
    seen = {"hit_verdicts": false, "evidence_digest": case["evidence_digest"]}
    assert desk.decide(again, "approve", "senior", **seen).status_code == 409
    alone = desk.decide(again, "approve", "senior", hit_verdicts=false)
    assert alone.json()["status"] == "awaiting_second_approval"


def replace_document(desk, case):
    desk.stack.http("intake", "client", tenant=desk.tenant).post(
        f"/v1/applications/{case['application_id']}/documents",
        files={"identity_document": ("new", JPEG + b"new")},
    ).raise_for_status()


def test_an_export_keeps_the_evidence_of_earlier_rounds(desk):
    case = desk.case()
    desk.decide(case, "request_more", check="identity", new_document=True)
    desk.reaches(case, "action_needed")
    replace_document(desk, case)
    desk.becomes(case, status="open", round=2)
    export = desk.api("auditor").get(f"/v1/cases/{case['id']}/export").text
    assert "Earlier evidence, round 1" in export
    assert export.count("Identity document is withheld") == 2


def test_nobody_decides_what_they_submitted(desk):
    case = desk.case()
    assert desk.claim(case, "senior", "client").status_code == 403
    assert desk.api("senior", "client").post("/v1/cases/next").status_code == 404


def test_nobody_decides_what_came_with_a_key_that_they_hold_or_created(desk):
    page = desk.pages("admin", person="ada").post("/keys", data={"name": "Kiosk", "role": "client"})
    [secret] = re.findall(r'class="secret">([\w-]+)<', page.text)
    case = desk.case("Identity-Unreadable")
    desk.stack.http("intake", "client", tenant=desk.tenant).post(
        f"/v1/applications/{case['application_id']}/documents",
        files={"identity_document": ("new", JPEG + b"new")},
        headers={"Authorization": f"Bearer {secret}"},
    ).raise_for_status()
    desk.becomes(case, status="open", round=2)
    for person in ("kiosk", "ada"):
        assert desk.claim(case, person=person).status_code == 403
        assert desk.api(person=person).post("/v1/cases/next").status_code == 404
    assert desk.claim(case).status_code == 200


def test_an_analyst_takes_only_the_case_types_recorded_for_them(desk):
    hit, plain = desk.cases("Sanctions-Hit", "Identity-Fail")
    desk.claim(hit)
    limits = {"person": "Analyst", "case_types": ["onboarding", "pep"]}
    desk.api("admin").post("/v1/staff/case-types", json=limits).raise_for_status()
    assert desk.read(hit)["claimed_by"] is None
    assert desk.claim(hit).status_code == 403
    assert desk.api().post("/v1/cases/next").json()["id"] == plain["id"]
    own = desk.api("admin", "analyst").post("/v1/staff/case-types", json=limits)
    assert own.status_code == 403


def test_a_link_bars_a_person_and_voids_their_first_approval(desk):
    case, admin = desk.case("Sanctions-Hit"), desk.api("admin")
    desk.decide(case, "approve", hit_verdicts=verdicts(case, False))
    typo = admin.post("/v1/staff/link", json={"person": "analyst", "applicant": "nobody"})
    assert typo.status_code == 422
    member = admin.post(
        "/v1/staff/link", json={"person": "analyst", "applicant": case["reference"]}
    )
    assert member.json()["links"] == {case["application_id"]: case["reference"]}
    assert desk.read(case)["status"] == "open"
    assert desk.claim(case).status_code == 403
    assert desk.api().post("/v1/cases/next").status_code == 404

    link = {"person": "analyst", "id": case["application_id"]}
    assert desk.api("admin", "analyst").post("/v1/staff/unlink", json=link).status_code == 403
    admin.post("/v1/staff/unlink", json=link).raise_for_status()
    assert desk.claim(case).status_code == 200


def test_notes_and_justifications_are_on_the_timeline_but_only_in_the_vault(desk):
    case = desk.case()
    desk.api().post(f"/v1/cases/{case['id']}/notes", json={"text": "Rang Quillfeather."})
    desk.decide(case, "reject", reason_codes=["Quillfeather"], justification="Ask Quillfeather.")
    desk.reaches(case, "rejected")
    items = desk.api("auditor").get(f"/v1/cases/{case['id']}/timeline").json()["items"]
    assert [each["text"] for each in items if each["text"]] == [
        "Rang Quillfeather.",
        "Ask Quillfeather.",
    ]
    assert "quillfeather" not in str(desk.audit(case, "%")).lower()


def test_an_overdue_case_goes_from_its_holder_to_a_senior_who_may_decide_it(desk):
    case = desk.case()
    desk.api("senior", "linked"), desk.api("senior", "unlinked")
    desk.api("admin").post(
        "/v1/staff/link", json={"person": "linked", "applicant": case["reference"]}
    )
    desk.claim(case)
    desk.age(case, "due_at", "1 minute")
    desk.becomes(case, assigned_to="unlinked", claimed_by=None)
    mine = desk.api("senior", "unlinked").get("/v1/cases", params={"view": "mine"}).json()
    assert [each["id"] for each in mine["items"]] == [case["id"]]
    [escalation] = desk.audit(case, "case.escalated")
    assert escalation["detail"]["holder"] == "analyst"


def test_an_overdue_case_is_assigned_again_after_a_first_approval_or_a_link(desk):
    case, _ = desk.case("Sanctions-Hit"), desk.api("senior", "sam")
    desk.age(case, "due_at", "1 minute")
    desk.becomes(case, assigned_to="sam")
    desk.api("senior", "tara")
    desk.decide(case, "approve", "senior", "sam", hit_verdicts=verdicts(case, False))
    desk.becomes(case, status="awaiting_second_approval", assigned_to="tara")
    desk.api("senior", "uma")
    link = {"person": "tara", "applicant": case["reference"]}
    desk.api("admin").post("/v1/staff/link", json=link).raise_for_status()
    desk.becomes(case, assigned_to="uma")


def test_stale_cases_expire_unless_they_have_a_hit(desk):
    hit, fresh, stale, waiting = desk.cases("Sanctions-Pep", *["Identity-Fail"] * 3)
    desk.decide(waiting, "request_more", check="identity", new_document=True)
    desk.becomes(waiting, status="waiting_for_applicant")
    for case, age in (
        (hit, "1 year"),
        (fresh, "29 days"),
        (stale, "31 days"),
        (waiting, "31 days"),
    ):
        desk.age(case, "updated_at", age)
    for case in (stale, waiting):
        desk.reaches(case, "expired")
    assert [desk.read(case)["status"] for case in (hit, fresh)] == ["open", "open"]
    assert desk.audit(stale, "decision.accepted")[0]["actor"] == "scheduler"


def test_a_queue_that_is_behind_raises_one_alert(desk):
    def alerts():
        return desk.stack.sql("SELECT kind FROM open_alerts WHERE tenant = %s", desk.tenant)

    cases = desk.cases("Identity-Fail", "Address-Fail")
    for case in cases:
        desk.age(case, "due_at", "5 hours")
    eventually(lambda: all(desk.read(case)["escalated_at"] for case in cases))
    desk.on_platform(survey)
    assert alerts() == [{"kind": "queue_age"}]
    for case in cases:
        desk.decide(case, "approve")
    desk.on_platform(survey)
    assert alerts() == []


def test_a_hit_whose_applicant_never_answers_is_escalated_and_can_be_rejected(desk):
    case, senior = desk.case("Sanctions-Hit"), desk.api("senior")
    desk.decide(case, "request_more", check="identity", new_document=True)
    waiting = desk.becomes(case, status="waiting_for_applicant")
    assert (datetime.fromisoformat(waiting["due_at"]) - datetime.now(UTC)).days == 29
    desk.age(case, "due_at", "1 minute")
    desk.becomes(case, assigned_to="senior")
    assert senior.get("/v1/cases?view=overdue").json()["items"][0]["id"] == case["id"]
    false = verdicts(case, False)
    assert desk.decide(case, "approve", "senior", hit_verdicts=false).status_code == 409
    page = desk.pages("senior").get(f"/cases/{case['id']}").text
    assert (
        'name="decision" value="reject"' in page and 'name="decision" value="approve"' not in page
    )
    assert desk.decide(case, "reject", "senior", reason_codes=["other"]).status_code == 202
    desk.reaches(case, "rejected")


def test_no_new_document_is_asked_of_an_applicant_who_cannot_send_one(desk):
    async def replaced_five_times(box):
        inputs, findings = await read_documents(box)
        return inputs | {"revision": 6}, findings

    case = desk.plant(replaced_five_times)
    assert desk.decide(case, "request_more", check="identity", new_document=True).status_code == 409
    assert desk.decide(case, "request_more", check="identity").status_code == 202
