"""The local provider, on the shared stack's real vault."""

import io
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from PIL import Image

from kyc_checks.address.backtest import rejudge
from kyc_checks.address.local import LocalAddress
from kyc_checks.job import Job
from kyc_cli.samples import bill
from kyc_shared.application import Address, Application
from kyc_shared.events.applications import Inputs
from kyc_shared.events.checks import CheckRequested, CheckResult
from kyc_shared.evidence import DocumentEvidence
from kyc_shared.ids import new_id
from kyc_shared.policy import Policy, read_policy
from kyc_shared.reasons import catalogue
from tests.support.stack import PDF, application

HOME = Address(lines=["12 MG Road"], city="Bengaluru", postal_code="560001", country="IN")
COMPANY = {"reference": "c", "company": {"name": "Tea Ltd"}, "related_parties": [{"name": "A B"}]}


@pytest.fixture
async def check(platform):
    provider = LocalAddress(platform)

    async def run(content, declared=None):
        box = platform.vault.create("address-tests", new_id("app"))
        documents = await box.put_files({"proof_of_address": content} if content else {})
        inputs = Inputs(kind="person", details="details", documents=documents)
        request = CheckRequested(
            check="address",
            attempt=1,
            inputs=inputs,
            inputs_digest="d",
            policy_version="p",
            list_seq=0,
        )
        declared = Application(**declared or application("Rao", address=HOME))
        job = Job(platform, request, read_policy(), box, declared)
        report = await provider.examine(job)
        assert catalogue().keys() >= set(report.reason_codes)
        assert all(catalogue()[code].advice for code in report.unreadable.values())
        return job, report

    yield run
    await provider.decoders.close()


async def test_a_pass_keeps_what_was_read_and_where(check):
    job, report = await check(bill("Ms Ada Rao", HOME))
    assert (report.status, report.reason_codes) == ("pass", [])
    evidence = DocumentEvidence(**report.evidence)
    fields = {field.name: field for field in evidence.fields}
    assert (fields["name"].read, fields["name"].declared) == ("Ms Ada Rao", "Ada Rao")
    assert fields["postal_code"].read == "560001" and all(f.agrees for f in evidence.fields)
    assert (evidence.document_type, evidence.issuer) == ("utility_bill", "Utopia Power Ltd")
    page = Image.open(io.BytesIO(await job.box.file(evidence.previews[0].file))).convert("L")
    for name in ("name", "address", "issued_on"):
        box = [
            edge * size for edge, size in zip(fields[name].place.box, page.size * 2, strict=True)
        ]
        assert page.crop(box).getextrema()[0] < 100, f"no ink where the {name} should be"


async def test_what_cannot_be_checked_is_inconclusive(check):
    invalid = HOME.model_copy(update={"region": "Kerala"})
    for content, declared, code, resend in [
        (None, COMPANY, "address_not_declared", False),
        (None, None, "proof_of_address_missing", True),
        (PDF, None, "file_damaged", True),
        (bill("Ada Rao", invalid), application("Rao", address=invalid), "address_invalid", False),
    ]:
        _, report = await check(content, declared)
        assert (report.status, report.reason_codes) == ("inconclusive", [code])
        assert report.unreadable == ({"proof_of_address": code} if resend else {})


@pytest.mark.parametrize(
    ("name", "days_old", "change", "was", "would_be"),
    [
        ("Ada Rao", 70, {"max_age_months": 2}, "pass", "fail"),
        ("Ada Rao", 100, {"max_age_days": 120}, "fail", "pass"),
        ("Eve Rao", 100, {"max_age_days": 120}, "fail", "fail"),
        ("A Rao", 5, {"accept_initials": False}, "pass", "inconclusive"),
        ("Ada Rao", 5, {"document_types": ["payslip"]}, "pass", "inconclusive"),
    ],
)
async def test_a_result_is_judged_again_under_another_policy(
    check, name, days_old, change, was, would_be
):
    job, report = await check(bill(name, HOME, days_old=days_old))
    past = {"check": "address", "attempt": 1, "inputs_digest": "d", "policy_version": "p"}
    result = CheckResult(**report.compact(job, "local"), **past, completed_at=datetime.now(UTC))
    other = replace(job, policy=Policy.over_default({"address": change}))
    assert [report.status, await rejudge(job, result)] == [was, was]
    assert await rejudge(other, result) == would_be
