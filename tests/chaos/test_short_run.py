"""A short fault run, and proof that its checker can fail."""

import copy
import json

import pytest

from tests.chaos.checker import violations
from tests.chaos.cluster import TARGETS
from tests.chaos.faulty_worker import POINTS
from tests.chaos.run import Plan, run

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    plan = Plan(applications=120, per_s=3, fault_every_s=2, list_every_s=10, passes=6)
    return run(tmp_path_factory.mktemp("chaos"), plan)


def test_nothing_is_lost_or_done_twice(outcome):
    evidence, faults = outcome
    assert violations(evidence) == []
    assert faults["killed"] > len(TARGETS) <= faults["frozen"]
    assert faults.keys() & set(POINTS)
    assert len(evidence.ledger) > 60


def lose_an_application(evidence):
    evidence.statuses["app_never_handled"] = "checking"


def open_twice(evidence):
    evidence.ledger.append(evidence.ledger[0])


def open_for_an_applicant_in_review(evidence):
    evidence.ledger.append(next(i for i, s in evidence.statuses.items() if s != "approved"))


def open_over_a_failed_check(evidence):
    automatic = next(
        row["subject"]
        for row in evidence.audit
        if row["action"] == "account.requested" and json.loads(row["detail"])["automatic"]
    )
    for row in evidence.audit:
        if (row["subject"], row["action"]) == (automatic, "check.completed"):
            row["detail"] = row["detail"].replace('"pass"', '"fail"')


def pay_twice(evidence):
    evidence.paid_calls.append(evidence.paid_calls[0])


def lose_a_hit(evidence):
    evidence.listed[evidence.ledger[0]] = "an entry that nobody saw"


def lose_a_webhook(evidence):
    evidence.announced.pop()


def change_a_record(evidence):
    evidence.audit[10]["actor"] = "someone else"


def cut_the_chain(evidence):
    del evidence.audit[evidence.signed_head[0] - 1 :]


@pytest.mark.parametrize(
    ("plant", "finding"),
    [
        (lose_an_application, "lost application"),
        (open_twice, "opened twice"),
        (open_for_an_applicant_in_review, "opened without grounds"),
        (open_over_a_failed_check, "opened without grounds"),
        (pay_twice, "paid twice"),
        (lose_a_hit, "lost hit"),
        (lose_a_webhook, "wrong webhook"),
        (change_a_record, "broken chain"),
        (cut_the_chain, "broken chain"),
    ],
)
def test_the_checker_finds_a_planted_fault(outcome, plant, finding):
    evidence = copy.deepcopy(outcome[0])
    plant(evidence)
    assert any(each.startswith(finding) for each in violations(evidence))
