"""Replacing documents and correcting details, through the API."""

from kyc_intake import amendments
from kyc_intake.uploads import Upload
from kyc_shared.application import Application
from kyc_shared.auth import Caller
from kyc_shared.messaging.transaction import Transaction
from tests.intake.helpers import amend, attempts, holds_only, ok, refused
from tests.support.stack import DOCUMENTS, JPEG, PDF, application, eventually


def in_review(stack, tenant, declared):
    id_ = stack.submit(declared, tenant=tenant)
    return id_, stack.reaches(id_, "in_review", tenant)


def test_an_unreadable_document_is_replaced_and_only_its_check_runs(stack, client, tenant):
    id_, status = in_review(stack, tenant, application("Address-Unreadable"))
    assert status["replaceable_documents"] == ["proof_of_address"]
    assert "blurred" in status["advice"]["proof_of_address"]
    assert "selfie: cannot be replaced" in refused(amend(client, id_, selfie=JPEG), 409)
    assert ok(amend(client, id_, proof_of_address=PDF + b"2"), 202)["status"] == "checking"
    ok(amend(client, id_, proof_of_address=PDF + b"2"), 200)
    stack.case(id_, tenant=tenant, round_=2)
    assert attempts(stack, id_) == {"identity": 1, "address": 2, "sanctions": 1}
    assert holds_only(stack, id_, *DOCUMENTS.values(), PDF + b"2")


def test_a_new_identity_document_may_bring_its_back(stack, client, tenant):
    id_, _ = in_review(stack, tenant, application("Identity-Unreadable"))
    refused(amend(client, id_, identity_document_back=JPEG), 409)
    ok(amend(client, id_, identity_document=JPEG, identity_document_back=JPEG), 202)


def test_corrected_details_run_all_three_checks(stack, client, tenant):
    declared = application("Identity-Unreadable")
    id_, _ = in_review(stack, tenant, declared)
    assert "keeps the reference" in refused(amend(client, id_, application()), 422)
    ok(amend(client, id_, application("Corrected", reference=declared["reference"])), 202)
    stack.case(id_, tenant=tenant, round_=2)
    assert attempts(stack, id_) == {"identity": 2, "address": 2, "sanctions": 2}


def test_nothing_is_replaced_unless_it_is_wanted(stack, client, tenant):
    declared = application("Sanctions-Hit")
    id_, status = in_review(stack, tenant, declared)
    assert status["replaceable_documents"] == []
    renamed = application("Other", reference=declared["reference"])
    assert "not waiting" in refused(amend(client, id_, renamed, selfie=JPEG), 409)
    assert holds_only(stack, id_, *DOCUMENTS.values())


def test_replacements_are_limited_and_the_last_is_kept_for_the_document(stack, client, tenant):
    declared = application("Address-Inconclusive")
    id_, _ = in_review(stack, tenant, declared)
    asked = {"check": "address", "new_document": True}
    for round_, left in enumerate([5, 4, 3, 2, 1], 1):
        case = stack.case(id_, tenant=tenant, round_=round_)
        ok(stack.decide(case, "request_more", tenant=tenant, **asked), 202)
        assert stack.reaches(id_, "action_needed", tenant)["replacements_left"] == left
        if left == 1:
            renamed = application("Other", reference=declared["reference"])
            assert "One change is left" in refused(amend(client, id_, renamed), 409)
        ok(amend(client, id_, proof_of_address=PDF), 202)
    case = stack.case(id_, tenant=tenant, round_=6)
    refused(stack.decide(case, "request_more", tenant=tenant, **asked), 409)
    refused(amend(client, id_, proof_of_address=PDF + b"6"), 409)


async def test_the_bank_never_reads_a_correction_that_was_not_checked(
    stack, platform, tenant, monkeypatch
):
    declared = application("Identity-Unreadable")
    id_, _ = in_review(stack, tenant, declared)
    case = stack.case(id_, tenant=tenant)
    # Intake admits a correction, but the approval overtakes its event.
    monkeypatch.setattr(Transaction, "emit", lambda *arguments: None)
    late = Application(**application("Unchecked", reference=declared["reference"]))
    await amendments.amend(platform, Caller(tenant, "c", "client"), id_, Upload(late, {}))
    ok(stack.decide(case, "approve", tenant=tenant), 202)
    eventually(lambda: stack.audit(id_, "event.ignored"))
    refused(stack.http("intake", "bank", tenant=tenant).get(f"/v1/applications/{id_}/details"), 409)
