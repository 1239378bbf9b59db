"""Restricting and releasing a customer's account. The subject is the customer's ID."""

from typing import Literal

from kyc_shared.events import topics
from kyc_shared.events.accounts import AccountNumber
from kyc_shared.events.envelope import Payload, Token


class _Instruction(Payload):
    topic = topics.ACCOUNTS

    customer_id: Token
    reference: str  # the client's own ID: an imported customer may have no account number here
    account_number: AccountNumber | None = None
    idempotency_key: Token
    # Rises with each instruction for one customer. Never apply one below the last applied.
    sequence: int


class AccountRestricted(_Instruction):
    """An analyst confirmed a sanctions match: block the account."""

    type = "account.restricted"


class AccountReleased(_Instruction):
    """A person lifted the restriction."""

    type = "account.released"


class RestrictionApplied(Payload):
    """From the bank: the restriction or release with this key is in effect."""

    type = "restriction.applied"
    topic = topics.BANK_REPLIES
    consumers = ("monitoring",)

    idempotency_key: Token


class RestrictionResolved(Payload):
    """Operations staff settled a restriction or release that the bank did not acknowledge."""

    type = "restriction.resolved"
    topic = topics.MONITORING
    consumers = ("monitoring",)

    idempotency_key: Token
    resolution: Literal["applied", "resend"]
    person: str


class RestrictionReviewed(Payload):
    """A senior lifts a restriction, or sends the matches behind it back to the analysts."""

    type = "restriction.reviewed"
    topic = topics.MONITORING
    consumers = ("monitoring",)

    action: Literal["release", "reopen"]
    person: str
    justification: Token  # a vault reference
