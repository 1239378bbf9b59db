"""The review queue's deadlines."""

from pydantic import PositiveFloat

from kyc_shared.policy.section import Section


class ReviewPolicy(Section):
    claim_minutes: PositiveFloat
    hit_due_hours: PositiveFloat
    due_hours: PositiveFloat
    expire_after_days: PositiveFloat
    alert_overdue_hours: PositiveFloat
