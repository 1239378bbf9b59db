"""The services by name. Each module has `async def run(platform)`."""

SERVICES = {
    "intake": "kyc_intake.service",
    "orchestrator": "kyc_orchestrator.service",
    "identity": "kyc_checks.identity.service",
    "address": "kyc_checks.address.service",
    "sanctions": "kyc_checks.sanctions.service",
    "shadow": "kyc_checks.shadow",
    "review": "kyc_review.service",
    "monitoring": "kyc_monitoring.service",
    "signals": "kyc_monitoring.signals.service",
    "briefing": "kyc_briefing.service",
    "webhooks": "kyc_intake.webhooks.service",
    "accounts": "kyc_accounts.service",
    "sandbox-bank": "kyc_accounts.sandbox_bank",
}

# The sandbox bank stands in for the bridge to a real one.
LOCAL = tuple(name for name in SERVICES if name != "accounts")
