"""The exchange with core banking. Every subject here is an application's or customer's ID."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from kyc_shared.events import topics
from kyc_shared.events.applications import Inputs
from kyc_shared.events.cases import Verdict
from kyc_shared.events.envelope import Code, Compact, Payload, Token

RiskTier = Literal["low", "medium", "high"]
AccountNumber = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9 ./_-]{0,63}$")]


def opening_key(application_id: str) -> str:
    return f"open-{application_id}"


class Outcome(Compact):
    """How an application ended: the record that outlives its checkpoints."""

    status: Literal["approved", "rejected", "expired"]
    at: datetime
    automatic: bool
    inputs: Inputs
    policy_version: Token
    account_number: AccountNumber | None = None
    holders: list[Token] = []  # each DocumentHolder that identity read, latest last
    screened_through: int = 0
    hit_verdicts: dict[Token, Verdict] = {}
    risk_tier: RiskTier | None = None  # set when the decision itself fixes it


class AccountRequested(Payload):
    """Open an account. A repeat has the same idempotency key, and must open no second one."""

    type = "account.requested"
    topic = topics.ACCOUNTS

    application_id: Token
    idempotency_key: Token
    kind: Literal["person", "company"]
    risk_tier: RiskTier | None = None


class AccountOpened(Payload):
    """The bank's account number is on record, and the application is approved."""

    type = "account.opened"
    topic = topics.ACCOUNTS

    application_id: Token
    account_number: AccountNumber


class AccountCreated(Payload):
    """From the bank: the account exists."""

    type = "account.created"
    topic = topics.BANK_REPLIES
    consumers = ("orchestrator",)

    idempotency_key: Token
    account_number: AccountNumber


class AccountRefused(Payload):
    """From the bank: it did not open the account, or cannot tell whether it did."""

    type = "account.refused"
    topic = topics.BANK_REPLIES
    consumers = ("orchestrator",)

    idempotency_key: Token
    reason_code: Code = Field(default="refused", description="A code, never free text.")


class OpeningResolved(Payload):
    """Operations staff settled an opening that the bank left unclear."""

    type = "opening.resolved"
    topic = topics.DECISIONS
    consumers = ("orchestrator",)

    resolution: Literal["opened", "not_opened", "resend"]
    account_number: AccountNumber | None = None
    person: str
