"""Changes to the customer book."""

from kyc_shared.events import topics
from kyc_shared.events.accounts import Outcome
from kyc_shared.events.envelope import Payload


class CustomerApproved(Payload):
    """An application was approved, for a new customer or a renewal. The subject is its ID."""

    type = "customer.approved"
    topic = topics.MONITORING
    consumers = ("monitoring",)

    outcome: Outcome


class RenewalRejected(Payload):
    """An application that would have renewed a customer was rejected. The subject is its ID."""

    type = "customer.renewal_rejected"
    topic = topics.MONITORING
    consumers = ("monitoring",)

    outcome: Outcome
    had_hits: bool


class RenewalDue(Payload):
    """A customer must be verified again, so intake invites them. The subject is the customer."""

    type = "customer.renewal_due"
    topic = topics.INVITATIONS
    consumers = ("intake",)

    reference: str  # the customer's own
    renewal: int  # 1 for the first
