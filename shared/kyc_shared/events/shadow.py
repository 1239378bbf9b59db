"""Requests to a shadow provider. The subject is the application's ID."""

from kyc_shared.events import topics
from kyc_shared.events.checks import CheckRequested, Finding


class ShadowRequested(CheckRequested):
    """A live check ended. Run it again with the policy's shadow provider, and compare."""

    type = "shadow.requested"

    live: Finding

    def route(self) -> tuple[str, tuple[str, ...]]:
        return topics.SHADOW, ("shadow",)
