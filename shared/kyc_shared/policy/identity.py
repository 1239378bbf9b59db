"""What the identity check accepts."""

from typing import Self

from pydantic import Field, model_validator

from kyc_documents.identity.model import DocumentType
from kyc_shared.events.checks import CheckStatus
from kyc_shared.policy.section import CheckSection


class IdentityPolicy(CheckSection):
    accept_still_photos: bool
    minimum_age: int = Field(ge=0)
    face_pass: float = Field(gt=0, le=1)
    face_fail: float = Field(ge=0, le=1)
    document_types: tuple[DocumentType, ...]
    accept_omitted_middle_names: bool

    def face_status(self, similarity: float) -> CheckStatus:
        if similarity >= self.face_pass:
            return "pass"
        return "fail" if similarity < self.face_fail else "inconclusive"

    @model_validator(mode="after")
    def _thresholds_are_in_order(self) -> Self:
        if self.face_fail > self.face_pass:
            raise ValueError("face_fail must not be above face_pass")
        return self
