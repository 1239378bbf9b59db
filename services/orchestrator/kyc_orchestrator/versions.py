"""The graph's versions. A paused thread resumes under the rules of the one that it started on.

A release may add nodes, optional state keys and a new row here. It never renames a waiting node or
changes an old row, because stored threads depend on both.
"""

from kyc_shared.events.checks import Check

REQUIRED_CHECKS: dict[int, tuple[Check, ...]] = {
    1: ("identity", "address", "sanctions"),
}


def latest() -> int:
    return max(REQUIRED_CHECKS)
