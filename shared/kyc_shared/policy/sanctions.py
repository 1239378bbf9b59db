"""Which lists a screening needs, and how close a match must be."""

from pydantic import Field, PositiveFloat

from kyc_shared.policy.section import CheckSection


class SanctionsPolicy(CheckSection):
    required_lists: list[str]
    max_list_age_hours: PositiveFloat
    threshold: float = Field(gt=0, le=1)
