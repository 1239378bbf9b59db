"""An applicant's way through the pages, on a phone."""

from playwright.sync_api import expect

from tests.intake.helpers import invite, ok
from tests.support.browser import PHONE, browser, visit  # noqa: F401
from tests.support.stack import JPEG, PDF


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def add(page, label, content, button="Choose file"):
    """Returns the camera that was asked for, if any."""
    with page.expect_file_chooser() as opened:
        page.get_by_role("group", name=label).get_by_role("button", name=button).click()
    opened.value.set_files({"name": "file", "mimeType": "image/jpeg", "buffer": content})
    return opened.value.element.get_attribute("capture")


def shows(page, heading):
    expect(page.get_by_role("heading", name=heading)).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_link_to_approval(stack, visit):  # noqa: F811
    link = invite(stack.http("intake", "client"))
    page = visit(stack, link["url"], **PHONE)
    press(page, "Continue")
    expect(page.get_by_text("Enter your family name")).to_be_visible()
    expect(page.get_by_label("Family name")).to_be_focused()

    page.get_by_label("Given names").fill("Ada")
    page.get_by_label("Family name").fill("Identity-Unreadable")
    page.get_by_label("Day").fill("31")
    page.get_by_label("Month").select_option("April")
    page.get_by_label("Year").fill("1990")
    page.get_by_label("Nationality").select_option("India")
    press(page, "Continue")
    page.get_by_label("Address line 1").fill("12 Example Road")
    page.go_back()
    expect(page.get_by_label("Given names")).to_be_visible()
    press(page, "Continue")
    page.get_by_label("Town or city").fill("Bengaluru")
    page.get_by_label("Country").select_option("India")
    press(page, "Continue")
    shows(page, "Your documents")
    assert add(page, "Identity document", JPEG, "Take photo") == "environment"
    assert add(page, "Photo of your face", JPEG, "Take photo") == "user"
    assert add(page, "Proof of address", PDF) is None
    press(page, "Continue")
    expect(page.get_by_text("12 Example Road, Bengaluru, India")).to_be_visible()
    press(page, "Agree and send")
    expect(page.get_by_text("Tick the box")).to_be_visible()
    page.get_by_label("I agree that Example Bank").check()

    # Neither a lost connection nor a fault that only the server sees costs the chosen files.
    page.context.set_offline(True)
    press(page, "Agree and send")
    expect(page.get_by_role("alert")).to_contain_text("did not go through")
    page.context.set_offline(False)
    press(page, "Agree and send")
    expect(page.get_by_text("Enter a real date of birth")).to_be_visible()
    page.get_by_label("Day").fill("30")
    for button in ("Continue", "Continue", "Continue", "Agree and send"):
        press(page, button)

    shows(page, "We could not read a file")
    expect(page.get_by_text("The photo is blurred")).to_be_visible()
    add(page, "Identity document", JPEG + b"2", "Take photo")
    press(page, "Send")
    expect(page.get_by_text("The photo is blurred")).to_be_hidden()
    ok(stack.decide(stack.case(link["reference"], round_=2), "approve"), 202)
    shows(page, "You are verified")
