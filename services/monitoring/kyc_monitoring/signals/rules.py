"""What each event counts towards, and when a count is worth a person's attention."""

from typing import Any, TypedDict

from kyc_shared.events import Event
from kyc_shared.events.applications import ApplicationSubmitted
from kyc_shared.events.checks import CheckCompleted
from kyc_shared.events.customers import CustomerApproved
from kyc_shared.policy.monitoring import MonitoringPolicy

SURGES = ("approval_surge", "vendor_error_surge")
SURGE_BUCKET_S = 120
RECENT_BUCKETS = 5
BASELINE_BUCKETS = 180
MAX_LINKED = 200
COUNTED = (ApplicationSubmitted, CustomerApproved, CheckCompleted)


class Mark(TypedDict):
    """One application or check, counted once under one value."""

    tenant: str
    kind: str
    value: str
    member: str


def marks_of(event: Event[Any]) -> list[Mark]:
    member, values = event.subject, {}
    match event.data:
        case ApplicationSubmitted(inputs=inputs, signals=signals) if not inputs.renews:
            values = signals
        case CustomerApproved(outcome=outcome) if outcome.automatic:
            values = {"approval_surge": "applications"}
        case CheckCompleted(result=result) if result.status == "vendor_error":
            member, values = event.id, {"vendor_error_surge": result.check}
    return [
        Mark(tenant=event.tenant, kind=kind, value=value, member=member)
        for kind, value in values.items()
    ]


def key_of(mark: Mark) -> str:
    return f"{mark['tenant']}/{mark['kind']}/{mark['value']}"


def is_worth_a_case(kind: str, applications: int, policy: MonitoringPolicy) -> bool:
    """At the limit and at each doubling of it, because new evidence restarts the case's review."""
    limits = {"device": policy.applications_per_device, "address": policy.applications_per_address}
    times, rest = divmod(applications, limits.get(kind, policy.applications_per_contact))
    return rest == 0 and times.bit_count() == 1


def surge_minimum(kind: str, policy: MonitoringPolicy) -> int:
    return policy.surge_approvals if kind == "approval_surge" else policy.surge_vendor_errors
