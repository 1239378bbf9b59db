"""Every route of intake refuses the anonymous, the wrong role and the other tenant."""

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from kyc_intake.service import create_app
from kyc_shared.auth import ROLES
from tests.intake.helpers import Receiver, invite, ok, refused
from tests.support.stack import DOCUMENTS, multipart

CLIENT, MANAGERS = {"client"}, {"client", "admin"}
# A new route fails here until someone has said who may call it.
ROLES_BY_ROUTE = {
    "POST /v1/applications": CLIENT,
    "GET /v1/applications/{application_id}": {"client", "bank"},
    "GET /v1/applications/{application_id}/details": {"bank"},
    "POST /v1/applications/{application_id}/documents": CLIENT,
    "GET /v1/events": {"client", "bank"},
    "POST /v1/invitations": CLIENT,
    "GET /v1/invitations": CLIENT,
    "GET /v1/invitations/{invitation_id}": CLIENT,
    "DELETE /v1/invitations/{invitation_id}": CLIENT,
    "POST /v1/screenings": {"client", "analyst", "senior", "admin"},
    "POST /v1/webhooks": MANAGERS,
    "GET /v1/webhooks": MANAGERS,
    "GET /v1/webhooks/{endpoint_id}": MANAGERS,
    "PATCH /v1/webhooks/{endpoint_id}": MANAGERS,
    "POST /v1/webhooks/{endpoint_id}/secret": MANAGERS,
    "GET /v1/webhooks/{endpoint_id}/deliveries": MANAGERS,
    "POST /v1/webhooks/{endpoint_id}/deliveries/{event_id}/resend": MANAGERS,
    "POST /v1/webhooks/{endpoint_id}/resend": MANAGERS,
    "DELETE /v1/webhooks/{endpoint_id}": MANAGERS,
}
SIGNED = ["POST /v1/vendors/onfido/webhook"]
BY_LINK = [
    "GET /apply/{token}",
    "POST /apply/{token}",
    "GET /apply/{token}/stage",
    "POST /apply/{token}/documents",
    "GET /apply/{token}/details",
    "POST /apply/{token}/details",
]
OWNER = "access-owner"


def call(client, route, ids):
    method, path = route.format_map(ids).split()
    if path.endswith(("/applications", "/documents")):
        return client.request(method, path, files=multipart(None, DOCUMENTS))
    return client.request(method, path, json=None if method in ("GET", "DELETE") else {})


@pytest.fixture(scope="module")
def anonymous(stack):
    with httpx.Client(base_url=stack.info["intake_url"], trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def ids(stack):
    """Things of one tenant's that exist."""
    client = stack.http("intake", "client", tenant=OWNER)
    with Receiver() as receiver:
        endpoint = ok(client.post("/v1/webhooks", json={"url": receiver.url}), 201)["id"]
        application_id = stack.submit(tenant=OWNER)
        stack.reaches(application_id, "approved", OWNER)
        yield {
            "application_id": application_id,
            "invitation_id": invite(client)["id"],
            "endpoint_id": endpoint,
            "event_id": receiver.first(1)[0].event["id"],
        }
        client.delete(f"/v1/webhooks/{endpoint}")


def test_every_route_is_listed_here():
    routes = iter_route_contexts(create_app(None).routes)
    served = {f"{method} {route.path}" for route in routes for method in route.methods or ()}
    assert served == {*ROLES_BY_ROUTE, *SIGNED, *BY_LINK}


@pytest.mark.parametrize("route", ROLES_BY_ROUTE)
def test_a_route_admits_only_its_roles_in_its_tenant(stack, anonymous, ids, route):
    response = call(anonymous, route, ids)
    refused(response, 401)
    assert response.headers["www-authenticate"] == "Bearer"
    for role in set(ROLES) - ROLES_BY_ROUTE[route]:
        refused(call(stack.http("intake", role, tenant=OWNER), route, ids), 403)
    for role in ROLES_BY_ROUTE[route]:
        foreign = call(stack.http("intake", role, tenant="access-other"), route, ids)
        if "{" in route:
            refused(foreign, 404)
        elif route.startswith("GET"):
            assert ok(foreign)["items"] == []
    own = stack.http("intake", min(ROLES_BY_ROUTE[route]), tenant=OWNER)
    if not route.startswith("DELETE"):
        assert call(own, route, ids).status_code not in (401, 403, 404, 500)


@pytest.mark.parametrize("route", SIGNED)
def test_a_vendors_route_takes_no_key_in_place_of_a_signature(anonymous, client, route):
    for caller in (anonymous, client):
        refused(call(caller, route, {}), 401)


@pytest.mark.parametrize("route", BY_LINK)
def test_a_page_needs_a_link_that_still_works(stack, client, anonymous, route):
    revoked, expired, working = invite(client), invite(client), invite(client)
    ok(client.delete(f"/v1/invitations/{revoked['id']}"), 204)
    stack.sql("UPDATE invitations SET expires_at = now() WHERE id = %s", expired["id"])
    tokens = [link["url"].rpartition("/")[2] for link in (revoked, expired)]
    for token in (*tokens, "0" * 32, working["id"]):
        for caller in (anonymous, client):
            response = call(caller, route, {"token": token})
            assert response.status_code == 404 and "expired or is not valid" in response.text


def test_a_revoked_key_is_refused_from_the_next_request(stack, client, tenant):
    ok(client.get("/v1/events"))
    stack.sql("UPDATE api_keys SET revoked_at = now() WHERE tenant = %s", tenant)
    refused(client.get("/v1/events"), 401)
    refused(client.get("/v1/events", headers={"Authorization": "Bearer unknown"}), 401)
