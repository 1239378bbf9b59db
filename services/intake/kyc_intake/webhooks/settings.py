"""What the operator decides about webhooks."""

from typing import Annotated

from pydantic import BeforeValidator, IPvAnyNetwork, PositiveFloat
from pydantic_settings import NoDecode

from kyc_shared.settings import KycSettings

HOUR_S = 3600


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


_commas = BeforeValidator(_split)


class WebhookSettings(KycSettings):
    # Private networks that may receive webhooks, such as 10.20.0.0/16.
    webhook_allowed_networks: Annotated[list[IPvAnyNetwork], NoDecode, _commas] = []
    webhook_timeout_s: PositiveFloat = 15
    # The specification's schedule: ten attempts in three days.
    webhook_retry_delays_s: Annotated[list[PositiveFloat], NoDecode, _commas] = [
        5,
        300,
        *(hours * HOUR_S for hours in (0.5, 2, 5, 10, 14, 20, 24)),
    ]
    webhook_log_days: PositiveFloat = 30
