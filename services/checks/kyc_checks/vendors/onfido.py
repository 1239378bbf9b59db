"""Identity and address checks by Onfido (API v3.6): make an applicant, upload, pay, then wait."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel, PositiveFloat
from pydantic_settings import SettingsConfigDict

from kyc_checks.documents import DocumentReport
from kyc_checks.job import Job
from kyc_checks.providers import ProviderFault
from kyc_checks.vendors.api import Refused, VendorApi
from kyc_checks.vendors.ledger import Ledger
from kyc_checks.vendors.onfido_reports import (
    SIDES,
    Report,
    judge_address,
    judge_identity,
    send_again,
)
from kyc_checks.vendors.uploads import fit
from kyc_documents.decoders import Decoders
from kyc_documents.errors import Unreadable
from kyc_documents.mrz.countries import alpha_3
from kyc_shared.application import Applicant
from kyc_shared.errors import Invalid
from kyc_shared.events.applications import Part
from kyc_shared.events.envelope import Token
from kyc_shared.platform import Platform
from kyc_shared.remote import RemoteSettings

DOCUMENT_BYTES = range(2 * 1024, 3_000_000)
PHOTO_BYTES = range(32 * 1024, 10_000_000)
FILE_REFUSED = (413, 415, 422)
FORBIDDEN_IN_NAMES, FORBIDDEN_IN_LINES = r'[!#$%*=<>;{}"]', r"[!$%^*=<>]"


class OnfidoSettings(RemoteSettings):
    model_config = SettingsConfigDict(env_prefix="KYC_ONFIDO_")

    poll_s: PositiveFloat = 30  # the soonest that a check is asked about, if no webhook comes
    # That your applicants accept Onfido's privacy notices is yours to say, so it is never assumed.
    privacy_notices_read: bool = False


class Made(BaseModel):
    id: Token
    sandbox: bool = False


class Check(Made):
    status: str


class Checks(BaseModel):
    checks: list[Check]


class Reports(BaseModel):
    reports: list[Report]


class SendAgain(Exception):
    def __init__(self, part: Part, reason_code: str) -> None:
        self.part, self.reason_code = part, reason_code


class _Onfido:
    report_names: tuple[str, ...]
    parts: dict[Part, str | None]  # each upload, and the reason code if it is missing

    def __init__(self, platform: Platform) -> None:
        self._settings = settings = OnfidoSettings.load()
        if not settings.token:
            raise Invalid("KYC_ONFIDO_TOKEN is not set.")
        token = settings.token.get_secret_value()
        self._api = VendorApi(settings, {"Authorization": f"Token token={token}"})
        self.decoders = Decoders()
        self.concurrency = settings.concurrency

    def judge(self, job: Job, reports: dict[str, Report]) -> DocumentReport:
        raise NotImplementedError

    async def examine(self, job: Job) -> DocumentReport:
        person, sent = job.application.applicant, job.request.inputs.documents
        if person is None:
            return DocumentReport("inconclusive", ["company_needs_analyst"])
        if missing := {
            part: code for part, code in self.parts.items() if code and part not in sent
        }:
            return send_again(missing)
        ledger = Ledger(job, "onfido")
        applicant_id = await ledger.free("applicant", partial(self._add_applicant, job, person))
        try:
            files = {
                part: await ledger.free(part, partial(self._upload, job, applicant_id, part))
                for part in self.parts
                if part in sent
            }
        except SendAgain as fault:
            return send_again({fault.part: fault.reason_code})
        check_id = await ledger.paid(
            "check",
            partial(self._add_check, job, applicant_id, files),
            partial(self._find_check, job, applicant_id),
            self._api.settle_s,
        )
        check = await self._api.call(job, "GET", f"/checks/{check_id}", Check)
        _refuse_sandbox(job, check)
        if check.status == "withdrawn":
            raise ProviderFault("vendor_withdrew")
        if check.status != "complete":
            raise await ledger.pending("check", self._settings.poll_s)
        found = await self._api.call(job, "GET", "/reports", Reports, params={"check_id": check_id})
        complete = {each.name: each for each in found.reports if each.status == "complete"}
        if not complete.keys() >= set(self.report_names):
            raise ProviderFault("vendor_withdrew")
        return replace(self.judge(job, complete), vendor_reference=check_id)

    async def _add_applicant(self, job: Job, person: Applicant) -> str:
        address, country = person.address, alpha_3(person.address.country)
        body: dict[str, Any] = {
            # Onfido needs both names, even of a person who has only one.
            "first_name": re.sub(FORBIDDEN_IN_NAMES, " ", person.given_names or person.family_name),
            "last_name": re.sub(FORBIDDEN_IN_NAMES, " ", person.family_name),
            "location": {"country_of_residence": country},
        }
        if self._settings.privacy_notices_read:
            body["consents"] = [{"name": "privacy_notices_read", "granted": True}]
        if job.request.check == "identity":
            body["dob"] = person.date_of_birth.isoformat()
        else:
            lines = [re.sub(FORBIDDEN_IN_LINES, " ", line) for line in address.lines]
            lines[2:] = [", ".join(lines[2:])]
            given = {f"line{n}": line for n, line in enumerate(lines, 1)}
            given |= {"town": address.city, "state": address.region or ""}
            body["address"] = {name: value for name, value in given.items() if value}
            body["address"] |= {"postcode": address.postal_code or "", "country": country}
        made = await self._api.call(job, "POST", "/applicants", Made, json=body)
        _refuse_sandbox(job, made)
        return made.id

    async def _upload(self, job: Job, applicant_id: str, part: Part) -> str:
        content, person = await job.document(part), job.application.applicant
        assert content is not None and person is not None
        path, sizes, form = "/live_photos", PHOTO_BYTES, {"applicant_id": applicant_id}
        if part != "selfie":
            path, sizes, form["type"] = "/documents", DOCUMENT_BYTES, "unknown"
            if part in SIDES:
                form["side"] = SIDES[part]
            else:
                form["issuing_country"] = alpha_3(person.address.country)
        try:
            file = await fit(self.decoders, content, sizes)
            made = await self._api.call(job, "POST", path, Made, data=form, files={"file": file})
        except Unreadable as fault:
            raise SendAgain(part, fault.reason_code) from None
        except Refused as refusal:
            if refusal.status in FILE_REFUSED:
                raise SendAgain(part, "vendor_could_not_read") from None
            raise
        return made.id

    async def _add_check(self, job: Job, applicant_id: str, files: dict[Part, str]) -> str:
        body = {
            "applicant_id": applicant_id,
            "report_names": self.report_names,
            "tags": [job.application_id],
        }
        if sides := [files[part] for part in files if part in SIDES]:
            body["document_ids"] = sides
        return (await self._api.call(job, "POST", "/checks", Made, json=body)).id

    async def _find_check(self, job: Job, applicant_id: str) -> str | None:
        """Each run has an applicant of its own, so any check of that applicant is this run's."""
        query = {"applicant_id": applicant_id}
        found = await self._api.call(job, "GET", "/checks", Checks, params=query)
        return found.checks[0].id if found.checks else None


class OnfidoIdentity(_Onfido):
    report_names = ("document", "facial_similarity_photo")
    parts = {
        "identity_document": "document_missing",
        "identity_document_back": None,
        "selfie": "selfie_missing",
    }

    def judge(self, job: Job, reports: dict[str, Report]) -> DocumentReport:
        return judge_identity(job, reports["document"], reports["facial_similarity_photo"])


class OnfidoAddress(_Onfido):
    report_names = ("proof_of_address",)
    parts = {"proof_of_address": "proof_of_address_missing"}

    def judge(self, job: Job, reports: dict[str, Report]) -> DocumentReport:
        return judge_address(job, reports["proof_of_address"])


def _refuse_sandbox(job: Job, made: Made) -> None:
    """Onfido's sandbox clears almost anything."""
    if made.sandbox and job.platform.settings.environment == "live":
        raise ProviderFault("vendor_sandbox")
