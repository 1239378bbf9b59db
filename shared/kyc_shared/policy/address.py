"""What the address check accepts."""

import calendar
from datetime import date, timedelta
from typing import Literal

from pydantic import Field

from kyc_shared.policy.section import CheckSection

DocumentType = Literal[
    "utility_bill", "bank_statement", "tax_notice", "payslip", "driving_licence", "invoice"
]


class AddressPolicy(CheckSection):
    max_age_days: int = Field(gt=0, le=36_500)
    max_age_months: int | None = Field(default=None, gt=0, le=1200)
    accept_initials: bool
    document_types: tuple[DocumentType, ...] | None = None

    def issued_since(self, today: date) -> date:
        """The earliest day of issue that is accepted today."""
        earliest = today - timedelta(self.max_age_days)
        if self.max_age_months is None:
            return earliest
        year, month = divmod(today.year * 12 + today.month - 1 - self.max_age_months, 12)
        day = min(today.day, calendar.monthrange(year, month + 1)[1])
        return max(earliest, date(year, month + 1, day))
