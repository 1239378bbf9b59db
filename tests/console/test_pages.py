"""The pages over plain HTTP: what they record, refuse and give out."""

import csv
import html
import io
import json
import re

import httpx

from kyc_review import reuse
from kyc_review.console import marks, wording
from kyc_review.figures import compute, keep_ready
from kyc_review.playbook import SHIPPED
from kyc_shared import operations, reasons
from kyc_shared.ids import new_id
from tests.console.desk import Desk
from tests.console.evidence import HIT, read_documents, screened
from tests.support.stack import application, eventually


def test_each_view_of_a_document_is_audited_and_a_masked_one_is_never_served(desk):
    case, pages = desk.plant(read_documents), desk.pages("auditor")
    here = f"/cases/{case['id']}"
    [portrait] = set(re.findall(r"/files/(portrait_[\w:]+)", pages.get(here).text))
    for _ in range(2):
        image = pages.get(f"{here}/files/{portrait}")
        assert image.headers["content-type"] == "image/jpeg"
        assert image.headers["cache-control"] == "no-store"
    views = [r for r in desk.audit(case, "vault.read") if r["detail"].get("file") == portrait]
    assert [view["actor"] for view in views] == ["auditor", "auditor"]

    [row] = desk.stack.sql("SELECT snapshot FROM cases WHERE id = %s", case["id"])
    masked = row["snapshot"]["inputs"]["documents"]["identity_document"]
    assert pages.get(f"{here}/files/{masked}").status_code == 404
    assert desk.pages("analyst").post(f"{here}/files/{masked}/reveal").status_code == 404
    export = pages.get(f"{here}/export").text
    assert masked not in export and 'download="selfie_' in export


def unexamined(desk, country):
    """A case whose identity check crashed, and its upload."""
    uploads = {}

    async def crashed(box):
        inputs, _ = await read_documents(box)
        uploads.update(inputs["documents"])
        declared = application(nationality=country)
        declared["applicant"]["address"]["country"] = country
        inputs["details"] = box.add("details", declared)
        finding = {"check": "identity", "status": "vendor_error", "reason_codes": ["check_crashed"]}
        return inputs, [finding]

    return desk.plant(crashed), uploads["identity_document"]


def test_an_upload_that_may_be_an_aadhaar_is_shown_only_by_an_audited_reveal(desk):
    case, ref = unexamined(desk, "IN")
    pages, here = desk.pages("analyst"), f"/cases/{case['id']}"
    text = pages.get(here).text
    assert f"/files/{ref}/reveal" in text and f'/files/{ref}"' not in text
    assert "/reveal" not in desk.pages("auditor").get(here).text
    assert pages.get(f"{here}/files/{ref}").status_code == 404
    assert "data:image/jpeg" not in pages.get(f"{here}/export").text
    assert pages.post(f"{here}/files/{ref}/reveal").headers["content-type"] == "image/jpeg"
    [record] = [r for r in desk.audit(case, "vault.read") if r["detail"]["what"] == "reveal"]
    assert (record["actor"], record["detail"]["file"]) == ("analyst", ref)


def test_nothing_is_withheld_where_no_aadhaar_is_to_be_expected(desk):
    case, ref = unexamined(desk, "GB")
    assert desk.pages("analyst").get(f"/cases/{case['id']}/files/{ref}").status_code == 200


def test_a_case_that_read_no_document_shows_none(desk):
    """Only the identity check can tell whether an upload must stay masked."""

    async def signal(box):
        inputs, _ = await read_documents(box)
        uploads.update(inputs["documents"])
        found = {"status": "inconclusive", "linked": [other["application_id"]]}
        return inputs, [{"check": "identity", **found}]

    other, uploads = desk.case(), {}
    case, pages = desk.plant(signal, "monitoring", ["shared_device"]), desk.pages("analyst")
    text = pages.get(f"/cases/{case['id']}").text
    assert f"/cases/{other['id']}" in text and "/files/" not in text
    assert pages.get(f"/cases/{case['id']}/files/{uploads['identity_document']}").status_code == 404
    link = {"person": "analyst", "applicant": other["reference"]}
    desk.api("admin").post("/v1/staff/link", json=link)
    assert desk.claim(case).status_code == 403


def test_every_shipped_playbook_note_is_for_a_known_reason():
    assert SHIPPED.keys() <= reasons.catalogue().keys()


def test_an_erased_case_still_shows_its_record(desk):
    case, pages = desk.case("Sanctions-Hit", given_names="Zebulon"), desk.pages("analyst")
    desk.decide(case, "reject", reason_codes=["other"], justification="Zebulon is listed.")
    desk.becomes(case, status="closed")
    desk.stack.sql("DELETE FROM vault_keys WHERE owner = %s", case["application_id"])
    for address in (f"/cases/{case['id']}", f"/cases/{case['id']}/export"):
        text = pages.get(address).raise_for_status().text
        assert "has been erased" in text and "Decision: reject" in text and "Zebulon" not in text


def test_search_finds_a_reference_by_its_start_in_any_case_and_any_view(desk):
    closed = desk.stack.case(submit(desk, "Identity-Fail", "AB_100%"), tenant=desk.tenant)
    other = desk.stack.case(submit(desk, "Identity-Fail", "ABX100"), tenant=desk.tenant)
    desk.decide(closed, "approve")
    desk.becomes(closed, status="closed")
    desk.stack.reaches(submit(desk, "Specimen", "clean-1"), "approved", desk.tenant)
    pages = desk.pages("analyst")

    def found(text):
        return set(re.findall(r"/cases/(case_\w+)", pages.get("/cases", params={"q": text}).text))

    assert found(" ab ") == {closed["id"], other["id"]}
    assert found("ab_") == found(closed["id"]) == found(closed["application_id"]) == {closed["id"]}
    assert found("%") == set()
    assert "status is: approved" in pages.get("/cases?q=clean-1").text


def submit(desk, name, reference):
    return desk.stack.submit(application(name, reference=reference), tenant=desk.tenant)


def test_the_overview_counts_what_happened(desk):
    _, decided = desk.cases("Sanctions-Hit", "Identity-Fail")
    desk.age(decided, "opened_at", "2 hours")
    desk.decide(decided, "approve")
    desk.reaches(decided, "approved")
    desk.becomes(decided, status="closed")
    for n in range(2):
        desk.stack.reaches(submit(desk, "Specimen", f"clean-{n}"), "approved", desk.tenant)
    figures = desk.on_platform(lambda platform: compute(platform.pool, desk.tenant, 7))
    period = figures.period
    assert (period.submitted, period.automatic, period.decided, period.depth) == (4, 2, 1, 1)
    assert period.median_s >= 7200
    assert figures.reasons == {"sanctions_hit": 1, "sandbox_scripted": 1}
    assert list(figures.ages.values()) == [1, 0, 0, 0, 0]
    pages = desk.pages("auditor")
    eventually(lambda: "<b>50%</b>" in pages.get("/overview?days=90").text)


def test_a_large_tenants_figures_are_ready_before_anyone_asks(desk, monkeypatch):
    counted = []

    async def count(*key):
        counted.append(key)
        return key

    async def work(platform):
        overview = reuse.Reuse(count, factor=10**12)
        for large in (1, 0, 0):
            monkeypatch.setattr("kyc_review.figures.LARGE", large)
            await keep_ready(platform.pool, overview)
            ready = [days for tenant, days in counted if tenant == desk.tenant]
            assert ready == ([] if large else [30, 7, 90])
        counted.clear()
        assert await overview.get(desk.tenant, 30) == (desk.tenant, 30) and not counted

    monkeypatch.setattr(reuse, "QUICK_S", 0)
    desk.case()
    desk.on_platform(work)


def test_kosovo_has_its_name():
    assert [wording.country(code) for code in ("XK", "IN", None)] == ["Kosovo", "India", ""]


def test_a_playbook_note_appears_on_its_own_tenants_cases(desk):
    case, senior = desk.case("Sanctions-Hit"), desk.pages("senior")
    neighbour = Desk(desk.stack, f"{desk.tenant}.x").pages("analyst")
    senior.post("/playbook/sanctions_hit", data={"text": "Ring the <b>MLRO</b>."})
    assert "Ring the &lt;b&gt;MLRO" in senior.get(f"/cases/{case['id']}").text
    assert "MLRO" not in neighbour.get("/playbook").raise_for_status().text
    senior.post("/playbook/sanctions_hit", data={"text": ""})
    assert "read its aliases" in senior.get(f"/cases/{case['id']}").text
    assert senior.post("/playbook/unknown", data={"text": "x"}).status_code == 404


def test_an_admin_creates_and_revokes_a_key_but_cannot_make_a_second_person(desk):
    admin, new = desk.pages("admin"), {"name": "Examiner", "role": "auditor"}
    [secret] = re.findall(r'class="secret">([\w-]+)<', admin.post("/keys", data=new).text)

    def use():
        return desk.api().get("/v1/cases", headers={"Authorization": f"Bearer {secret}"})

    listing = admin.get("/keys").text
    assert secret not in listing and use().status_code == 200
    assert admin.post("/keys", data=new).status_code == 409
    assert admin.post("/keys", data={"name": "twin", "role": "senior"}).status_code == 422
    admin.post(re.search(r"/keys/key_\w+/revoke", listing)[0])
    assert use().status_code == 401


def test_auditors_search_page_and_export_the_trail(desk):
    case, auditor = desk.case(), desk.api("auditor")
    for _ in range(3):
        desk.claim(case, person="=1+1")
    query = {"subject": case["application_id"], "action": "case", "actor": "=1+1"}
    eventually(lambda: len(auditor.get("/v1/audit", params=query).json()["items"]) == 3)
    first = auditor.get("/v1/audit", params=query | {"limit": 2}).json()
    rest = auditor.get("/v1/audit", params=query | {"cursor": first["next_cursor"]}).json()
    lines = auditor.get("/v1/audit/export", params=query).text.splitlines()
    assert list(map(json.loads, reversed(lines))) == first["items"] + rest["items"]
    assert auditor.get("/v1/audit", params=query | {"until": "2020-01-01"}).json()["items"] == []

    assert auditor.get("/v1/audit", params={"since": "0001-01-01T00:00+05:00"}).status_code == 422

    form = query | {"subject": case["reference"], "since": "", "format": "csv"}
    sheet = desk.pages("auditor").get("/audit/export", params=form).content.decode("utf-8-sig")
    assert [row["actor"] for row in csv.DictReader(io.StringIO(sheet))] == ["'=1+1"] * 3
    exports = desk.stack.audit("audit", "audit.exported")
    assert sum(record["tenant"] == desk.tenant for record in exports) == 2


def test_operations_staff_record_an_unclear_opening_once(desk):
    async def queue(platform):
        async with platform.transaction() as tx:
            operations.open_item(tx, desk.tenant, "account_opening", subject, {"cause": "no_reply"})

    case = desk.case()
    subject, pages = case["application_id"], desk.pages("senior")
    desk.on_platform(queue)
    assert case["reference"] in pages.get("/operations").text
    item = f"/operations/{operations.item_id('account_opening', subject)}"
    assert pages.post(item, data={"resolution": "dismiss"}).status_code == 409
    assert pages.post(item, data={"resolution": "opened", "account_number": ""}).status_code == 422
    opened = {"resolution": "opened", "account_number": " GB 123 "}
    assert [pages.post(item, data=opened).status_code for _ in range(2)] == [303, 409]
    [record] = desk.audit(case, "operations.resolved")
    assert record["detail"]["account_number"] == "GB 123"
    # The thread is not waiting for the bank, so it hears the answer and changes nothing.
    eventually(lambda: desk.audit(case, "event.ignored"))
    assert desk.read(case)["status"] == "open"


def test_a_link_signs_in_once_and_sessions_end(desk):
    def status(client):
        return client.get("/cases").status_code

    [link] = desk.stack.kyc("login", "Dee", "--role", "auditor", "--tenant", desk.tenant)
    with httpx.Client(base_url=desk.stack.info["review_url"], trust_env=False) as client:
        assert "HttpOnly" in client.get(link["url"]).headers["set-cookie"]
        assert status(client) == 200 and client.get("/keys").status_code == 403
        assert "has been used" in html.unescape(client.get(link["url"]).text)
        desk.pages("admin").post("/staff/sign-out", data={"person": "DEE"})
        assert status(client) == 303

    def age(column, interval):
        statement = f"UPDATE sessions SET {column} = {column} - %s::interval WHERE tenant = %s"
        desk.stack.sql(statement, interval, desk.tenant)

    watching, working = desk.pages("analyst"), desk.pages("analyst")
    age("seen_at", "40 minutes")
    assert watching.get("/cases", headers={"X-Background": "1"}).status_code == 200
    assert status(working) == 200
    age("seen_at", "40 minutes")
    assert (status(watching), status(working)) == (303, 200)
    age("started_at", "11 hours")
    assert status(working) == 303


def test_marks_fall_on_the_right_words():
    def marked(pieces):
        return [text for text, is_marked in pieces if is_marked]

    assert marked(marks.differing("José O'Neil Ruiz", "JOSE ONEIL")) == ["Ruiz"]
    assert marked(marks.differing("1990-04-12", "1990-12-04")) == ["1990-04-12"]
    assert marked(marks.matching(HIT, "entry")) == ["VARKOLEV", "Dmitry"]
    assert marked(marks.matching(HIT.model_copy(update={"parts": ()}), "subject")) == ["Varkolev"]


def test_a_dead_letter_is_not_dismissed_while_something_may_wait_for_it(desk):
    def dismiss(tenant, subject):
        item = new_id("op")
        statement = "INSERT INTO operations VALUES (%s, %s, 'dead_letter', %s, '{}')"
        desk.stack.sql(statement, item, tenant, subject)
        path = f"/v1/operations/{item}/resolution"
        answer = desk.api("admin").post(path, json={"resolution": "dismiss"})
        desk.stack.sql("DELETE FROM operations WHERE id = %s", item)
        return answer.status_code

    case, customers_case = desk.case(), desk.plant(read_documents, "monitoring")
    assert dismiss(desk.tenant, case["application_id"]) == 409
    assert dismiss(desk.tenant, customers_case["application_id"]) == 409
    assert dismiss("*", "a_list") == 409
    desk.decide(case, "reject", reason_codes=["other"])
    desk.becomes(case, status="closed")
    assert dismiss(desk.tenant, case["application_id"]) == 202


def test_a_hit_on_a_name_that_was_corrected_is_shown_beside_the_old_details(desk):
    async def corrected(box):
        earlier = box.add("details", application("Varkolev", "Dmitri", date_of_birth="1961-02-03"))
        hit = HIT.model_copy(update={"subject_role": "before_correction"})
        finding = screened(box) | {"evidence": {"hits": box.add("hits", [hit.model_dump()])}}
        return {"details": box.add("details", application()), "earlier_details": [earlier]}, [
            finding
        ]

    text = desk.pages("analyst").get(f"/cases/{desk.plant(corrected)['id']}").text
    assert "Before correction" in text and "1961-02-03" in text
