"""Re-KYC: by an invitation that monitoring asks for, or through the API."""

import re
import uuid

import httpx
import pytest

from kyc_shared.events.customers import RenewalDue
from tests.intake.helpers import TYPED, amend, events, form_parts, ok, refused
from tests.support.events import outgoing
from tests.support.stack import application


@pytest.fixture
def add_customer(stack, tenant):
    def add(reference, kind="person"):
        id_ = f"cus_{uuid.uuid4().hex}"
        stack.sql(
            "INSERT INTO customers (id, tenant, reference, kind, subjects, risk_tier, verified_on) "
            "VALUES (%s, %s, %s, %s, 'none', 'low', '2015-01-01')",
            *(id_, tenant, reference, kind),
        )
        return id_

    return add


def renewed(stack, tenant, application_id):
    """The customer whom an application renewed. It must have opened no account."""
    assert stack.reaches(application_id, "approved", tenant)["account_number"] is None
    assert not stack.audit(application_id, "account.requested")
    (row,) = stack.sql("SELECT inputs FROM applications WHERE id = %s", application_id)
    return row["inputs"]["renews"]


async def test_a_due_renewal_becomes_one_invitation(stack, platform, client, tenant, add_customer):
    person, company = add_customer("C-1"), add_customer("C-2", "company")
    due = outgoing(person, RenewalDue(reference="C-1", renewal=1), tenant)
    later = outgoing(company, RenewalDue(reference="C-2", renewal=1), tenant)
    assert await platform.publisher.send([due, due, later])
    told = {event["data"]["reference"]: event for event in events(client, 2)}
    assert {event["type"] for event in told.values()} == {"customer.renewal_due"}
    assert told["C-2"]["data"]["invitation_id"] is None
    link = ok(client.get(f"/v1/invitations/{told['C-1']['data']['invitation_id']}"))
    assert ok(client.get("/v1/invitations"))["items"] == [link]

    # A new link for the same reference must not turn into a second account.
    ok(client.delete(f"/v1/invitations/{link['id']}"), 204)
    again = {"reference": link["reference"]}
    assert "renews" in refused(client.post("/v1/invitations", json=again), 409)
    link = ok(client.post("/v1/invitations", json=again | {"renews": link["renews"]}), 201)

    async with httpx.AsyncClient(trust_env=False, timeout=60) as phone:
        consent = re.search(r'type="checkbox" value="(\w+)"', (await phone.get(link["url"])).text)[
            1
        ]
        assert (
            await phone.post(link["url"], files=form_parts(**TYPED, consent=consent))
        ).status_code == 303
    id_ = ok(client.get(f"/v1/invitations/{link['id']}"))["application_id"]
    assert renewed(stack, tenant, id_) == person


def test_a_client_submits_a_renewal(stack, tenant, add_customer):
    person = add_customer("C-1")
    id_ = stack.submit(application() | {"renews": "C-1"}, tenant=tenant)
    assert renewed(stack, tenant, id_) == person


def test_only_the_tenants_own_customer_of_the_same_kind_is_renewed(stack, tenant, add_customer):
    add_customer("C-1")
    add_customer("C-2", "company")
    for renews, in_tenant in (("C-9", tenant), ("C-2", tenant), ("C-1", f"{tenant}-b")):
        response = stack.post(application() | {"renews": renews}, tenant=in_tenant)
        assert refused(response, 422).startswith("renews: ")


def test_a_correction_cannot_change_whom_an_application_renews(stack, client, tenant, add_customer):
    add_customer("C-1")
    add_customer("C-2")
    declared = application("Identity-Unreadable")
    id_ = stack.submit(declared | {"renews": "C-1"}, tenant=tenant)
    stack.reaches(id_, "in_review", tenant)
    for other in (declared, declared | {"renews": "C-2"}):
        assert "renews" in refused(amend(client, id_, other), 422)
    ok(amend(client, id_, declared | {"renews": "C-1", "device_id": "d"}), 202)
