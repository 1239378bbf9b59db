"""When customers are screened and verified again, and what the stream windows look for."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from kyc_shared.application import Country
from kyc_shared.events.accounts import RiskTier
from kyc_shared.policy.section import Section

MAX_SIGNAL_WINDOW_HOURS = 168
SharedLimit = Annotated[int, Field(ge=2, le=200)]


class RiskRule(Section):
    """Gives its tier to a customer who meets every condition that it states."""

    tier: RiskTier
    kind: Literal["person", "company"] | None = None
    countries: list[Country] = []  # any nationality or country of address, of any subject
    approval: Literal["automatic", "analyst", "import"] | None = None


class MonitoringPolicy(Section):
    rescreen_every_days: PositiveFloat
    renew_low_risk_years: PositiveFloat
    renew_medium_risk_years: PositiveFloat
    renew_high_risk_years: PositiveFloat
    # The first rule that fits gives the tier. A customer whom none fits is high risk.
    risk_rules: list[RiskRule] = [
        RiskRule(tier="high", kind="company"),
        RiskRule(tier="medium", approval="analyst"),
        RiskRule(tier="low", approval="automatic"),
    ]
    # A rescreen of everyone that would open more cases than this waits for an admin.
    bulk_cases_without_release: NonNegativeInt = 500
    # A list version is quarantined if it shrinks by more than this, or loses this share of aliases.
    max_shrink_share: float = Field(default=0.05, gt=0, le=1)
    max_lost_alias_share: float = Field(default=0.2, gt=0, le=1)
    # This many applications that share one value within the window open a case.
    signal_window_hours: int = Field(default=24, ge=1, le=MAX_SIGNAL_WINDOW_HOURS)
    applications_per_device: SharedLimit = 5
    applications_per_contact: SharedLimit = 5
    applications_per_address: SharedLimit = 10
    # A surge is this many in ten minutes, at `surge_factor` times the rate of the six hours before.
    surge_approvals: PositiveInt = 200
    surge_vendor_errors: PositiveInt = 10
    surge_factor: float = Field(default=3, ge=1)
