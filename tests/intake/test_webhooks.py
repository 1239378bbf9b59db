"""Webhooks end to end, verified by the specification's own library."""

import base64

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from tests.intake.helpers import Receiver, events, ok, refused
from tests.support.stack import eventually


@pytest.fixture
def subscribe(client):
    """Adds endpoints, and deletes them before their receivers' ports can be used by another."""
    added = []

    def add(*replies, status=204, event_types=("application.approved",)):
        receiver = Receiver(*replies, status=status).__enter__()
        body = {"url": receiver.url, "event_types": event_types}
        endpoint = ok(client.post("/v1/webhooks", json=body), 201)
        added.append((receiver, f"/v1/webhooks/{endpoint['id']}"))
        return *added[-1], endpoint["secret"]

    yield add
    for receiver, path in added:
        client.delete(path)
        receiver.__exit__()


def logged(client, path, status):
    query = {"status": status}
    return eventually(lambda: ok(client.get(f"{path}/deliveries", params=query))["items"])


def verifies(secret, received):
    try:
        return Webhook(secret).verify(received.body, received.headers) == received.event
    except WebhookVerificationError:
        return False


def test_each_endpoint_gets_its_own_events_signed_with_its_own_secret(
    stack, client, tenant, subscribe
):
    stack.submit(tenant=tenant)
    events(client, 2)
    everything, path, secret = subscribe(event_types=[])
    approvals, _, other_secret = subscribe()
    stack.submit(tenant=f"{tenant}-b")
    stack.submit(tenant=tenant)
    new = events(client, 4)[2:]
    assert sorted((each.event for each in everything.first(2)), key=new.index) == new
    assert approvals.first(1)[0].event == new[1]
    for received in everything.received:
        assert received.headers["webhook-id"] == received.event["id"]
        assert verifies(secret, received) and not verifies(other_secret, received)
    eventually(lambda: len(logged(client, path, "delivered")) == 2)
    assert (len(everything.received), len(approvals.received)) == (2, 1)

    page = ok(client.get(f"{path}/deliveries", params={"limit": 1}))
    rest = ok(client.get(f"{path}/deliveries", params={"cursor": page["next_cursor"]}))
    assert [item["event"] for item in page["items"] + rest["items"]] == new[::-1]

    raw = base64.b64decode(secret.removeprefix("whsec_"))
    rows = stack.sql("SELECT wrapped FROM webhook_secrets WHERE tenant = %s", tenant)
    assert len(rows) == 2 and not any(raw in row["wrapped"] for row in rows)
    assert "whsec_" not in client.get(path).text + client.get("/v1/webhooks").text


def test_a_failure_is_retried_logged_given_up_and_resent(stack, client, tenant, subscribe):
    receiver, path, _ = subscribe((404, {}), status=500)
    stack.submit(tenant=tenant)
    (failed,) = logged(client, path, "failed")
    assert [each["response_status"] for each in failed["attempts"]] == [404, 500, 500]
    assert failed["next_attempt_at"] is None
    receiver.status = 200
    assert ok(client.post(f"{path}/resend"), 202) == {"deliveries": 1}
    assert len(logged(client, path, "delivered")[0]["attempts"]) == 4
    assert ok(client.post(f"{path}/resend"), 202) == {"deliveries": 0}
    ok(client.post(f"{path}/deliveries/{failed['event']['id']}/resend"), 202)
    assert len({(each.headers["webhook-id"], each.body) for each in receiver.first(5)}) == 1
    refused(client.post(f"{path}/deliveries/evt_1_000000000000/resend"), 404)


def test_retry_after_is_honoured(stack, client, tenant, subscribe):
    _, path, _ = subscribe((500, {"Retry-After": "3000"}))
    stack.submit(tenant=tenant)
    eventually(lambda: logged(client, path, "pending")[0]["attempts"])
    wait = "SELECT due_at - queued_at AS wait FROM webhook_deliveries WHERE tenant = %s"
    assert stack.sql(wait, tenant)[0]["wait"].total_seconds() >= 3000


def test_both_secrets_sign_until_the_overlap_ends(stack, client, tenant, subscribe):
    receiver, path, first = subscribe()
    second = ok(client.post(f"{path}/secret"), 201)["secret"]
    stack.submit(tenant=tenant)
    (during,) = receiver.first(1)
    assert verifies(first, during) and verifies(second, during)
    third = ok(client.post(f"{path}/secret", json={"overlap_hours": 0}), 201)["secret"]
    ok(client.post(f"{path}/deliveries/{during.event['id']}/resend"), 202)
    after = receiver.first(2)[1]
    assert [verifies(each, after) for each in (first, second, third)] == [False, False, True]


def test_gone_disables_an_endpoint_and_enabling_it_catches_up(stack, client, tenant, subscribe):
    receiver, path, _ = subscribe((410, {}))
    witness, _, _ = subscribe()
    stack.submit(tenant=tenant)
    eventually(lambda: not ok(client.get(path))["enabled"])
    stack.submit(tenant=tenant)
    approvals = {each.event["id"] for each in witness.first(2)}
    assert len(receiver.received) == 1
    assert ok(client.patch(path, json={"enabled": True}))["enabled"]
    assert {each.event["id"] for each in receiver.first(3)[1:]} == approvals


def test_a_silent_endpoint_delays_no_other_and_a_crash_loses_nothing(
    stack, client, tenant, subscribe
):
    silent, path, _ = subscribe()
    silent.awake.clear()
    prompt, _, _ = subscribe()
    stack.submit(tenant=tenant)
    silent.first(1)
    stack.submit(tenant=tenant)
    prompt.first(2)
    stack.kill("webhooks")
    silent.awake.set()
    end_leases = "UPDATE webhook_deliveries SET due_at = now() WHERE tenant = %s AND due_at > now()"
    stack.sql(end_leases, tenant)
    eventually(lambda: len(logged(client, path, "delivered")) == 2)
    assert len({each.event["id"] for each in silent.received}) == 2 < len(silent.received)


def test_a_private_address_that_the_operator_did_not_allow_is_refused(client, subscribe):
    _, path, _ = subscribe()
    with Receiver(host="127.0.0.2") as outside:
        body = {"url": outside.url}
        assert "ALLOWED_NETWORKS" in refused(client.post("/v1/webhooks", json=body), 422)
        refused(client.patch(path, json=body), 422)


def test_endpoints_are_limited_and_changes_are_audited(stack, client):
    with Receiver() as receiver:
        body = {"url": f"{receiver.url}?token=hush"}
        ids = [ok(client.post("/v1/webhooks", json=body), 201)["id"] for _ in range(20)]
        assert "20 endpoints" in refused(client.post("/v1/webhooks", json=body), 409)
        for id_ in ids:
            ok(client.delete(f"/v1/webhooks/{id_}"), 204)
    assert ok(client.get("/v1/webhooks")) == {"items": []}
    records = stack.audit(ids[0])
    assert [record["action"] for record in records] == ["webhook.added", "webhook.deleted"]
    assert "hush" not in repr(records)
