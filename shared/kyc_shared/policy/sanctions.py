"""Which lists a screening needs, and how close a match must be."""

from datetime import timedelta

from pydantic import Field, PositiveFloat

from kyc_shared.policy.section import CheckSection


class SanctionsPolicy(CheckSection):
    required_lists: list[str]
    max_list_age_hours: PositiveFloat
    max_age_hours_by_list: dict[str, PositiveFloat]
    # The same name with nothing else known scores 0.95, and must always be a hit.
    threshold: float = Field(gt=0, le=0.95)
    watchman_min_match: float = Field(gt=0, le=1)

    def max_age(self, list_name: str) -> timedelta:
        return timedelta(hours=self.max_age_hours_by_list.get(list_name, self.max_list_age_hours))
