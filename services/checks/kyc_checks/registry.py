"""The providers that a policy can name. Each class takes the `Platform`."""

from kyc_shared.events.checks import Check

PROVIDERS: dict[Check, dict[str, str]] = {
    "identity": {
        "local": "kyc_checks.identity.local:LocalIdentity",
        "onfido": "kyc_checks.vendors.onfido:OnfidoIdentity",
        "sandbox": "kyc_checks.documents:SandboxDocuments",
    },
    "address": {
        "local": "kyc_checks.address.local:LocalAddress",
        "onfido": "kyc_checks.vendors.onfido:OnfidoAddress",
        "sandbox": "kyc_checks.documents:SandboxDocuments",
    },
    "sanctions": {
        "local": "kyc_checks.sanctions.local:LocalScreening",
        "watchman": "kyc_checks.vendors.watchman:Watchman",
        "sandbox": "kyc_checks.sanctions.sandbox:SandboxScreening",
    },
}
