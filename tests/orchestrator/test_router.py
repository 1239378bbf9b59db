from itertools import permutations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kyc_orchestrator import graph
from kyc_orchestrator.router import route
from kyc_orchestrator.state import latest_by_check

CHECKS = ("identity", "address", "sanctions")
ABSENT = "absent"
STATUSES = ("pass", "fail", "inconclusive", "vendor_error", "PASS", "clear", "", None, True, ABSENT)
HIT = [{"id": "hit_1", "kind": "sanction"}]


def result(check, status="pass", **changes):
    screening = {"list_seq": 0} if check == "sanctions" else None
    return {"check": check, "status": status, "hits": [], "screening": screening, **changes}


def test_of_every_combination_only_three_passes_with_no_hit_open_an_account():
    opened = []
    for statuses, hits in product(product(STATUSES, repeat=3), ([], HIT, None)):
        results = [
            result(check, status, hits=hits if check == "sanctions" else [])
            for check, status in zip(CHECKS, statuses, strict=True)
            if status != ABSENT
        ]
        if route(results) != "review":
            opened.append((statuses, hits, route(results)))
    assert opened == [(("pass", "pass", "pass"), [], "open_account")]


def test_each_check_must_pass_exactly_once():
    names = (*CHECKS, "credit")
    every_list = (checks for length in range(6) for checks in product(names, repeat=length))
    opened = {checks for checks in every_list if route([*map(result, checks)]) != "review"}
    assert opened == set(permutations(CHECKS))


@pytest.mark.parametrize("missing", ["check", "status", "hits", "screening"])
def test_a_result_that_lacks_a_field_goes_to_review(missing):
    sanctions = {key: value for key, value in result("sanctions").items() if key != missing}
    assert route([result("identity"), result("address"), sanctions]) == "review"


def test_only_merge_leads_to_an_account():
    edges = graph.build().get_graph().edges
    assert {edge.source for edge in edges if edge.target == "open_account"} == {"merge"}


@given(st.permutations([result(check, attempt=n) for check in CHECKS for n in (1, 2, 3)]))
def test_the_latest_attempt_wins_in_any_order(results):
    merged = []
    for each in results:
        merged = latest_by_check(merged, [each])
    assert [(r["check"], r["attempt"]) for r in merged] == [(c, 3) for c in sorted(CHECKS)]
