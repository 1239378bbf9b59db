"""Applications through a live install: real processes, pretend vendors and a pretend bank."""

import httpx
import pytest

from kyc_shared.vault import files_prefix
from tests.support import bank as core
from tests.support.loopback import Fault
from tests.support.stack import application, eventually
from tests.vendors.conftest import documents, new_tenant

pytestmark = pytest.mark.usefixtures("onfido", "watchman", "bank")


def waits(install, application_id):
    return install.sql(
        "SELECT * FROM vendor_waits WHERE application_id = %s AND due_at > now()", application_id
    )


def results(install, application_id):
    return {
        r["detail"]["check"]: r["detail"] for r in install.audit(application_id, "check.completed")
    }


async def test_an_application_opens_one_account_and_leaves_replies_only_in_the_vault(
    install, platform, onfido, bank
):
    id_ = install.submit(application("Quillfeather"), documents())
    status = install.reaches(id_, "approved")
    assert status["account_number"].startswith("CORE-")
    assert (len(onfido.checks_for(id_)), len(bank.accounts_of(id_))) == (2, 1)
    box = await platform.vault.open("default", id_)
    for check, result in results(install, id_).items():
        replies = await box.record(result["evidence"]["vendor_replies"])
        assert replies[-1]["request"] == (
            "GET /v2/search" if check == "sanctions" else "GET /reports"
        )
    tables = "vendor_calls", "vendor_notices", "bank_instructions", "audit_trail", "operations"
    outside = [install.sql(f"SELECT * FROM {table}") for table in tables], install.output()
    assert "quillfeather" not in str(outside).lower()
    paid = [call for call in install.kyc("providers", "calls", id_) if call["paid"]]
    assert {call["reference"] for call in paid} == {check["id"] for check in onfido.checks_for(id_)}


@pytest.mark.programs
async def test_documents_are_sealed_in_s3_which_needs_its_key(install, platform, s3):
    id_ = install.submit(application(), documents())
    install.reaches(id_, "approved")
    names = await platform.objects.names(files_prefix(id_))
    assert platform.settings.object_store_url == "s3://kycflow" and names
    stored = b"".join([await platform.objects.get(name) for name in names])
    assert len(stored) > sum(map(len, documents().values())) and b"%PDF-" not in stored
    async with httpx.AsyncClient(trust_env=False) as stranger:
        assert (await stranger.get(f"{s3}/kycflow/{names[0]}")).status_code == 403
    assert install.run("audit", "verify").returncode == 0


def test_a_slow_check_holds_no_worker_and_only_a_signed_webhook_wakes_it(install, onfido):
    onfido.finish_after_s = None
    id_ = install.submit(application(), documents())
    eventually(lambda: len(waits(install, id_)) == 2 and not install.sql("SELECT 1 FROM leases"))
    first, second = (check["id"] for check in onfido.checks_for(id_))
    assert onfido.notify(first, token="another").status_code == 401
    assert httpx.post(onfido.webhook_url, files={"a": b"b"}, trust_env=False).status_code == 401
    assert len(waits(install, id_)) == 2

    # A webhook is only a hint: this one claims a result that Onfido does not have yet.
    asked = onfido.count("GET /checks/{check_id}")
    assert onfido.notify(first).status_code == 204
    eventually(lambda: onfido.count("GET /checks/{check_id}") > asked)
    assert install.status(id_)["status"] == "checking"

    onfido.finish(first), onfido.finish(second)
    install.reaches(id_, "approved")
    assert onfido.notify(first).status_code == onfido.notify("unknown-check").status_code == 204
    assert len(onfido.checks_for(id_)) == 2 and onfido.count("POST /applicants") == 2
    assert not install.audit(id_, "check.parked")


def test_a_webhook_that_overtakes_the_worker_is_not_lost(install, onfido):
    onfido.finish_after_s = None
    onfido.fail("GET /checks/{check_id}", Fault("hang"), Fault("hang"))
    id_ = install.submit(application(), documents())
    eventually(lambda: onfido.count("GET /checks/{check_id}") == 2)
    for check in onfido.checks_for(id_):
        onfido.finish(check["id"])
    onfido.heal()  # each worker now hears "in progress"
    install.reaches(id_, "approved")


def test_a_check_that_never_finishes_goes_to_review_at_the_policys_limit(install, onfido):
    onfido.finish_after_s = None
    tenant = new_tenant(install, onboarding={"max_parked_hours": 1e-9})
    case = install.case(install.submit(application(), documents(), tenant), tenant=tenant)
    assert case["reason_codes"] == ["vendor_never_finished"]


def test_an_outage_parks_and_then_pays_once(install, onfido):
    onfido.fail("POST /checks", Fault(429, "1"), Fault(429, "1"))
    tenant = new_tenant(install, onboarding={"provider_tries": 1})
    id_ = install.submit(application(), documents(), tenant)
    install.reaches(id_, "approved", tenant)
    assert install.audit(id_, "check.parked")
    assert len(onfido.checks_for(id_)) == 2 and onfido.count("POST /documents") == 2


def test_kill_9_in_mid_call_neither_pays_nor_opens_twice(install, onfido, bank):
    bank.fail(core.OPEN, Fault("hang"))
    opening = install.submit(application(), documents())
    eventually(lambda: bank.accounts_of(opening))
    onfido.fail("POST /checks", Fault("hang"), Fault("hang"))
    checking = install.submit(application(), documents())
    eventually(lambda: len(onfido.checks_for(checking)) == 2)

    install.kill("identity", "address", "accounts")
    for id_ in (opening, checking):
        install.reaches(id_, "approved", timeout_s=120)
        assert (len(onfido.checks_for(id_)), len(bank.accounts_of(id_))) == (2, 1)
    assert onfido.count("GET /checks") == 2


def test_a_watchman_hit_goes_to_review(install, watchman, bank):
    watchman.add("Orla Thistlewood", "90001")
    id_ = install.submit(application("Thistlewood", "Orla"), documents())
    hits = install.case(id_)["hits"]
    assert {(hit["list"], hit["entry_id"]) for hit in hits} == {("ofac_sdn", "90001")}
    assert not bank.accounts_of(id_)


def test_an_unclear_opening_waits_for_a_person_who_may_resend_it(install, bank):
    bank.fail(core.OPEN, Fault("reset"))
    id_ = install.submit(application(), documents())
    eventually(lambda: bank.count(core.FIND_OPENING) >= 2)
    install.sql("UPDATE bank_instructions SET settles_at = now() WHERE subject = %s", id_)
    staff = install.http("review", "admin")
    (item,) = eventually(
        lambda: [i for i in staff.get("/v1/operations").json()["items"] if i["subject"] == id_]
    )
    assert item["detail"]["reason_code"] == "bank_answer_unclear" and bank.count(core.OPEN) == 1

    staff.post(f"/v1/operations/{item['id']}/resolution", json={"resolution": "resend"})
    install.reaches(id_, "approved")
    assert len(bank.accounts_of(id_)) == 1


def test_a_shadow_neither_decides_nor_delays_and_its_disagreements_are_reported(install, onfido):
    # The real address check finds that this bill is to somebody else; the pretend Onfido does not.
    tenant = new_tenant(
        install, address={"shadow_provider": "local"}, sanctions={"shadow_provider": "nobody"}
    )
    with install.frozen("shadow"):
        id_ = install.submit(application("Elsewhere", "Bram"), documents(), tenant)
        install.reaches(id_, "approved", tenant)
    compared = "SELECT 1 FROM shadow_results WHERE tenant = %s"
    # Sanctions runs twice: again for the holder whom identity read.
    eventually(lambda: len(install.sql(compared, tenant)) == 3)

    address, sanctions = install.kyc("providers", "report", "--tenant", tenant)
    assert (address["shadow"], address["compared"], address["shadow_stricter"]) == ("local", 1, 1)
    assert (sanctions["agree"], sanctions["no_result"]) == (0, 2)
    listed = install.run("providers", "disagreements", "--tenant", tenant, "--check", "address")
    assert id_ in listed.stdout and "address_name_mismatch" in listed.stdout
    assert len(install.audit(id_, "check.completed")) == 4
    assert install.status(id_, tenant)["status"] == "approved"
