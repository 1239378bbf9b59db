"""The services by name. Each module has `async def run(platform)`."""

from importlib.util import find_spec
from pathlib import Path


def _exists(module: str) -> bool:
    package, *path = module.split(".")
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent.joinpath(*path).with_suffix(".py").exists()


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
LOCAL = tuple(name for name in SERVICES if name != "accounts" and _exists(SERVICES[name]))
