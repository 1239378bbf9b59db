"""Requests to the three checks, and their compact results."""

from datetime import datetime
from typing import Literal, get_args

from kyc_shared.events import topics
from kyc_shared.events.applications import Inputs, Part
from kyc_shared.events.envelope import Code, Compact, Payload, Token

Check = Literal["identity", "address", "sanctions"]
CHECKS: tuple[Check, ...] = get_args(Check)
# The uploads that each check reads.
DOCUMENTS: dict[Check, tuple[Part, ...]] = {
    "identity": ("identity_document", "identity_document_back", "selfie"),
    "address": ("proof_of_address",),
    "sanctions": (),
}
CheckStatus = Literal["pass", "fail", "inconclusive", "vendor_error"]


class CheckRequested(Payload):
    """The orchestrator wants one check run. The subject is the application's ID."""

    type = "check.requested"

    check: Check
    attempt: int
    inputs: Inputs
    inputs_digest: Token
    policy_version: Token
    # For sanctions: the list change to screen through, at least, and the vault references of every
    # DocumentHolder whom identity has read.
    list_seq: int
    holders: list[Token] = []
    parked_since: datetime | None = None

    def route(self) -> tuple[str, tuple[str, ...]]:
        return topics.check_requests(self.check), (self.check,)


class HitRef(Compact):
    """A possible match. Who and what matched is in the vault, in the `hits` evidence."""

    # A keyed hash of the subject's details and the entry's identifying details: the same hit
    # keeps its ID until either changes.
    id: Token
    kind: Literal["sanction", "pep"]


class Screening(Compact):
    """Proof that a screening ran to its end, and of how current it is."""

    list_seq: int
    valid_until: datetime | None = None  # when the first of its lists goes stale
    lists: dict[Token, Token] = {}  # version by list


class Finding(Compact):
    """What a check concluded."""

    # Wider than CheckStatus, so that a value this release does not know reaches an analyst.
    status: Code
    reason_codes: list[Code] = []
    evidence: dict[Code, Token] = {}  # vault references, by name
    provider: Code
    vendor_reference: Token | None = None
    # The documents to send again, each with the reason code that says what was wrong.
    unreadable: dict[Part, Code] = {}
    holder: Token | None = None  # identity: the vault reference of the DocumentHolder read
    linked: list[Token] = []  # identity: other applications with the same document
    hits: list[HitRef] = []
    screening: Screening | None = None


class CheckResult(Finding):
    check: Check
    attempt: int
    inputs_digest: Token
    policy_version: Token
    completed_at: datetime


class CheckCompleted(Payload):
    """A check ended. The subject is the application's ID."""

    type = "check.completed"
    topic = topics.CHECK_RESULTS
    consumers = ("orchestrator",)

    result: CheckResult
