"""The identity provider that reads the document and compares the faces on this machine."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import cast

import structlog

from kyc_checks.documents import DocumentReport
from kyc_checks.identity.evidence import evidence_of
from kyc_checks.identity.rules import judge
from kyc_checks.job import Job
from kyc_checks.providers import Outage
from kyc_documents.decoders import Decoders
from kyc_documents.errors import Unreadable
from kyc_documents.identity.examiner import SELFIE, Examination, examine_document, examine_selfie
from kyc_documents.identity.faces import FaceModels
from kyc_documents.identity.model import Facts, Identity
from kyc_documents.mrz.countries import codes
from kyc_shared.aadhaar_keys import trusted_keys
from kyc_shared.application import DocumentHolder
from kyc_shared.errors import Unavailable
from kyc_shared.events.applications import Part
from kyc_shared.events.checks import DOCUMENTS
from kyc_shared.face_models import ensure_face_models
from kyc_shared.platform import Platform

MISSING: dict[Part, str] = {"identity_document": "document_missing", "selfie": "selfie_missing"}

log = structlog.get_logger()


class LocalIdentity:
    def __init__(self, platform: Platform) -> None:
        self._live = platform.settings.environment == "live"
        self._trusted_keys = trusted_keys()
        self._models: FaceModels | None = None
        self._finding_models = asyncio.Lock()
        self._decoders = Decoders(cpu_s=25, wall_s=45)
        self.concurrency = self._decoders.size

    async def examine(self, job: Job) -> DocumentReport:
        applicant, policy = job.application.applicant, job.policy.identity
        files = {
            part: content for part in DOCUMENTS["identity"] if (content := await job.document(part))
        }
        if applicant is None and not files:
            return DocumentReport("inconclusive", ["company_needs_analyst"])
        examined = await self._examine(job, cast(dict[str, bytes], files))
        facts = examined.facts
        if applicant:
            facts.unreadable.update({p: code for p, code in MISSING.items() if p not in files})
        verdict = judge(facts, applicant, policy, datetime.now(UTC).date(), live=self._live)
        evidence = await evidence_of(examined, verdict, applicant, policy, job.box)
        identity = facts.identity
        return DocumentReport(
            verdict.status,
            verdict.reason_codes,
            cast(dict[Part, str], facts.unreadable),
            evidence.model_dump(mode="json"),
            holder=holder_of(identity) if identity and identity.name else None,
            document_key=document_key_of(identity) if identity else None,
        )

    async def _examine(self, job: Job, files: dict[str, bytes]) -> Examination:
        person, today = job.application.applicant, datetime.now(UTC).date()
        declared = (person.given_names, person.family_name) if person else None
        models = await self._face_models()
        sides = {part: content for part, content in files.items() if part != SELFIE}
        examined = await self._decode(
            sides, partial(examine_document, sides, declared, models, self._trusted_keys, today)
        )
        if SELFIE not in files:
            return examined
        call = partial(examine_selfie, files[SELFIE], examined.portrait, models)
        return examined.with_selfie(await self._decode([SELFIE], call))

    async def _decode(self, parts: Iterable[str], call: Callable[[], Examination]) -> Examination:
        try:
            return await self._decoders.run(call)
        except Unreadable as fault:  # the decoder died, or passed a limit
            return Examination(Facts(unreadable=dict.fromkeys(parts, fault.reason_code)))

    async def _face_models(self) -> FaceModels:
        """Without its models the check waits, and in the end goes to an analyst."""
        async with self._finding_models:
            if self._models is None:
                try:
                    self._models = FaceModels(*await asyncio.to_thread(ensure_face_models))
                except Unavailable as fault:
                    log.error("face_models_missing", detail=str(fault))
                    raise Outage("face_models_missing") from None
            return self._models


def holder_of(identity: Identity) -> DocumentHolder:
    return DocumentHolder(
        name=identity.name,
        date_of_birth=identity.date_of_birth,
        nationality=codes().get(identity.nationality or ""),
        document_number=identity.document_number,
        expires_on=identity.expires_on,
    )


def document_key_of(identity: Identity) -> str | None:
    """Only an Aadhaar's last four digits are known, and thousands of people share those."""
    number = identity.document_number
    if number and number.startswith("XXXX "):
        born = identity.date_of_birth.year if identity.date_of_birth else identity.year_of_birth
        return f"{number} {identity.name} {born}"
    return number
