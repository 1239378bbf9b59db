"""When customers are screened and verified again."""

from pydantic import PositiveFloat

from kyc_shared.policy.section import Section


class MonitoringPolicy(Section):
    rescreen_every_days: PositiveFloat
    renew_low_risk_years: PositiveFloat
    renew_medium_risk_years: PositiveFloat
    renew_high_risk_years: PositiveFloat
