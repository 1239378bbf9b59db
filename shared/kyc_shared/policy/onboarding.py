"""How long onboarding waits for providers and for the bank."""

from pydantic import Field, PositiveFloat

from kyc_shared.policy.section import Section


class OnboardingPolicy(Section):
    provider_timeout_s: PositiveFloat
    provider_tries: int = Field(ge=1, le=10)
    max_parked_hours: PositiveFloat
    bank_reply_timeout_s: PositiveFloat
    max_replacements: int = Field(ge=0)
    upgrade_in_flight: bool
