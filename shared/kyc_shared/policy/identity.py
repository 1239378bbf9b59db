"""What the identity check accepts."""

from pydantic import Field

from kyc_shared.policy.section import CheckSection


class IdentityPolicy(CheckSection):
    accept_still_photos: bool
    minimum_age: int = Field(ge=0)
    face_pass: float = Field(gt=0, le=1)
    face_fail: float = Field(ge=0, le=1)
