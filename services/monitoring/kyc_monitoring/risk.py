"""A customer's risk tier, and when it makes them due to be verified again."""

from collections.abc import Iterable
from datetime import timedelta

from kyc_shared.events.accounts import RiskTier
from kyc_shared.policy.monitoring import MonitoringPolicy

DAYS_IN_YEAR = 365.25


def tier_of(
    policy: MonitoringPolicy, kind: str, approval: str, countries: Iterable[str | None]
) -> RiskTier:
    countries = set(countries)
    for rule in policy.risk_rules:
        if (
            rule.kind in (None, kind)
            and rule.approval in (None, approval)
            and (not rule.countries or countries.intersection(rule.countries))
        ):
            return rule.tier
    return "high"


def renewal_intervals(policy: MonitoringPolicy) -> dict[RiskTier, timedelta]:
    years: dict[RiskTier, float] = {
        "low": policy.renew_low_risk_years,
        "medium": policy.renew_medium_risk_years,
        "high": policy.renew_high_risk_years,
    }
    return {tier: timedelta(days=count * DAYS_IN_YEAR) for tier, count in years.items()}
