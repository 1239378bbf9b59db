"""The parent graph's rules, each through the handler and the buffered saver."""

from datetime import UTC, datetime, timedelta

import pytest

from kyc_orchestrator import versions
from kyc_shared.events.accounts import AccountRefused, OpeningResolved, opening_key
from kyc_shared.events.applications import ApplicationSubmitted
from kyc_shared.events.checks import HitRef, Screening
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.policy import Policy, store
from tests.orchestrator.driver import INPUTS, TENANT, TWO_PEOPLE

ALL_THREE = [f"check.requested {check}" for check in ("identity", "address", "sanctions")]
RESCREEN = ["check.requested sanctions"]
OPENING = ["account.requested", "case.updated"]
SANCTION, PEP = HitRef(id="hit_1", kind="sanction"), HitRef(id="hit_2", kind="pep")


async def into_review(thread, hits=()):
    await thread.submit()
    if hits:
        given = {"sanctions": thread.result("sanctions", "inconclusive", hits=hits)}
    else:
        given = {"address": thread.result("address", "fail")}
    assert await thread.complete(**given) == ["case.opened"]


async def set_policy(thread, monkeypatch, **onboarding):
    monkeypatch.setattr(store, "CACHE_S", -1)
    policy = Policy.over_default({"onboarding": onboarding})
    await store.put_in_force(Transaction(thread.db, "", "sandbox"), TENANT, policy, "test")


async def test_three_passes_open_one_account(thread):
    assert await thread.submit() == ALL_THREE
    assert await thread.send(thread.result("sanctions")) == []
    assert await thread.send(thread.result("identity")) == []
    assert await thread.send(thread.result("address")) == ["account.requested"]
    assert await thread.status() == "checking"
    assert await thread.send(thread.account()) == ["account.opened", "customer.approved"]
    assert await thread.status() == "approved"


async def test_late_repeated_and_misplaced_events_change_nothing(thread):
    await into_review(thread)
    stale_pass = thread.result("address")
    unwanted = [
        ApplicationSubmitted(inputs=INPUTS),
        stale_pass,
        thread.account(),
        thread.decision("approve", round=0),
        thread.decision("approve", evidence_digest="other"),
    ]
    assert await thread.send(*unwanted) == []
    assert await thread.send(thread.decision("approve"), tenant="another") == []
    await thread.send(thread.decision("request_more", check="address"))
    wrong_inputs = thread.result("address", inputs_digest="other")
    assert await thread.send(stale_pass, wrong_inputs, thread.decision("approve")) == []
    assert len(await thread.audit("event.ignored")) == 9
    assert await thread.status() == "checking"


async def test_a_second_result_for_one_attempt_cannot_replace_the_first(thread):
    await thread.submit()
    await thread.send(thread.result("identity", "fail"))
    assert await thread.complete() == ["case.opened"]


async def test_an_unknown_status_goes_to_review(thread):
    await thread.submit()
    assert await thread.complete(identity=thread.result("identity", "clear")) == ["case.opened"]


async def test_a_company_always_goes_to_review(thread):
    await thread.submit(kind="company")
    assert await thread.complete() == ["case.opened"]
    assert thread.last("case.opened").case.reason_codes == ["company_application"]


async def test_a_renewal_opens_no_account(thread):
    await thread.submit(renews="app_first")
    assert await thread.complete() == ["customer.approved"]


async def test_a_list_change_during_the_checks_forces_a_new_screening(thread):
    await thread.submit()
    await thread.change_a_list()
    assert await thread.complete() == RESCREEN
    assert await thread.send(thread.result("sanctions")) == ["account.requested"]


async def test_a_policy_change_during_the_checks_forces_a_new_screening(thread, monkeypatch):
    await thread.submit()
    await set_policy(thread, monkeypatch, provider_tries=2)
    assert await thread.complete() == RESCREEN


async def test_a_screening_whose_list_has_gone_stale_is_not_current(thread):
    await thread.submit()
    lapsed = Screening(list_seq=10**6, valid_until=datetime.now(UTC) - timedelta(seconds=1))
    assert await thread.complete(sanctions=thread.result("sanctions", screening=lapsed)) == RESCREEN


async def test_the_documents_holder_is_screened_and_stays_a_subject(thread):
    await thread.submit()
    assert await thread.complete(identity=thread.result("identity", holder="holder_1")) == RESCREEN
    assert await thread.send(thread.result("sanctions", "inconclusive", hits=[SANCTION])) == [
        "case.opened"
    ]
    await thread.amend(identity_document="id_2")
    await thread.send(thread.result("identity", holder="holder_2"))
    assert thread.last("check.requested", check="sanctions").holders == ["holder_1", "holder_2"]


async def test_an_approval_survives_a_rescreen_with_the_same_hits(thread):
    await into_review(thread, [SANCTION])
    await thread.change_a_list()
    approval = thread.decision("approve", TWO_PEOPLE, hit_verdicts={"hit_1": "false_match"})
    assert await thread.send(approval) == RESCREEN
    assert await thread.send(thread.result("sanctions", "inconclusive", hits=[SANCTION])) == OPENING


@pytest.mark.parametrize(("status", "hits"), [("inconclusive", [PEP]), ("vendor_error", [])])
async def test_an_approval_does_not_cover_what_a_rescreen_adds(thread, status, hits):
    await into_review(thread)
    await thread.change_a_list()
    assert await thread.send(thread.decision("approve")) == RESCREEN
    assert await thread.send(thread.result("sanctions", status, hits=hits)) == ["case.opened"]
    assert thread.last("case.opened").case.round == 2


@pytest.mark.parametrize(
    ("decision", "people", "verdict", "cause"),
    [
        ("approve", TWO_PEOPLE, None, "verdict_missing"),
        ("approve", TWO_PEOPLE, "true_match", "true_sanctions_match"),
        ("approve", TWO_PEOPLE[1:], "false_match", "second_approval_missing"),
        ("approve", TWO_PEOPLE[::-1], "false_match", "second_approval_missing"),
        ("approve", [("Sam", "analyst"), TWO_PEOPLE[1]], "false_match", "second_approval_missing"),
        ("approve", [], "false_match", "decider_missing"),
        ("expire", TWO_PEOPLE[:1], None, "unresolved_hit"),
    ],
)
async def test_the_thread_itself_refuses_what_review_should_have(
    thread, decision, people, verdict, cause
):
    await into_review(thread, [SANCTION])
    verdicts = {"hit_1": verdict} if verdict else {}
    assert await thread.send(thread.decision(decision, people, hit_verdicts=verdicts)) == [
        "case.opened"
    ]
    assert [each["cause"] for each in await thread.audit("decision.refused")] == [cause]


async def test_nobody_approves_without_a_completed_screening(thread):
    await thread.submit()
    await thread.complete(sanctions=thread.result("sanctions", "vendor_error"))
    assert await thread.send(thread.decision("approve", TWO_PEOPLE)) == ["case.opened"]


async def test_a_hit_stands_until_another_screening_completes(thread):
    async def screen_again(status, **changes):
        await thread.send(thread.decision("request_more", check="sanctions"))
        await thread.send(thread.result("sanctions", status, **changes))
        return thread.last("case.opened").case

    await thread.submit()
    found = {"hits": [SANCTION], "reason_codes": ["sanctions_hit"], "evidence": {"hits": "hits_1"}}
    await thread.complete(sanctions=thread.result("sanctions", "inconclusive", **found))
    for code in ("provider_refused", "check_crashed"):
        case = await screen_again("vendor_error", reason_codes=[code])
        assert (case.checks[-1].hits, case.checks[-1].evidence) == ([SANCTION], found["evidence"])
        assert case.reason_codes == ["sanctions_hit", code]
    await thread.send(thread.decision("expire"))
    await thread.send(thread.decision("approve", TWO_PEOPLE, hit_verdicts={"hit_1": "false_match"}))
    causes = [each["cause"] for each in await thread.audit("decision.refused")]
    assert causes == ["unresolved_hit", "screening_incomplete"]
    assert (await screen_again("pass")).checks[-1].hits == []


async def test_a_true_pep_match_can_be_approved_as_high_risk(thread):
    await into_review(thread, [PEP])
    await thread.send(thread.decision("approve", TWO_PEOPLE, hit_verdicts={"hit_2": "true_match"}))
    assert thread.last("account.requested").risk_tier == "high"


@pytest.mark.parametrize(("decision", "status"), [("reject", "rejected"), ("expire", "expired")])
async def test_a_closed_thread_stays_closed(thread, decision, status):
    await into_review(thread)
    assert await thread.send(thread.decision(decision), thread.decision("approve")) == [
        "case.updated"
    ]
    assert await thread.amend(proof_of_address="bill_2") == []
    assert (await thread.status(), thread.last("case.updated").case.outcome) == (status, status)


async def test_request_more_runs_one_check_and_returns_to_an_analyst_even_on_a_pass(thread):
    await into_review(thread)
    asked = await thread.send(thread.decision("request_more", check="address"))
    assert asked == ["check.requested address", "case.updated"]
    assert await thread.send(thread.result("address")) == ["case.opened"]
    assert await thread.send(thread.decision("approve")) == OPENING


async def test_request_more_can_wait_for_a_document(thread):
    await into_review(thread)
    await thread.send(thread.decision("request_more", check="address", new_document=True))
    assert await thread.status() == "action_needed"
    assert await thread.send(thread.decision("approve")) == []
    assert await thread.amend(proof_of_address="bill_2") == [
        "check.requested address",
        "case.updated",
    ]


async def test_a_request_for_a_document_stands_through_corrections(thread):
    await into_review(thread)
    await thread.send(thread.decision("request_more", check="address", new_document=True))
    for revision in (2, 3):
        assert (await thread.amend(revision, details=f"details_{revision}"))[:3] == ALL_THREE
        assert await thread.complete() == ["case.updated"]
        assert await thread.status() == "action_needed"
    await thread.amend(4, details="details_3", proof_of_address="bill_2")
    assert await thread.send(thread.result("address")) == ["case.opened"]


async def test_new_inputs_void_an_old_pass_at_once(thread):
    await thread.submit()
    old_address = thread.result("address")
    await thread.send(thread.result("identity"), old_address)
    assert await thread.amend(proof_of_address="bill_2") == ["check.requested address"]
    assert await thread.send(old_address, thread.result("sanctions")) == []
    assert await thread.amend(3, details="details_2") == ALL_THREE


async def open_items(thread):
    query = "SELECT kind FROM operations WHERE subject = $1 AND resolved_at IS NULL"
    return [row[0] for row in await thread.db.fetch(query, thread.id)]


async def test_a_refusal_waits_for_staff_and_a_resend_keeps_its_key(thread):
    await thread.submit()
    await thread.complete()
    assert await thread.send(AccountRefused(idempotency_key=opening_key(thread.id))) == []
    assert await open_items(thread) == ["account_opening"]
    await thread.change_a_list()
    assert await thread.send(OpeningResolved(resolution="resend", person="ops")) == RESCREEN
    await thread.send(thread.result("sanctions"))
    keys = [each.idempotency_key for each in thread.published if each.type == "account.requested"]
    assert keys == [opening_key(thread.id)] * 2
    assert await open_items(thread) == []


async def test_a_second_account_number_is_queued_but_a_repeated_reply_is_not(thread):
    await thread.submit()
    await thread.complete()
    await thread.send(thread.account(), thread.account())
    assert await open_items(thread) == []
    await thread.send(thread.account("A-2"))
    assert await open_items(thread) == ["unexpected_account"]


async def start_on_a_version_without_address(thread, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setitem(versions.REQUIRED_CHECKS, 1, ("identity", "sanctions"))
        await thread.submit()
    monkeypatch.setitem(versions.REQUIRED_CHECKS, 2, versions.REQUIRED_CHECKS[1])
    monkeypatch.setitem(versions.REQUIRED_CHECKS, 1, ("identity", "sanctions"))


@pytest.mark.parametrize(
    ("upgrade", "then"), [(True, "check.requested address"), (False, "account.requested")]
)
async def test_the_policy_says_whether_a_thread_in_flight_needs_a_new_check(
    thread, monkeypatch, upgrade, then
):
    await set_policy(thread, monkeypatch, upgrade_in_flight=upgrade)
    await start_on_a_version_without_address(thread, monkeypatch)
    assert await thread.send(thread.result("identity"), thread.result("sanctions")) == [then]
    assert len(await thread.audit("thread.upgraded")) == upgrade


async def test_a_decided_thread_never_gets_a_new_check(thread, monkeypatch):
    await set_policy(thread, monkeypatch, upgrade_in_flight=False)
    await start_on_a_version_without_address(thread, monkeypatch)
    await thread.send(thread.result("identity", "fail"), thread.result("sanctions"))
    await thread.change_a_list()
    assert await thread.send(thread.decision("approve")) == RESCREEN
    await set_policy(thread, monkeypatch, upgrade_in_flight=True)
    assert await thread.send(thread.result("sanctions")) == RESCREEN  # for the new policy
    assert await thread.send(thread.result("sanctions")) == OPENING


async def test_an_approval_waits_for_an_amendment_that_intake_has_accepted(thread):
    await into_review(thread)
    await thread.db.execute(
        "INSERT INTO applications (id, tenant, reference, content_hash, inputs, submitted_by, "
        "submitted_at) VALUES ($1, $2, $1, '', $3, 'client', now())",
        *(thread.id, TENANT, {"revision": 2}),
    )
    assert await thread.send(thread.decision("approve")) == []
    assert "check.requested address" in await thread.amend(proof_of_address="bill_2")
