"""What the stream windows tell monitoring."""

from kyc_shared.events import topics
from kyc_shared.events.envelope import Code, Payload, Token


class SignalRaised(Payload):
    """Many applications share a device, contact or address. The subject is the earliest."""

    type = "signal.raised"
    topic = topics.MONITORING
    consumers = ("monitoring",)

    kind: Code
    value: Token  # a keyed hash
    applications: list[Token]
