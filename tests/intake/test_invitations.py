"""Invitations, and the applicant's pages as a browser without scripts uses them."""

import re

import httpx
import pytest

from kyc_intake.page.forms import Form
from kyc_shared import reasons
from tests.intake.helpers import TYPED, attempts, form_parts, invite, ok, refused, stored
from tests.support.stack import DOCUMENTS, PDF, application


@pytest.fixture
def phone():
    with httpx.Client(trust_env=False, timeout=60, verify=False) as client:
        yield client


def send(phone, link, documents=DOCUMENTS, **changes):
    consent = re.search(r'type="checkbox" value="(\w+)"', phone.get(link["url"]).text)[1]
    return phone.post(
        link["url"], files=form_parts(documents, **TYPED | {"consent": consent} | changes)
    )


def applied(phone, client, link, **changes):
    assert send(phone, link, **changes).status_code == 303
    return ok(client.get(f"/v1/invitations/{link['id']}"))["application_id"]


async def record(stack, platform, tenant, id_, ref=None):
    inputs = stack.sql("SELECT inputs FROM applications WHERE id = %s", id_)[0]["inputs"]
    return await (await platform.vault.open(tenant, id_)).record(ref or inputs["details"])


def test_a_reference_has_one_working_link_and_the_database_has_none(stack, client, tenant):
    link = invite(client, "r-1")
    assert ok(client.post("/v1/invitations", json={"reference": "r-1"})) == link
    assert ok(client.get(f"/v1/invitations/{link['id']}")) == link
    kept = stack.sql("SELECT * FROM invitations WHERE tenant = %s", tenant), stack.audit(link["id"])
    assert link["url"].rpartition("/")[2] not in repr(kept)

    ok(client.delete(f"/v1/invitations/{link['id']}"), 204)
    again, other = invite(client, "r-1"), invite(client, "r-2")
    assert again["url"] != link["url"]
    listed = ok(client.get("/v1/invitations", params={"reference": "r-1"}))["items"]
    assert listed == [again, link | {"status": "revoked", "url": None}]
    page = ok(client.get("/v1/invitations", params={"limit": 1}))
    assert page["items"] == [other]
    assert (
        ok(client.get("/v1/invitations", params={"cursor": page["next_cursor"]}))["items"] == listed
    )


async def test_applying_records_consent_and_the_issuer(stack, platform, phone, tenant):
    issuer = stack.http("intake", "client", "ines", tenant)
    link = invite(issuer, expires_in_hours=1)
    shown = phone.get(link["url"]).text
    id_ = applied(phone, issuer, link, family_name=" van  der\tSpecimen ", birth_day="२")
    assert stack.reaches(id_, "approved", tenant)["reference"] == link["reference"]
    assert stack.sql("SELECT * FROM applications WHERE id = %s", id_)[0]["submitted_by"] == "ines"
    applicant = (await record(stack, platform, tenant, id_))["applicant"]
    assert (applicant["family_name"], applicant["date_of_birth"]) == (
        "van der Specimen",
        "1990-04-02",
    )
    (given,) = stack.audit(id_, "consent.given")
    assert (await record(stack, platform, tenant, id_, given["detail"]["record"]))[
        "wording"
    ] in shown
    now = ok(issuer.get(f"/v1/invitations/{link['id']}"))
    assert now["status"] == "submitted" and now["expires_at"] > link["expires_at"]


def test_whoever_issued_the_link_cannot_take_its_case(stack, phone, tenant):
    issuer = stack.http("intake", "client", "ines", tenant)
    id_ = applied(phone, issuer, invite(issuer), family_name="Identity-Fail")
    claim = f"/v1/cases/{stack.case(id_, tenant=tenant)['id']}/claim"
    refused(stack.http("review", "analyst", "ines", tenant).post(claim), 403)
    ok(stack.http("review", "analyst", "omar", tenant).post(claim))


def test_whoever_was_given_a_link_cannot_decide_what_it_replaced(stack, phone, tenant):
    declared = application("Address-Unreadable")
    id_ = stack.submit(declared, tenant=tenant)
    stack.case(id_, tenant=tenant)
    link = invite(stack.http("intake", "client", "ines", tenant), declared["reference"])
    ok(stack.http("intake", "client", "lars", tenant).get("/v1/invitations"))
    phone.post(f"{link['url']}/documents", files=form_parts({"proof_of_address": PDF}))
    claim = f"/v1/cases/{stack.case(id_, tenant=tenant, round_=2)['id']}/claim"
    for person in ("client", "ines", "lars"):
        refused(stack.http("review", "analyst", person, tenant).post(claim), 403)
    ok(stack.http("review", "analyst", "omar", tenant).post(claim))


def test_a_link_outlives_its_application_by_a_month(stack, client, phone, tenant):
    def age(table, column, id_, days):
        moved = f"{column} = now() - make_interval(days => %s)"
        stack.sql(f"UPDATE {table} SET {moved} WHERE id = %s", days, id_)

    declared = application("Address-Fail")
    lapsed = invite(client, declared["reference"])
    age("invitations", "expires_at", lapsed["id"], 100)
    id_ = stack.submit(declared, tenant=tenant)
    case, link = stack.case(id_, tenant=tenant), invite(client, declared["reference"])
    age("applications", "submitted_at", id_, 90)
    age("invitations", "expires_at", link["id"], 80)
    assert [phone.get(each["url"]).status_code for each in (lapsed, link)] == [404, 200]
    stack.decide(case, "reject", tenant=tenant, reason_codes=["other"])
    stack.reaches(id_, "rejected", tenant)
    for days, status in ((29, 200), (32, 404)):
        age("onboardings", "updated_at", id_, days)
        assert phone.get(link["url"]).status_code == status


def test_sending_twice_applies_once(stack, client, phone):
    link = invite(client)
    consent = re.search(r'type="checkbox" value="(\w+)"', phone.get(link["url"]).text)[1]
    parts = form_parts(**TYPED, consent=consent)
    assert [phone.post(link["url"], files=parts).status_code for _ in range(2)] == [303, 303]
    changed = phone.post(link["url"], files=parts | {"city": (None, "Pune")})
    assert changed.status_code == 409 and "already applied" in changed.text
    id_ = ok(client.get(f"/v1/invitations/{link['id']}"))["application_id"]
    assert len(stack.audit(id_, "consent.given")) == 1


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"consent": ""}, "consent"),
        ({"consent": "earlier-words"}, "consent"),
        ({"birth_day": "31"}, "date_of_birth"),
        ({"birth_year": "90"}, "date_of_birth"),
        ({"line_1": ""}, "line_1"),
        ({"country": "Narnia"}, "country"),
        ({"documents": DOCUMENTS | {"selfie": b""}}, "selfie"),
        ({"documents": DOCUMENTS | {"selfie": b"GIF89a"}}, "selfie"),
    ],
)
def test_a_fault_is_shown_by_its_field_and_stores_nothing(
    stack, client, phone, tenant, changes, field
):
    response = send(phone, invite(client), given_names='"><b>Ada', **changes)
    assert response.status_code == 422
    assert re.findall(r'class="error" id="(\w+)-error">\w', response.text) == [field]
    assert 'value="&#34;&gt;&lt;b&gt;Ada"' in response.text
    assert stored(stack, tenant)["vault_keys"] == 0


def test_the_page_reads_the_same_whatever_sent_a_case_to_review(stack, client, phone, tenant):
    def page(link):
        response = phone.get(link["url"])
        assert response.headers["cache-control"] == "no-store"
        assert response.headers["referrer-policy"] == "no-referrer"
        return response.text.replace(link["url"].rpartition("/")[2], "")

    names = ("Sanctions-Hit", "Sanctions-Pep", "Identity-Fail", "Address-Error")
    links = [invite(client) for _ in names]
    ids = [
        applied(phone, client, link, family_name=n) for link, n in zip(links, names, strict=True)
    ]
    cases = [stack.case(id_, tenant=tenant) for id_ in ids]
    (waiting,) = {page(link) for link in links}
    for case, id_ in zip(cases, ids, strict=True):
        code = "confirmed_sanctions_match" if case["hits"] else "identity_not_verified"
        ok(stack.decide(case, "reject", tenant=tenant, reason_codes=[code]), 202)
        stack.reaches(id_, "rejected", tenant)
    (rejected,) = {page(link) for link in links}
    assert "still checking" in waiting and "cannot go ahead" in rejected
    for telling in (*reasons.catalogue(), "sanction", "list", "score", "screen"):
        assert not re.search(rf"\b{telling}", waiting + rejected, re.IGNORECASE)


def test_a_link_serves_an_application_that_came_through_the_api(stack, client, phone, tenant):
    declared = application("Address-Unreadable")
    id_ = stack.submit(declared, tenant=tenant)
    stack.reaches(id_, "in_review", tenant)
    url = invite(client, declared["reference"])["url"]
    page = phone.get(url).text
    assert "The photo is blurred" in page and "image_blurred" not in page
    assert phone.post(f"{url}/documents", files=form_parts({"selfie": b""})).status_code == 422
    assert phone.post(f"{url}/documents", files=form_parts({"selfie": PDF})).status_code == 409
    sent = phone.post(f"{url}/documents", files=form_parts({"proof_of_address": PDF}))
    assert sent.status_code == 303
    stack.case(id_, tenant=tenant, round_=2)
    assert attempts(stack, id_) == {"identity": 1, "address": 2, "sanctions": 1}


async def test_a_correction_changes_what_was_typed_and_shows_nothing(
    stack, platform, client, phone, tenant
):
    link = invite(client)
    id_ = applied(phone, client, link, family_name="Identity-Unreadable")
    stack.reaches(id_, "in_review", tenant)
    before, url = await record(stack, platform, tenant, id_), f"{link['url']}/details"
    half = phone.post(url, files=form_parts({}, city="Pune"))
    assert half.status_code == 422 and "first line of your address" in half.text
    for page in (phone.get(link["url"]), phone.get(url), half):
        assert "Unreadable" not in page.text and "Example Road" not in page.text
    assert phone.post(url, files=form_parts({}, given_names="Adah", city="")).status_code == 303
    before["applicant"]["given_names"] = "Adah"
    assert await record(stack, platform, tenant, id_) == before
    stack.case(id_, tenant=tenant, round_=2)
    assert attempts(stack, id_) == {"identity": 2, "address": 2, "sanctions": 2}


def test_a_person_with_one_name_can_apply():
    form = Form({name: value.encode() for name, value in (TYPED | {"given_names": ""}).items()})
    assert form.application({"reference": "r"}).name == "Specimen"


@pytest.mark.parametrize("hours", [0, -1, 10**6, "soon"])
def test_a_link_always_expires(client, hours):
    body = {"reference": "r", "expires_in_hours": hours}
    assert "expires_in_hours" in refused(client.post("/v1/invitations", json=body), 422)
