"""Screeners for the lists in force, and how long their results hold."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from kyc_screening import Screener, Watchlist
from kyc_shared.events.checks import Screening
from kyc_shared.lists import InForce, ListsUnusable, ListVersion, in_force, read_entries
from kyc_shared.platform import Platform
from kyc_shared.policy.sanctions import SanctionsPolicy

# How long a screening waits for a new version to load, before the one before it serves instead.
LOAD_WAIT_S = 3.0


def valid_until(lists: InForce, sanctions_lists: set[str], policy: SanctionsPolicy) -> datetime:
    """When the first required list goes stale. Raises if one is missing, or is stale already.

    A policy that names no list requires every sanctions list that is loaded, and at least one.
    """
    refreshed_at = {stored.name: at for stored, at in lists.refreshed_at.items()}
    required = set(policy.required_lists) or sanctions_lists
    if not required:
        raise ListsUnusable("list_missing", "No sanctions list is loaded.")
    if missing := ", ".join(sorted(required - refreshed_at.keys())):
        raise ListsUnusable("list_missing", f"The policy requires {missing}, which is not loaded.")
    until, name = min((refreshed_at[name] + policy.max_age(name), name) for name in required)
    if until <= lists.at:
        raise ListsUnusable("list_stale", f"The list {name} is stale. Fetch or import it again.")
    return until


@dataclass(frozen=True)
class Current:
    screener: Screener
    screening: Screening  # what a result from this screener can truthfully claim


class Screeners:
    """Gives a process the screener for each tenant's lists in force. Make one, and keep it."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._loads: dict[ListVersion, asyncio.Task[Watchlist]] = {}
        self._serving: dict[str, tuple[InForce, list[Watchlist]]] = {}
        self._wanted: dict[str, InForce] = {}

    async def current(self, tenant: str, policy: SanctionsPolicy, min_seq: int = 0) -> Current:
        """A screener that reflects at least the change `min_seq`. Raises `ListsUnusable`."""
        latest = self._wanted[tenant] = await in_force(self._platform.pool, tenant)
        loads = [self._load(stored) for stored in latest.refreshed_at]
        before = self._serving.get(tenant)
        if loading := [load for load in loads if not load.done()]:
            can_serve = before and before[0].seq >= min_seq
            _, loading_still = await asyncio.wait(
                loading, timeout=LOAD_WAIT_S if can_serve else None
            )
            if before and loading_still:
                return _current(before[0]._replace(at=latest.at), before[1], policy)
        watchlists = [load.result() for load in loads]
        if not before or before[0].seq <= latest.seq:
            self._serving[tenant] = latest, watchlists
        if before and before[0].seq != latest.seq:
            self._forget_replaced()
        return _current(latest, watchlists, policy)

    def _load(self, stored: ListVersion) -> asyncio.Task[Watchlist]:
        async def load() -> Watchlist:
            watchlist = await read_entries(self._platform.objects, stored)
            await asyncio.to_thread(Screener, [watchlist])  # builds the list's index, once
            return watchlist

        task = self._loads.get(stored)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            task = self._loads[stored] = asyncio.create_task(load())
        return task

    def _forget_replaced(self) -> None:
        """Free replaced versions, even those last used by a tenant that has since been idle."""
        newest = {
            stored[:2]: stored
            for lists in sorted(self._wanted.values(), key=lambda lists: lists.seq)
            for stored in lists.refreshed_at
        }
        keep = set(newest.values())
        self._loads = {stored: task for stored, task in self._loads.items() if stored in keep}
        self._serving = {
            tenant: serving
            for tenant, serving in self._serving.items()
            if keep.issuperset(serving[0].refreshed_at)
        }


def _current(lists: InForce, watchlists: list[Watchlist], policy: SanctionsPolicy) -> Current:
    sanctions_lists = {each.name for each in watchlists if each.has_sanctions}
    screening = Screening(
        list_seq=lists.seq,
        valid_until=valid_until(lists, sanctions_lists, policy),
        lists={each.name: each.version for each in watchlists},
    )
    return Current(Screener(watchlists, policy.threshold), screening)
