"""How long each class of data is kept."""

from typing import Self

from pydantic import NonNegativeFloat, model_validator

from kyc_shared.policy.section import Section


class RetentionPolicy(Section):
    statutory_years: NonNegativeFloat
    document_years: NonNegativeFloat
    decision_record_years: NonNegativeFloat
    checkpoint_days: NonNegativeFloat

    @model_validator(mode="after")
    def _outlasts_the_statute(self) -> Self:
        if not self.statutory_years <= self.document_years <= self.decision_record_years:
            raise ValueError("needs statutory_years <= document_years <= decision_record_years")
        return self
