"""What Onfido is sent, and what its reports come to."""

import io
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

from kyc_checks.providers import ProviderFault, Providers
from kyc_shared.reasons import catalogue
from tests.support.loopback import Fault
from tests.support.onfido import CONSIDER
from tests.support.stack import application
from tests.vendors.conftest import documents
from tests.vendors.jobs import PHOTO, PHOTOS, new_job, run

DOCUMENT, FACE, BILL = "document", "facial_similarity_photo", "proof_of_address"
ADDRESS_COMPARED = "breakdown.data_comparison.breakdown.address"


def days_ago(days):
    return str(datetime.now(UTC).date() - timedelta(days))


def changing(name, changes):
    """Sets fields of one report, each named by its path with dots."""

    def edit(report, applicant):
        for path, value in changes.items() if report["name"] == name else ():
            *above, last = path.split(".")
            node = report
            for step in above:
                node = node.setdefault(step, {})
            node[last] = value
            if value is None:
                del node[last]

    return edit


@pytest.mark.parametrize(
    ("name", "changes", "status", "code"),
    [
        (DOCUMENT, CONSIDER | {"sub_result": "suspected"}, "fail", "vendor_suspects_forgery"),
        (DOCUMENT, CONSIDER | {"sub_result": "caution"}, "inconclusive", "vendor_not_clear"),
        (DOCUMENT, CONSIDER | {"sub_result": "rejected"}, "inconclusive", "vendor_could_not_read"),
        (DOCUMENT, {"result": None}, "inconclusive", "vendor_not_clear"),
        (DOCUMENT, {"properties.last_name": "OTHERWISE"}, "fail", "name_mismatch"),
        (DOCUMENT, {"properties.date_of_birth": "1980-01-01"}, "fail", "birth_date_mismatch"),
        (DOCUMENT, {"properties.date_of_expiry": days_ago(2)}, "fail", "document_expired"),
        (DOCUMENT, {"properties.document_type": "tax_id"}, "fail", "document_type_not_accepted"),
        (DOCUMENT, {"properties": None}, "inconclusive", "name_not_read"),
        (FACE, CONSIDER, "inconclusive", "vendor_face_not_clear"),
        (FACE, {"breakdown": None}, "inconclusive", "vendor_face_not_clear"),
        (BILL, {"result": "unidentified"}, "inconclusive", "vendor_not_clear"),
        (BILL, {"breakdown": None}, "inconclusive", "vendor_comparison_missing"),
        (BILL, {"breakdown.image_integrity": CONSIDER}, "inconclusive", "vendor_could_not_read"),
        (BILL, {ADDRESS_COMPARED: CONSIDER}, "inconclusive", "address_mismatch"),
        (BILL, {"properties.issue_date": days_ago(99)}, "inconclusive", "proof_of_address_too_old"),
        (BILL, {"properties.issue_date": None}, "inconclusive", "proof_of_address_undated"),
    ],
)  # fmt: skip
async def test_only_a_clear_report_that_meets_the_policy_passes(
    platform, onfido, name, changes, status, code
):
    onfido.edit = changing(name, changes)
    report = await run(await new_job(platform, "address" if name == BILL else "identity"), "onfido")
    assert report.status == status and code in report.reason_codes
    assert set(report.reason_codes) <= catalogue().keys()
    assert bool(report.unreadable) == (code == "vendor_could_not_read")


@pytest.mark.parametrize(("ahead", "codes"), [(1, []), (3, ["proof_of_address_dated_in_future"])])
async def test_a_bill_may_be_dated_in_a_later_time_zone(platform, onfido, ahead, codes):
    onfido.edit = changing(BILL, {"properties.issue_date": days_ago(-ahead)})
    assert (await run(await new_job(platform, "address"), "onfido")).reason_codes == codes


async def test_liveness_counts_only_if_it_was_tested(platform, onfido):
    job = await new_job(platform, "identity")
    report = await run(job, "onfido")
    assert (report.status, report.liveness_tested) == ("pass", True)
    assert (report.holder.name, report.holder.nationality) == ("ADA SPECIMEN", "IN")
    onfido.edit = changing(FACE, {"breakdown.visual_authenticity": None})
    assert not (await run(job, "onfido")).liveness_tested


async def test_the_analyst_sees_what_was_flagged(platform, onfido):
    flagged = CONSIDER | {"breakdown": {"digital_tampering": CONSIDER}}
    onfido.edit = changing(DOCUMENT, CONSIDER | {"breakdown.visual_authenticity": flagged})
    report = await run(await new_job(platform, "identity"), "onfido")
    assert "visual authenticity: digital tampering" in report.evidence["notes"][0]


async def test_an_aadhaar_number_is_masked(platform, onfido):
    card = {"document_type": "national_identity_card", "date_of_expiry": None}
    card["document_numbers"] = [{"type": "document_number", "value": "999941057058"}]
    onfido.edit = changing(DOCUMENT, {f"properties.{name}": value for name, value in card.items()})
    report = await run(await new_job(platform, "identity"), "onfido")
    assert report.status == "pass" and "99994105" not in str(report)
    assert "identity_document" in report.evidence["masked_parts"]


async def test_a_live_install_refuses_onfidos_sandbox_before_it_uploads(platform, onfido):
    onfido.sandbox = True
    with pytest.raises(ProviderFault, match="vendor_sandbox"):
        await run(await new_job(platform, "identity"), "onfido")
    assert len(onfido.calls) == 1


@pytest.mark.parametrize("what", ["check", "report"])
async def test_what_was_withdrawn_is_no_pass(platform, onfido, what):
    job = await new_job(platform, "identity")
    check_id = (await run(job, "onfido")).vendor_reference
    if what == "check":
        onfido.checks[check_id]["status"] = "withdrawn"
    else:
        onfido.edit = changing(FACE, {"status": "cancelled"})
    with pytest.raises(ProviderFault, match="vendor_withdrew"):
        await run(job, "onfido")


async def test_awkward_names_and_addresses_are_sent_in_a_form_that_onfido_takes(
    platform, onfido, monkeypatch
):
    address = {"lines": ["Flat *2", "a", "b", "c", "d"], "city": "Prishtinë", "country": "XK"}
    declared = application('Dwi "Ayu"', "", address=address)
    await run(await new_job(platform, "address", declared), "onfido")
    monkeypatch.setenv("KYC_ONFIDO_PRIVACY_NOTICES_READ", "true")
    both_sides = PHOTOS | {"identity_document_back": PHOTO}
    await run(await new_job(platform, "identity", declared, both_sides), "onfido")
    for_address, for_identity = (call.body for call in onfido.called("POST /applicants"))
    assert for_address["address"]["line3"] == "b, c, d"
    assert not {"dob", "consents"} & for_address.keys()
    assert "address" not in for_identity and for_identity["consents"]
    assert len(onfido.called("POST /checks")[1].body["document_ids"]) == 2


async def test_files_are_converted_or_asked_for_again_and_a_bad_one_costs_nothing(platform, onfido):
    providers, webp = Providers(platform, "identity"), io.BytesIO()
    Image.open(io.BytesIO(documents()["identity_document"])).save(webp, "WEBP", method=0)

    async def examine(**files):
        sent = {part: content for part, content in (PHOTOS | files).items() if content}
        return await run(await new_job(platform, "identity", documents=sent), "onfido", providers)

    assert (await examine(selfie=None)).unreadable == {"selfie": "selfie_missing"}
    broken = await examine(identity_document=b"%PDF-1.7\n" + bytes(5000))
    assert broken.unreadable == {"identity_document": "file_damaged"}
    onfido.fail("POST /live_photos", Fault(422))
    assert (await examine()).unreadable == {"selfie": "vendor_could_not_read"}
    assert onfido.count("POST /checks") == 0
    oversized = documents()["identity_document"] + bytes(3_000_000)
    for content in (webp.getvalue(), oversized):
        assert (await examine(identity_document=content)).status == "pass"
    await providers.get("onfido").decoders.close()
