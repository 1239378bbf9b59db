"""What the address check accepts."""

from pydantic import PositiveInt

from kyc_shared.policy.section import CheckSection


class AddressPolicy(CheckSection):
    max_age_days: PositiveInt
