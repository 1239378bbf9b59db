"""What a decision on a monitoring case does, and which decisions stand."""

from datetime import UTC, datetime

from kyc_monitoring.cases import prune_threads
from kyc_shared.events.cases import CaseDecided, Decider, Decision
from kyc_shared.events.restrictions import RestrictionResolved
from tests.monitoring.support import BOOK, MINISTER, VORLAK
from tests.support.stack import eventually


def instructions(bank):
    return bank.stack.sql(
        "SELECT * FROM restrictions WHERE tenant = %s ORDER BY sequence", bank.tenant
    )


def review(bank, action):
    body = {"action": action, "justification": "Checked by a test."}
    return bank.http("senior").post("/v1/customers/c-vorlak/restriction", json=body).status_code


def test_a_confirmed_match_restricts_and_only_a_person_releases_after_delisting(bank):
    bank.confirm(bank.with_hit())
    assert bank.customer("c-vorlak")["status"] == "restricted"
    assert bank.actions("c-vorlak", "account.restricted")[0]["detail"]["reference"] == "c-vorlak"
    eventually(lambda: instructions(bank)[0]["applied_at"])
    assert review(bank, "release") == 409

    bank.publish("E9,Somebody Unrelated,,,,")
    eventually(lambda: "restriction_releasable" in bank.alerts())
    (shown,) = bank.kyc("customers", "show", "c-vorlak")
    assert (shown["status"], shown["hits"][0]["delisted"]) == ("restricted", True)
    assert review(bank, "release") == 202
    eventually(lambda: bank.customer("c-vorlak")["status"] == "active")
    assert [(row["action"], row["sequence"]) for row in instructions(bank)] == [
        ("restricted", 1),
        ("released", 2),
    ]
    assert "restriction_releasable" not in bank.alerts()

    bank.publish(VORLAK, "E8,Nobody Related,,,,")
    assert bank.case("c-vorlak")["hits"][0]["entry_id"] == "E1"


def test_no_release_while_a_held_rescreen_has_a_hit_for_the_customer(bank):
    bank.set_policy(monitoring={"bulk_cases_without_release": 0})
    bank.confirm(bank.with_hit())
    bank.publish("E9,Somebody Unrelated,,,,")
    eventually(lambda: "restriction_releasable" in bank.alerts())
    bank.publish(VORLAK, name="second")
    eventually(lambda: "rescreen_held" in bank.alerts())
    assert review(bank, "release") == 409


def test_a_wrong_restriction_is_lifted_by_two_people(bank):
    bank.confirm(bank.with_hit())
    assert review(bank, "reopen") == 202
    case = bank.case("c-vorlak")
    assert review(bank, "release") == 409
    bank.clear(case)
    assert bank.customer("c-vorlak")["status"] == "restricted"
    assert review(bank, "release") == 202
    eventually(lambda: bank.actions("c-vorlak", "account.released"))


def test_a_confirmed_pep_raises_the_tier_for_good_and_restricts_nothing(bank):
    bank.confirm(bank.with_hit(MINISTER, "c-minister"))
    assert bank.import_book(BOOK)["unchanged"] == 3
    customer = bank.customer("c-minister")
    assert (customer["status"], customer["risk_tier"]) == ("active", "high")
    assert instructions(bank) == []


def test_one_person_cannot_clear_a_hit_by_rejecting(bank):
    bank.with_hit()
    bank.publish(VORLAK, "P2,Zoltan Vorlak,,pep,,")
    case = bank.case("c-vorlak", round_=2)
    bank.confirm(case, hit_verdicts={"E1": "false_match", "P2": "true_match"})
    again = bank.case("c-vorlak")
    assert again["id"] != case["id"]
    assert [hit["entry_id"] for hit in again["hits"]] == ["E1"]
    assert instructions(bank) == []


def test_a_delisting_shows_on_the_open_case(bank):
    bank.with_hit()
    bank.publish("E9,Somebody Unrelated,,,,")
    case = bank.case("c-vorlak", round_=2)
    assert "entry_delisted" in case["reason_codes"]
    assert "removed from its list" in case["hits"][0]["why"]


def test_the_thread_refuses_what_review_should_not_have_sent(bank):
    case = bank.with_hit()
    senior = Decider(person="alone", role="senior", at=datetime.now(UTC))
    verdicts = {hit["id"]: "false_match" for hit in case["hits"]}
    forged = [
        ("approve", 1, case["evidence_digest"]),
        ("reject", 1, case["evidence_digest"]),
        ("reject", 3, "other"),
        ("expire", 4, case["evidence_digest"]),
    ]
    for what, round_, digest in forged:
        decision = Decision(
            decision=what,
            round=round_,
            evidence_digest=digest,
            deciders=[senior],
            hit_verdicts=verdicts,
        )
        decided = CaseDecided(case_id=case["id"], kind="monitoring", decision=decision)
        bank.emit(case["application_id"], decided)
    bank.case("c-vorlak", round_=5)
    assert [row["detail"]["cause"] for row in bank.actions("c-vorlak", "decision.refused")] == [
        "second_approval_missing",
        "other_evidence",
        "other_evidence",
        "unresolved_hit",
    ]


def test_an_unacknowledged_restriction_is_queued_and_resent_under_its_key(bank):
    stack = bank.stack

    def queued():
        query = "SELECT * FROM operations WHERE tenant = %s AND resolved_at IS NULL"
        return stack.sql(query, bank.tenant)

    bank.set_policy(onboarding={"bank_reply_timeout_s": 0.1}, retention={"checkpoint_days": 0})
    case = bank.with_hit()
    with stack.frozen("sandbox-bank"):
        bank.confirm(case)
        (item,) = eventually(queued)
        key, first = item["detail"]["idempotency_key"], instructions(bank)[0]["request_id"]
        resend = RestrictionResolved(idempotency_key=key, resolution="resend", person="ops")
        bank.emit(item["subject"], resend)
        eventually(lambda: instructions(bank)[0]["request_id"] != first)
    eventually(lambda: instructions(bank)[0]["applied_at"] and not queued())
    assert [row["idempotency_key"] for row in instructions(bank)] == [key]
    assert len(bank.actions("c-vorlak", "account.restricted")) == 1

    checkpoints = "SELECT 1 FROM checkpoints WHERE thread_id = %s"
    assert len(stack.sql(checkpoints, case["id"])) > 0
    bank.call(prune_threads)
    assert stack.sql(checkpoints, case["id"]) == []
