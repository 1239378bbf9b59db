"""Which list versions look like a publisher's or a download's mistake."""

from datetime import date
from typing import NamedTuple

from kyc_screening import Entry, Watchlist
from kyc_screening.readers.us_csl import SUBLIST
from kyc_shared.monitoring.changes import Changes
from kyc_shared.policy.monitoring import MonitoringPolicy

# On a short list, a few entries are a large share and still an ordinary update.
FEW = 5
# However many it adds, a file that drops more than this is more likely another list than an update.
MAX_REPLACED_SHARE = 0.25

Causes = dict[str, str]  # a sentence, by code


class Age(NamedTuple):
    """What a version says of its own age, where it says anything."""

    published: date | None = None
    revision: int | None = None


def content_faults(
    before: Watchlist, after: Watchlist, changes: Changes, policy: MonitoringPolicy
) -> Causes:
    causes = {}
    listed = changes.listed_ids()
    removed = sum(entry.id not in listed for entry in changes.removed)
    size = len(before.entries)
    shrank = _is_sharp(removed - len(changes.added), size, policy.max_shrink_share)
    if shrank or _is_sharp(removed, size, MAX_REPLACED_SHARE):
        causes["shrunken"] = f"it drops {removed:,} of the {size:,} entries in force"
    elif vanished := _sources(before) - _sources(after):
        causes["shrunken"] = f"it drops every entry of {', '.join(sorted(vanished))}"
    gone = {entry.id for entry in changes.removed}
    new = {entry.id for entry in changes.added}
    had = sum(_aliases(entry) for entry in before.entries if entry.id not in gone)
    lost = had - sum(_aliases(entry) for entry in after.entries if entry.id not in new)
    if _is_sharp(lost, had, policy.max_lost_alias_share):
        causes["aliases_lost"] = f"its entries have lost {lost:,} of their {had:,} aliases"
    return causes


def age_faults(given: Age, in_force: Age, was_replaced: bool) -> Causes:
    """A file with no date, such as OFAC's CSV, is known to be old only if it was here before."""
    for label, new, old in zip(("date", "revision"), given, in_force, strict=True):
        if new is not None and old is not None and new != old:
            older = f"its {label} is {new}, and that of the version in force is {old}"
            return {"older": older} if new < old else {}  # type: ignore[operator]
    return {"older": "it was in force before, and has been replaced"} if was_replaced else {}


def _is_sharp(lost: int, had: int, share: float) -> bool:
    return lost > share * had and (lost > FEW or (lost > 1 and lost > had / 2))


def _aliases(entry: Entry) -> int:
    return len(entry.names) - 1


def _sources(watchlist: Watchlist) -> set[str]:
    """The sub-lists of a consolidated list, which has been published with whole ones missing."""
    firsts = {entry.programs[0] for entry in watchlist.entries if entry.programs}
    return {program for program in firsts if program.startswith(SUBLIST)}
