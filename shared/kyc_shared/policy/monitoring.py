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
    risk_rules: list[RiskRule]
    bulk_cases_without_release: NonNegativeInt
    max_shrink_share: float = Field(gt=0, le=1)
    max_lost_alias_share: float = Field(gt=0, le=1)
    signal_window_hours: int = Field(ge=1, le=MAX_SIGNAL_WINDOW_HOURS)
    applications_per_device: SharedLimit
    applications_per_contact: SharedLimit
    applications_per_address: SharedLimit
    surge_approvals: PositiveInt
    surge_vendor_errors: PositiveInt
    surge_factor: float = Field(ge=1)
