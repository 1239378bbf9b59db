"""Walks every route of the review service. A new route fails here until `ROLES` names it."""

import re
import uuid
from dataclasses import dataclass

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from kyc_review.service import create_app
from kyc_shared.auth import ROLES as EVERY_ROLE
from kyc_shared.web import STAFF
from tests.console.desk import Desk
from tests.support.stack import eventually

DECIDERS, SUPERVISORS = ("analyst", "senior"), ("senior", "admin")
ADMINS, AUDITORS = ("admin",), ("auditor", "admin")
SIGN_IN = {"/login", "/login/link", "/login/start", "/login/callback"}

# Who is admitted, by the first pattern that matches. An API route is named without its `/v1`.
ROLES = {
    r"GET /(cases|overview|playbook|customers|lists|coverage|alerts).*|GET /|POST /logout": STAFF,
    r"POST /cases/.*": DECIDERS,
    r"\w+ /operations.*|POST /(playbook|alerts)/.*|POST /customers/.*/offboard.*": SUPERVISORS,
    r"POST /customers/.*/restriction": ("senior",),
    r"GET /audit.*": AUDITORS,
    r"\w+ /(staff|keys).*|POST /(lists|coverage)/.*": ADMINS,
}

# A valid body, by the route's last step, so that a request gets as far as the thing that it names.
BODIES = {
    "decision": {"decision": "approve", "justification": "Fine."},
    "notes": {"text": "Fine."},
    "resolution": {"resolution": "dismiss"},
    "{item_id}": {"resolution": "dismiss"},
    "restriction": {"action": "release", "justification": "Fine."},
}


@dataclass(frozen=True)
class Route:
    method: str
    path: str

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def is_api(self):
        return self.path.startswith("/v1/")

    @property
    def roles(self):
        name = str(self).replace(" /v1/", " /")
        return next(roles for pattern, roles in ROLES.items() if re.fullmatch(pattern, name))

    def call(self, client, owned, **options):
        body = BODIES.get(self.path.rpartition("/")[2], {}) if self.method != "GET" else None
        options |= {"json" if self.is_api else "data": body}
        return client.request(
            self.method, self.path.format(**owned), params={"seen": ""}, **options
        )


FOUND = list(iter_route_contexts(create_app(None).routes))
ROUTES = [
    Route(method, each.path)
    for each in FOUND
    if each.path not in SIGN_IN
    for method in each.methods or ()
]


@pytest.fixture(scope="module")
def owner(stack):
    return Desk(stack)


@pytest.fixture(scope="module")
def owned(owner):
    """One of each thing that a route can name, all in the owner's tenant."""
    stack, tenant, mark = owner.stack, owner.tenant, f"mark{uuid.uuid4().hex}"
    case = owner.case("Sanctions-Hit", reference=mark)
    owner.claim(case)
    [row] = stack.sql("SELECT snapshot FROM cases WHERE id = %s", case["id"])
    for table, values in {
        "operations (id, tenant, kind, subject, detail)": f"'unexpected_account', '{mark}', '{{}}'",
        "alerts (id, tenant, kind, subject, detail)": f"'{mark}', '{mark}', '{{}}'",
        "api_keys (id, tenant, name, person, role, secret_hash)": (
            f"'{mark}', '{mark}', 'analyst', '{mark}'::text::bytea"
        ),
        "customers (id, tenant, reference, kind, subjects, risk_tier, verified_on)": (
            f"'{mark}', 'person', 'subjects_1', 'low', current_date"
        ),
        "list_deliveries (id, tenant, list, status, causes, entries, added, changed, removed, "
        "source)": f"'{mark}', 'quarantined', '[]', 0, 0, 0, 0, 'test'",
    }.items():
        stack.sql(f"INSERT INTO {table} VALUES ('{mark}', '{tenant}', {values})")
    [run] = stack.sql(
        "INSERT INTO rescreen_runs (tenant, cause, lists_seq, matching, policy_version, status, "
        "started_by) VALUES (%s, 'requested', 0, '', '', 'superseded', %s) RETURNING number",
        *(tenant, mark),
    )
    eventually(lambda: all(record["position"] for record in owner.audit(case, "%")))
    named = ("item_id", "key_id", "alert_id", "customer", "customer_id", "delivery_id", "mark")
    return dict.fromkeys(named, mark) | {
        "case_id": case["id"],
        "application_id": case["application_id"],
        "ref": row["snapshot"]["inputs"]["documents"]["selfie"],
        "code": "sanctions_hit",
        "number": run["number"],
    }


def clients(desk, roles=EVERY_ROLE):
    """For the API and for pages, a client in each role."""
    pages = {role: desk.pages(role) for role in roles if role in STAFF}
    return {True: {role: desk.api(role) for role in roles}, False: pages}


def test_only_sign_in_and_static_files_are_left_out():
    assert {each.path for each in FOUND if not each.methods} == {"/static", "/console"}
    assert {each.path for each in FOUND} > SIGN_IN and len(ROUTES) > 40


def test_every_route_refuses_the_anonymous(owner, owned):
    url = owner.stack.info["review_url"]
    with httpx.Client(base_url=url, trust_env=False) as nobody:
        # A key is no session, and a session is no key.
        wrong_way = {True: owner.pages(*STAFF), False: owner.api("admin")}
        for route in ROUTES:
            for client in (nobody, wrong_way[route.is_api]):
                answer = route.call(client, owned)
                if route.method == "GET" and not route.is_api:
                    assert answer.headers["location"].startswith(f"{url}/login?"), route
                else:
                    assert answer.status_code == 401, route
                assert "default-src 'none'" in answer.headers["content-security-policy"], route


def test_every_route_refuses_the_wrong_role(owner, owned):
    by_role = clients(owner)
    for route in ROUTES:
        for role, client in by_role[route.is_api].items():
            if role not in route.roles:
                assert route.call(client, owned).status_code == 403, (route, role)


def test_every_form_needs_its_own_sessions_token(owner, owned):
    client, others = owner.pages(*STAFF), owner.pages(*STAFF).headers["X-CSRF-Token"]
    for route in ROUTES:
        if route.method != "GET" and not route.is_api:
            for token in ("", others):
                answer = route.call(client, owned, headers={"X-CSRF-Token": token})
                assert answer.status_code == 403 and "out of date" in answer.text, route


def test_no_route_shows_or_changes_another_tenants_data(desk, owner, owned):
    by_role, before = clients(desk, STAFF), len(owner.stack.audit(owned["application_id"]))
    for route in (each for each in ROUTES if each.path != "/logout"):
        for role in route.roles:
            answer = route.call(by_role[route.is_api][role], owned)
            if re.search(r"\{(?!code)", route.path):
                assert answer.status_code == 404, (route, role)
            else:
                assert answer.status_code not in (401, 403, 500), (route, role)
                for private in ("mark", "case_id", "application_id"):
                    assert owned[private] not in answer.text, (route, role)
    assert len(owner.stack.audit(owned["application_id"])) == before


def test_the_owner_finds_what_the_other_tenant_did_not(owner, owned):
    client = owner.pages(*STAFF)
    for path in ("/cases", "/operations", "/keys", "/staff", "/cases/{case_id}"):
        assert owned["mark"] in client.get(path.format(**owned)).text, path
    assert owned["application_id"] in client.get("/audit").text
    assert client.post("/cases/{case_id}/files/{ref}/reveal".format(**owned)).status_code == 200
