"""What intake accepts, what it refuses, and that it does each once."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from kyc_intake.uploads import MAX_FILE_BYTES, MAX_REQUEST_BYTES
from tests.intake.helpers import files, holds_only, ok, raw_request, refused, stored
from tests.support.stack import DOCUMENTS, JPEG, application, eventually, multipart

COMPANY = {
    "company": {"name": "Specimen Trading Ltd", "country": "GB"},
    "related_parties": [{"name": "Ada Specimen", "role": "director"}],
}


@pytest.fixture
def nothing_is_stored(stack, tenant):
    before = files(stack)
    yield
    assert set(stored(stack, tenant).values()) == {0}
    assert files(stack) == before


async def test_personal_data_goes_to_the_vault_and_nowhere_else(stack, platform, tenant):
    declared = application("Zzyzxqua", email="zzyzxqua@example.com")
    documents = DOCUMENTS | {"selfie": JPEG + b"Zzyzxqua"}
    response = stack.post(declared, documents, tenant)
    id_ = ok(response, 202)["id"]
    assert response.headers["location"] == f"/v1/applications/{id_}"
    assert stack.reaches(id_, "approved", tenant)["account_number"]

    inputs = stack.sql("SELECT inputs FROM applications WHERE id = %s", id_)[0]["inputs"]
    box = await platform.vault.open(tenant, id_)
    assert (await box.record(inputs["details"]))["applicant"]["family_name"] == "Zzyzxqua"
    assert {part: await box.file(ref) for part, ref in inputs["documents"].items()} == documents

    with_tenant = "SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant'"
    for table in [row["table_name"] for row in stack.sql(with_tenant)]:
        rows = stack.sql(f"SELECT * FROM {table} WHERE tenant = %s", tenant)
        assert "zzyzxqua" not in repr(rows).lower(), table
    assert holds_only(stack, id_, *documents.values())
    for path in [*files(stack, id_), *(stack.data / "logs").iterdir()]:
        assert b"zzyzxqua" not in path.read_bytes().lower(), path


def test_a_repeat_gives_the_current_status_and_starts_nothing(stack, client, tenant):
    declared = application()
    id_ = stack.submit(declared, tenant=tenant)
    approved = stack.reaches(id_, "approved", tenant)
    respelled = json.dumps({**declared, "device_id": None}, indent=3, sort_keys=True)
    parts = multipart(None, DOCUMENTS) | {"application": ("a.json", "\ufeff" + respelled)}
    assert ok(client.post("/v1/applications", files=parts)) == approved
    assert len(stack.audit(id_, "application.submitted")) == 1
    assert holds_only(stack, id_, *DOCUMENTS.values())


def test_twenty_at_once_make_one_application(stack, client, tenant):
    declared = application()
    with ThreadPoolExecutor(20) as pool:
        responses = list(pool.map(lambda _: stack.post(declared, tenant=tenant), range(20)))
    assert sorted(response.status_code for response in responses) == [200] * 19 + [202]
    (id_,) = {response.json()["id"] for response in responses}
    stack.reaches(id_, "approved", tenant)
    assert len(stack.audit(id_, "application.submitted")) == 1
    assert len(stack.audit(id_, "checks.requested")) == 1
    assert holds_only(stack, id_, *DOCUMENTS.values())


@pytest.mark.parametrize("change", ["details", "document"])
def test_a_reference_cannot_be_reused_for_other_content(stack, tenant, change):
    declared, documents = application(), dict(DOCUMENTS)
    id_ = stack.submit(declared, tenant=tenant)
    if change == "details":
        declared["applicant"]["given_names"] = "Eve"
    else:
        documents["selfie"] += b"x"
    assert "reference" in refused(stack.post(declared, documents, tenant), 409)
    assert holds_only(stack, id_, *DOCUMENTS.values())


def test_tenants_do_not_share_references(stack, tenant):
    declared = application()
    assert stack.submit(declared, tenant=tenant) != stack.submit(declared, tenant=f"{tenant}-b")


def test_a_company_needs_no_documents_but_always_an_analyst(stack, tenant):
    stack.reaches(stack.submit({"reference": "c", **COMPANY}, {}, tenant), "in_review", tenant)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"date_of_birth": "12/04/1990"}, "date_of_birth"),
        ({"date_of_birth": 19900412}, "date_of_birth"),
        ({"date_of_birth": "1990-02-30"}, "date_of_birth"),
        ({"date_of_birth": "2990-04-12"}, "date_of_birth"),
        ({"nationality": "India"}, "nationality"),
        ({"family_name": " "}, "family_name"),
        ({"family_name": "12345"}, "family_name"),
        ({"family_name": "Spec\0imen"}, "family_name"),
        ({"given_names": "Q" * 201}, "given_names"),
        ({"address": {"lines": [], "city": "Pune", "country": "IN"}}, "address.lines"),
        ({"surname": "Specimen"}, "surname"),
    ],
)
def test_a_bad_field_is_named_and_not_echoed(stack, tenant, nothing_is_stored, changes, field):
    response = stack.post(application(**changes), tenant=tenant)
    assert refused(response, 422).startswith(f"applicant.{field}: ")
    assert [fault["field"] for fault in response.json()["errors"]] == [f"applicant.{field}"]
    assert "Specimen" not in response.text and "QQ" not in response.text


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"selfie": ("me.jpg", b"MZ" + bytes(99), "image/jpeg")}, 415, "selfie: send a JPEG"),
        ({"selfie": ("me.svg", b"<svg/>")}, 415, "selfie: send a JPEG"),
        ({"selfie": (None, "me.jpg")}, 415, "selfie: send a JPEG"),
        ({"selfie": ("me.jpg", b"")}, 422, "selfie: the file is empty"),
        ({"selfie": None}, 422, "selfie: required"),
        ({"passport": ("p.jpg", JPEG)}, 422, "passport: unknown part"),
        ({"application": None}, 422, "application: this part is required"),
        ({"application": (None, "{")}, 422, "Invalid JSON"),
        ({"application": (None, "[" * 100_000)}, 422, "Invalid JSON"),
        ({"application": (None, '{"reference": "r"}')}, 422, "either applicant or company"),
        ({"application": (None, " " * 2**21)}, 413, "application: may be at most 1 MB"),
        ({f"part{n}": (None, "x") for n in range(40)}, 422, "at most 30 parts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_part_is_named(client, nothing_is_stored, changes, status, words):
    parts = multipart(application(), DOCUMENTS) | changes
    response = client.post("/v1/applications", files={k: v for k, v in parts.items() if v})
    assert words in refused(response, status)


def test_a_file_may_be_as_large_as_the_limit_and_no_larger(stack, tenant):
    largest = JPEG.ljust(MAX_FILE_BYTES, b"x")
    response = stack.post(application(), DOCUMENTS | {"selfie": largest + b"x"}, tenant)
    assert refused(response, 413) == "selfie: a file may be at most 25 MB."
    assert set(stored(stack, tenant).values()) == {0}
    stack.submit(documents=DOCUMENTS | {"selfie": largest}, tenant=tenant)


def test_an_oversized_request_is_refused_before_it_is_sent(client, nothing_is_stored):
    with raw_request(client, MAX_REQUEST_BYTES + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_route_that_takes_json_takes_no_upload(client):
    response = client.post("/v1/invitations", files={"file": bytes(2**21)})
    assert refused(response, 413) == "A request may be at most 1 MB."


def test_a_body_that_is_not_whole_multipart_is_refused(client, nothing_is_stored):
    assert "multipart" in refused(client.post("/v1/applications", json=application()), 415)
    parts = [*multipart(application(), DOCUMENTS).items(), ("identity_document_back", ("b", JPEG))]
    twice = client.post("/v1/applications", files=[*parts, parts[-1]])
    assert "sent twice" in refused(twice, 422)
    whole = client.build_request("POST", "/v1/applications", files=parts)
    headers = {"content-type": whole.headers["content-type"]}
    cut = client.post("/v1/applications", content=whole.read()[:-100], headers=headers)
    assert "closing boundary" in refused(cut, 422)
    refused(client.post("/v1/applications", content=b"--x\r\n\0", headers=headers), 422)


def test_a_body_may_arrive_in_pieces_of_any_size(stack, client, tenant):
    declared = application()
    whole = client.build_request("POST", "/v1/applications", files=multipart(declared, DOCUMENTS))
    body, headers = whole.read(), {"content-type": whole.headers["content-type"]}
    pieces = (body[n : n + 7] for n in range(0, len(body), 7))
    ok(client.post("/v1/applications", content=pieces, headers=headers), 202)
    ok(stack.post(declared, tenant=tenant), 200)


def test_the_bank_reads_details_once_an_account_is_requested(stack, tenant):
    bank, declared = stack.http("intake", "bank", "core", tenant), application()
    waiting = stack.submit(application("Identity-Fail"), tenant=tenant)
    stack.reaches(waiting, "in_review", tenant)
    refused(bank.get(f"/v1/applications/{waiting}/details"), 409)
    assert not stack.audit(waiting, "vault.read")

    with stack.frozen("sandbox-bank"):
        id_ = stack.submit(declared, tenant=tenant)
        eventually(lambda: stack.audit(id_, "account.requested"))
        requested = ok(bank.get(f"/v1/applications/{id_}/details"))
    assert (requested["status"], requested["account_number"]) == ("checking", None)
    assert requested["application"]["applicant"].items() >= declared["applicant"].items()
    number = stack.reaches(id_, "approved", tenant)["account_number"]
    assert ok(bank.get(f"/v1/applications/{id_}/details"))["account_number"] == number
    assert [record["actor"] for record in stack.audit(id_, "vault.read")] == ["core", "core"]

    stack.sql("DELETE FROM vault_keys WHERE owner = %s", id_)
    assert "erased" in refused(bank.get(f"/v1/applications/{id_}/details"), 404)
