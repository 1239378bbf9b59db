"""A list change reaches the book: no gaps and no repeats."""

import httpx

from kyc_shared.monitoring import runs
from tests.monitoring.support import BOOK, MINISTER, VORLAK, serving
from tests.support.stack import application, eventually

VORLAK_AGAIN = "E2,Zoltan Vorlack,1961-03-04,,,"


def test_a_change_opens_a_case_that_later_hits_join(bank):
    case = bank.with_hit()
    assert [(hit["list"], hit["entry_id"]) for hit in case["hits"]] == [("watch", "E1")]
    bank.publish(VORLAK, VORLAK_AGAIN)
    joined = bank.case("c-vorlak", round_=2)
    assert joined["id"] == case["id"]
    assert {hit["entry_id"] for hit in joined["hits"]} == {"E1", "E2"}
    assert bank.covered()["covered"] == 3
    assert bank.threads() == [("c-vorlak", "hits")]


def test_imported_changed_and_related_parties_are_screened_in_full(bank):
    bank.publish(VORLAK)
    header = "reference,name,type,related_to,role\n"
    bank.import_book(header + "c-1,Ada Specimen,,,\nc-2,Plain Works Ltd,company,,\n")
    bank.covered()
    assert bank.threads() == []
    counts = bank.import_book(
        header
        + "c-1,Zoltan Vorlak,,,\nc-2,Plain Works Ltd,company,,\n,Zoltan Vorlak,,c-2,director\n"
    )
    assert (counts["added"], counts["changed"]) == (0, 2)
    assert bank.case("c-1")["hits"][0]["subject_role"] == "customer"
    assert bank.case("c-2")["hits"][0]["subject_role"] == "director"
    assert not bank.stack.sql("SELECT 1 FROM account_openings WHERE tenant = %s", bank.tenant)


def test_a_cleared_hit_stays_cleared_until_details_change(bank):
    bank.clear(bank.with_hit())
    bank.publish(VORLAK + "Only the remarks differ.")
    bank.call(lambda platform: runs.request(platform, bank.tenant, "t", preview=False))
    eventually(lambda: bank.call(lambda p: runs.recent(p.pool, bank.tenant))[0]["status"] == "done")
    bank.covered()
    assert len(bank.threads()) == 1

    bank.publish("E1,Zoltan Vorlak,1961-03-04,,Z. the Elder,")
    bank.clear(bank.case("c-vorlak"))
    bank.import_book(BOOK.replace("Zoltan Vorlak", "Zoltan B. Vorlak"))
    bank.case("c-vorlak")
    assert len(bank.threads()) == 3


def test_onboarding_sees_a_change_made_during_review_and_its_verdicts_carry_over(bank):
    stack, tenant = bank.stack, bank.tenant
    bank.publish()
    declared = application("Vorlak", "Zoltan", date_of_birth="1961-03-04")
    declared["applicant"]["given_names"] += " Address-Fail"
    listed = "E1,Zoltan Address Fail Vorlak,1961-03-04,,,"
    id_ = stack.submit(declared, tenant=tenant)
    case = bank.case(id_, kind="onboarding")
    assert case["hits"] == []
    bank.publish(listed)
    bank.decide(case, "approve")
    case = bank.case(id_, kind="onboarding", round_=2)
    assert stack.status(id_, tenant)["account_number"] is None
    bank.clear(case)
    stack.reaches(id_, "approved", tenant)
    eventually(lambda: bank.covered()["customers"] == 1)
    assert bank.threads() == []
    assert bank.customer(id_)["risk_tier"] == "medium"

    bank.publish(listed, listed.replace("E1", "E2"))
    found = bank.case(declared["reference"])
    assert [hit["entry_id"] for hit in found["hits"]] == ["E2"]
    assert found["application_id"] == id_
    assert found["id"] != case["id"]
    assert stack.status(id_, tenant)["status"] == "approved"


def test_offboarded_and_erased_customers_leave_the_book_and_the_index(bank):
    def indexed():
        text = httpx.get(bank.stack.info["metrics_urls"]["monitoring"], trust_env=False).text
        assert 'kyc_rescreen_lag_seconds{work="change"}' in text
        return float(text.split("\nkyc_book_customers_indexed ")[1].split()[0])

    def in_book():
        return len(bank.stack.sql("SELECT 1 FROM customer_screenings WHERE subjects IS NOT NULL"))

    bank.publish()
    bank.import_book()
    bank.covered()
    assert bank.kyc("customers", "offboard", "c-vorlak")[0]["status"] == "offboarded"
    bank.stack.sql("DELETE FROM vault_keys WHERE owner = %s", bank.customer("c-minister")["id"])
    assert bank.customer("c-minister")["status"] == "erased"
    bank.publish(VORLAK, MINISTER)
    assert bank.covered()["customers"] == 1
    eventually(lambda: indexed() == in_book())
    assert bank.threads() == []
    assert bank.import_book()["offboarded"] == 2
    bank.import_book(reinstate=True)
    assert bank.case("c-vorlak") and bank.case("c-minister")


def test_a_new_list_is_counted_first_and_a_flood_waits_for_an_admin(bank):
    bank.set_policy(monitoring={"bulk_cases_without_release": 1})
    bank.publish()
    bank.import_book()
    bank.covered()
    bank.publish(VORLAK, MINISTER, name="second")
    assert eventually(lambda: bank.alerts().get("rescreen_held"))["detail"]["new_cases"] == 2
    assert bank.threads() == []
    assert bank.coverage("second")["not_covered"] == {"held": 2}
    missing = bank.kyc("customers", "coverage", "--list", "second", "--who", "missing")
    assert {row["reference"] for row in missing} == {"c-vorlak", "c-minister"}

    (run,) = bank.kyc("customers", "rescreens")
    bank.kyc("customers", "release-rescreen", run["number"])
    bank.covered("second")
    assert len(bank.threads()) == run["new_cases"] == 2
    assert "rescreen_held" not in bank.alerts()

    gone = {"list": "second", "version": bank.coverage("second")["version"]}
    bank.withdraw("second")
    assert "entry_delisted" in bank.case("c-vorlak", round_=2)["reason_codes"]
    # Being screened now says nothing of a version that went with the withdrawal.
    bank.publish(name="second")
    assert bank.http().get("/v1/coverage", params=gone).status_code == 404


def test_a_new_matching_policy_and_the_interval_rescreen_everyone(bank):
    def causes():
        return [run["cause"] for run in bank.call(lambda p: runs.recent(p.pool, bank.tenant))]

    bank.set_policy(sanctions={"threshold": 0.95})
    bank.publish("E1,Zoltan Vorlack,,,,")
    bank.import_book()
    bank.covered()
    assert bank.threads() == []
    bank.set_policy(sanctions={"threshold": 0.7})
    bank.case("c-vorlak")
    assert causes() == ["matching_policy"]
    bank.stack.sql(
        "UPDATE rescreen_runs SET started_at = now() - interval '91 days' WHERE tenant = %s",
        bank.tenant,
    )
    eventually(lambda: causes() == ["interval", "matching_policy"])


def test_a_damaged_record_is_reported_and_stops_nobody_else(bank):
    bank.publish()
    bank.import_book()
    bank.covered()
    damaged = bank.customer("c-minister")["id"]
    bank.stack.sql("UPDATE vault_records SET sealed = sealed || 'x' WHERE owner = %s", damaged)
    bank.publish(VORLAK, MINISTER)
    bank.case("c-vorlak")
    eventually(lambda: bank.coverage()["not_covered"] == {"unreadable": 1})
    assert bank.alerts()["customer_unreadable"]["subject"] == damaged
    bank.http("admin").post(f"/v1/customers/{damaged}/offboarding").raise_for_status()


def test_workers_share_the_shards_and_take_over_from_one_that_stops(bank):
    stack, count = bank.stack, 60

    def shares():
        rows = stack.sql("SELECT count(holder) AS n FROM book_shards GROUP BY holder")
        return [row["n"] for row in rows]

    first = bank.publish().version
    bank.import_book("reference,name\n" + "".join(f"c-{n},Zoltan Vorlak\n" for n in range(count)))
    bank.covered()
    with serving(stack, "monitoring") as second:
        eventually(lambda: shares() == [16, 16])
        second.kill()
        bank.publish(VORLAK)
        # Coverage claims nothing for shards that nobody has screened, and loses nothing earned.
        assert bank.coverage(version=first[:8])["covered"] == count
        report = bank.coverage()
        assert report["covered"] <= len(bank.threads())
        assert bank.covered()["covered"] == count
    assert shares() == [32]
    assert sorted(bank.threads()) == sorted((f"c-{n}", "hits") for n in range(count))
