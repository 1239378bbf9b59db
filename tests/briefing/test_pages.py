import uuid

from playwright.sync_api import expect
from psycopg.types.json import Jsonb

from tests.briefing.samples import annual, as_html, as_pdf, restated
from tests.support.browser import browser, visit  # noqa: F401


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_an_analyst_writes_checks_edits_and_approves_a_brief_for_a_case(ana, briefing, visit):  # noqa: F811
    case = f"case_{uuid.uuid4().hex}"
    briefing.sql(
        "INSERT INTO cases (id, tenant, kind, subject, reference, status, version, snapshot, "
        "priority, opened_at, due_at, updated_at) "
        "VALUES (%s, %s, 'onboarding', 'app_1', 'ref', 'closed', 1, %s, 2, now(), now(), now())",
        *(case, ana.tenant, Jsonb({"owner": "app_1"})),
    )
    new = f"{briefing.info['briefing_url']}/briefs/new?case={case}"
    page = visit(briefing, new, "analyst", person="ana", tenant=ana.tenant)
    files = [file("2023.pdf", as_pdf(annual())), file("2024.html", b"")]
    page.get_by_label("Reports PDF").set_input_files(files)
    page.get_by_role("button", name="Write the brief").click()

    expect(page.locator("article")).to_contain_text(
        "D2, 2024.html: failed; the file holds no text."
    )
    page.get_by_label("A file in place of D2").set_input_files(
        file("2024.html", as_html(restated()))
    )
    page.locator("details[open]").get_by_role("button", name="Replace").click()
    expect(page.locator("article")).to_contain_text("Conflicting figures: 1.")

    page.get_by_role("link", name="$48,210 thousand").last.click()
    page.wait_for_function("() => document.querySelector('#panel img')?.naturalWidth > 0")
    sheet, found = (page.locator(f"#panel {each}").bounding_box() for each in ("img", "rect"))
    assert 370 < (found["x"] + found["width"] / 2 - sheet["x"]) / sheet["width"] * 612 < 410
    page.get_by_role("link", name="$47,655 thousand").last.click()
    expect(page.locator("#panel mark")).to_have_text("$47,655")

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Find a figure").fill("cost 2022")
    page.get_by_role("button", name="Find").click()
    expect(page.locator("#panel code")).to_have_text("{D1-F4}")
    text = page.get_by_label("Markdown")
    text.fill(text.input_value() + "\nCost of sales was {D1-F4}. I count 14 ferries. <b>x</b>")
    page.get_by_role("button", name="Verify and save").click()
    expect(page.locator("article")).to_contain_text(
        "I count 14 (analyst’s figure) ferries. <b>x</b>"
    )
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".subtitle")).to_contain_text("Approved by ana")

    page.goto(new)
    expect(page.get_by_role("row").last).to_contain_text("Harbourlight Ferries Ltd")
    owners = briefing.sql("SELECT case_owner FROM brief_retention WHERE tenant = %s", ana.tenant)
    assert {row["case_owner"] for row in owners} == {"app_1"}
