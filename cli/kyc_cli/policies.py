"""Reads a policy that is to come into force."""

from kyc_checks.registry import PROVIDERS
from kyc_shared.errors import Invalid
from kyc_shared.policy import Policy, read_policy


def read_usable_policy(source: str, base: Policy | None = None) -> Policy:
    """A misspelt provider would send every application to review, so it is refused here."""
    policy = read_policy(source, base)
    for check, providers in PROVIDERS.items():
        known, section = sorted(providers.keys() - {"sandbox"}), getattr(policy, check)
        for name in (section.provider, section.shadow_provider or section.provider):
            if name not in known:
                raise Invalid(
                    f"{source}: {check} has no provider {name!r}, only {', '.join(known)}"
                )
    return policy
