"""The console in a real browser."""

from datetime import date

import pytest
from playwright.sync_api import expect

from kyc_screening.model import Subject
from tests.console.evidence import HIT, read_documents, screened
from tests.support.browser import PHONE, browser, visit  # noqa: F401
from tests.support.stack import eventually

MARKUP = "<img src=x onerror=alert(1)>"

# What a screen reader could not name.
UNNAMED = """() => [...document.querySelectorAll("input, select, textarea, button, a, img")]
  .filter((e) => e.checkVisibility() && e.type !== "hidden")
  .filter((e) => !(e.labels?.length || e.ariaLabel || e.hasAttribute("alt") || e.textContent.trim()
                   || e.querySelector("img[alt]")))
  .map((e) => e.outerHTML)"""


@pytest.fixture
def enter(desk, visit):  # noqa: F811
    return lambda address, *roles, **more: visit(
        desk.stack, address, *roles, tenant=desk.tenant, **more
    )


def press(page, keys):
    page.wait_for_load_state()
    for key in keys.split():
        page.keyboard.press(key)


def test_two_people_clear_a_hit_by_keyboard_alone(desk, enter):
    _, case = desk.cases("Identity-Fail", "Sanctions-Hit")
    for role, notice in (("analyst", "now waits for a senior"), ("senior", "Approved")):
        page = enter("/cases", role)
        press(page, "n")
        expect(page.get_by_role("heading", level=1)).to_have_text("Ada Sanctions-Hit")
        press(page, "f a")
        page.keyboard.type(f"Another birth date, says the {role}.")
        press(page, "Control+Enter")
        expect(page.locator("main")).to_contain_text(notice)
    desk.reaches(case, "approved")
    expect(page.locator(".timeline")).to_contain_text("Another birth date, says the analyst.")


def test_the_queue_updates_itself_and_keeps_the_keyboards_place(desk, enter):
    first = desk.case()
    page = enter("/cases", "analyst")
    press(page, "j")
    urgent = desk.case("Sanctions-Hit")
    expect(page.locator("[data-row]")).to_have_text([urgent["reference"], first["reference"]])
    expect(page.get_by_role("link", name=first["reference"])).to_be_focused()
    page.get_by_label("Type").select_option("sanction")
    expect(page.locator("[data-row]")).to_have_text([urgent["reference"]])
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Take next")


def test_the_case_page_marks_matches_and_differences_and_exports_whole(desk, enter, tmp_path):
    page = enter(f"/cases/{desk.plant(read_documents)['id']}", "auditor")
    expect(page.locator(".hit .name mark")).to_have_text(
        ["Dmitri", "Varkolev", "VARKOLEV", "Dmitry"]
    )
    expect(page.locator("#identity mark")).to_have_text(["Varkolev", "PETROV"])
    portrait, selfie = (
        page.get_by_alt_text(name).bounding_box() for name in ("Portrait", "Selfie")
    )
    assert portrait["y"] == selfie["y"] and portrait["x"] < selfie["x"]
    expect(page.get_by_role("button", name="Claim")).to_have_count(0)

    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    download.value.save_as(tmp_path / "case.html")
    page.context.set_offline(True)
    page.goto((tmp_path / "case.html").as_uri())
    for text in ("DMITRI PETROV", "DEMO-PROGRAM", "demo v-0042", "test@1", "vault.read"):
        expect(page.locator("main")).to_contain_text(text)
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [80] * 3


def test_what_an_analyst_wrote_survives_a_note_a_refusal_and_a_lost_claim(desk, enter):
    case = desk.case(given_names=MARKUP)
    page = enter(f"/cases/{case['id']}", "analyst")
    expect(page.get_by_role("heading", level=1)).to_contain_text(MARKUP)
    page.get_by_role("button", name="Claim").click()
    page.get_by_label("Reject").check()
    page.get_by_label("Justification").fill("The photo is glued on.")
    page.get_by_label("Add a note").fill(MARKUP)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".said")).to_have_text(MARKUP)

    record = page.get_by_role("button", name="Record the decision")
    record.click()
    expect(page.get_by_role("alert")).to_have_text("A rejection needs reason codes.")
    page.get_by_label("Suspected forgery").check()
    desk.age(case, "claim_expires_at", "1 second")
    record.click()
    page.get_by_role("button", name="Claim again").click()
    expect(page.locator("#claim")).to_contain_text("Yours for")
    record.click()
    desk.reaches(case, "rejected")
    expect(page.locator(".timeline")).to_contain_text("The photo is glued on.")
    assert desk.audit(case, "decision.taken")[0]["detail"]["reason_codes"] == ["suspected_forgery"]


def test_request_more_asks_the_applicant_and_other_open_pages_are_told(desk, enter):
    case = desk.case("Address-Fail")
    page, onlooker = (enter(f"/cases/{case['id']}", role) for role in ("analyst", "senior"))
    page.get_by_role("button", name="Claim").click()
    page.get_by_label("Request more").check()
    page.get_by_label("What is needed").select_option(label="A new proof of address")
    page.get_by_label("Justification").fill("The bill is too old.")
    page.get_by_role("button", name="Record the decision").click()
    desk.reaches(case, "action_needed")
    expect(page.locator(".decision")).to_contain_text("With the applicant")
    expect(onlooker.locator("#changes")).to_contain_text("This case has changed")


def test_an_admin_limits_an_analyst(desk, enter):
    hit, plain = desk.cases("Sanctions-Hit", "Identity-Fail")
    page = enter("/staff", "admin")
    page.get_by_label("Someone not listed yet").fill("Analyst")
    page.get_by_role("button", name="Set limits").click()
    page.get_by_label("Sanctions hit").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The case types are saved.")).to_be_visible()
    page.get_by_label("reference").fill(plain["reference"])
    page.get_by_role("button", name="Link", exact=True).click()
    expect(page.get_by_text("The link is recorded.")).to_be_visible()
    assert [desk.claim(case).status_code for case in (hit, plain)] == [403, 403]


def test_every_page_names_its_controls_and_fits_a_phone(desk, enter):
    case = desk.plant(read_documents)
    desk.claim(case, "senior")
    page = enter("/cases", "senior", "admin", **PHONE)
    others = ["overview", "operations", "playbook", "audit", "staff", "keys", "login"]
    for address in ["cases", f"cases/{case['id']}", "staff/member?person=x", *others]:
        assert page.goto(f"/{address}").status == 200
        assert page.evaluate(UNNAMED) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 390, address


def test_a_monitoring_case_shows_an_imported_customer_and_its_own_choices(desk, enter):
    async def imported(box):
        subject = Subject(HIT.subject_name, date_of_birth=date(1990, 4, 12))
        details = box.add("subjects", [("applicant", subject.pack().decode())])
        return {"details": details}, [screened(box)]

    case = desk.plant(imported, "monitoring", ["sanctions_hit"])
    page = enter(f"/cases/{case['id']}", "analyst")
    expect(page.get_by_role("heading", level=1)).to_have_text(HIT.subject_name)
    expect(page.locator(".hit")).to_contain_text("1990-04-12")
    page.get_by_role("button", name="Claim").click()
    page.get_by_label("True match", exact=True).check()
    page.get_by_label("Confirm", exact=True).check()
    page.get_by_label("Confirmed sanctions match").check()
    page.get_by_label("Justification").fill("Same birth year and nationality.")
    page.get_by_role("button", name="Record the decision").click()
    [taken] = eventually(lambda: desk.audit(case, "decision.taken"))
    assert (
        taken["detail"].items()
        >= {"decision": "reject", "hit_verdicts": {HIT.id: "true_match"}}.items()
    )
