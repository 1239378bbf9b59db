"""The Kafka topics, and which of them outside systems use."""

APPLICATIONS = "kyc.applications"
CHECK_RESULTS = "kyc.check-results"
CASES = "kyc.cases"
DECISIONS = "kyc.decisions"
LISTS = "kyc.lists"
MONITORING = "kyc.monitoring"
BRIEFS = "kyc.briefs"
SHADOW = "kyc.shadow"
INVITATIONS = "kyc.invitations"
ACCOUNTS = "kyc.accounts"
BANK_REPLIES = "kyc.bank-replies"
LIST_FEED = "kyc.list-feed"


def check_requests(check: str) -> str:
    return f"kyc.checks.{check}"


OUTWARD = frozenset({ACCOUNTS})
INBOUND = frozenset({BANK_REPLIES, LIST_FEED})
ALL = (
    APPLICATIONS,
    *map(check_requests, ("identity", "address", "sanctions")),
    CHECK_RESULTS,
    CASES,
    DECISIONS,
    LISTS,
    MONITORING,
    BRIEFS,
    SHADOW,
    INVITATIONS,
    ACCOUNTS,
    BANK_REPLIES,
    LIST_FEED,
)
