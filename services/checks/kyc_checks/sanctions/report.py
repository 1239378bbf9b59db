"""What a sanctions provider returns."""

from dataclasses import dataclass

from kyc_shared.events.checks import Screening
from kyc_shared.hits import CaseHit


@dataclass(frozen=True)
class ScreeningReport:
    screening: Screening
    hits: list[CaseHit]
    vendor_reference: str | None = None
