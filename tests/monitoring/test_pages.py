"""The console's monitoring pages, in a browser."""

from playwright.sync_api import expect

from kyc_monitoring.feeds import deliver_file
from kyc_shared.monitoring.deliveries import Origin
from tests.monitoring.support import HEADER, MINISTER, OTHERS
from tests.support.browser import browser, page_client, visit  # noqa: F401
from tests.support.stack import eventually


def quarantine(bank):
    path, origin = bank.write("short.csv", HEADER + OTHERS[0]), Origin(bank.tenant, "import", "t")
    return bank.call(lambda platform: deliver_file(platform, origin, path, "watch"))


def test_an_admin_accepts_a_delisting_and_a_senior_releases_the_account(bank, visit):  # noqa: F811
    bank.confirm(bank.with_hit())
    quarantine(bank)
    page = visit(bank.stack, "/alerts", "admin", "senior", tenant=bank.tenant)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="is in quarantine").click()
    page.get_by_role("link", name="See what it changes").click()
    expect(page.get_by_role("row", name="Zoltan Vorlak")).to_be_visible()
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("is now in force")).to_be_visible()

    eventually(lambda: "restriction_releasable" in bank.alerts())
    page.goto("/customers?view=restricted")
    page.get_by_role("link", name="c-vorlak", exact=True).click()
    expect(page.get_by_text("Delisted")).to_be_visible()
    page.get_by_label("Justification").fill("Removed from the list.")
    page.get_by_role("button", name="Release the account").click()
    eventually(lambda: bank.actions("c-vorlak", "account.released"))
    assert bank.actions("c-vorlak", "vault.read")[-1]["actor"] == "admin"

    bank.covered()
    page.goto("/coverage?list=watch")
    expect(page.get_by_text("3 of 3 active customers")).to_be_visible()


def test_a_preview_opens_nothing_until_released_and_the_export_stays_text(bank):
    bank.set_policy(monitoring={"bulk_cases_without_release": 0})
    bank.publish()
    bank.import_book("reference,name\n=1+1,Ingrid Halvardsen\n")
    bank.covered()
    bank.publish(MINISTER, name="second")
    replaced = eventually(lambda: bank.alerts().get("rescreen_held"))["detail"]["run"]
    with page_client(bank.stack, "admin", tenant=bank.tenant) as admin:
        assert admin.post("/coverage/rescreens").status_code == 303
        run = eventually(lambda: bank.alerts().get("rescreen_held"))["detail"]["run"]
        assert "would open 1 case" in admin.get("/coverage").text
        assert ",'=1+1,False,,held" in admin.get("/coverage.csv?list=second").text
        assert admin.post(f"/coverage/rescreens/{replaced}/release").status_code == 409
        assert bank.threads() == []
        assert admin.post(f"/coverage/rescreens/{run}/release").status_code == 303
    bank.case("=1+1")


def test_another_tenant_sees_and_changes_nothing(bank):
    bank.with_hit()
    delivery, customer = quarantine(bank).id, bank.customer("c-vorlak")["id"]
    with page_client(bank.stack, "admin", "senior", tenant="stranger") as other:
        for path in (f"/customers/{customer}", f"/lists/deliveries/{delivery}"):
            assert other.get(path).status_code == 404
        for path in (f"/customers/{customer}/offboard", f"/lists/deliveries/{delivery}/accept"):
            assert other.post(path).status_code == 404
        assert "watch" not in other.get("/alerts").text
