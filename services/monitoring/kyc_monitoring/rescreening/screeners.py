"""What customers are screened against: every list in force, or just the entries of one change."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from kyc_monitoring.hits import Listed
from kyc_screening import Screener, Watchlist
from kyc_shared import lists
from kyc_shared.events.checks import Screening
from kyc_shared.hits import CaseHit
from kyc_shared.keyring import Keyring
from kyc_shared.lists import ListVersion
from kyc_shared.monitoring.changes import Changes, ids_of
from kyc_shared.parties import Party, case_hit
from kyc_shared.platform import Platform


@dataclass(frozen=True)
class Sieve:
    screener: Screener | None  # a book may be imported before any list
    screening: Screening
    listed: Listed

    def hits(self, keyring: Keyring, customer_id: str, parties: Sequence[Party]) -> list[CaseHit]:
        found: dict[str, CaseHit] = {}
        for party in parties:
            for hit in self.screener.screen(party.subject) if self.screener else ():
                shown = case_hit(keyring, customer_id, party, hit)
                found.setdefault(shown.id, shown)
        return list(found.values())


def sieve_of_change(stored: ListVersion, seq: int, changes: Changes, threshold: float) -> Sieve:
    entries = Watchlist(stored.name, [*changes.added, *changes.changed])
    entries.version = stored.version
    listed = dict.fromkeys(changes.delisted_ids(), False) | dict.fromkeys(
        changes.listed_ids(), True
    )
    return Sieve(
        Screener([entries], threshold),
        Screening(list_seq=seq, lists={stored.name: stored.version}),
        lambda hit: listed.get(hit.entry_id) if hit.list == stored.name else None,
    )


class WholeLists:
    """Unlike onboarding, this takes whatever is in force: a stale list is better than none.

    The coverage report names the versions, so nothing is claimed that was not done.
    """

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._loaded: dict[tuple[str, str], tuple[Watchlist, set[str]]] = {}

    async def sieve(self, tenant: str, threshold: float) -> Sieve:
        in_force = await lists.in_force(self._platform.pool, tenant)
        loaded = {stored.name: await self._load(stored) for stored in in_force.refreshed_at}
        watchlists = [watchlist for watchlist, _ in loaded.values()]
        return Sieve(
            await asyncio.to_thread(Screener, watchlists, threshold) if watchlists else None,
            Screening(list_seq=in_force.seq, lists={w.name: w.version for w in watchlists}),
            lambda hit: hit.list in loaded and hit.entry_id in loaded[hit.list][1],
        )

    async def _load(self, stored: ListVersion) -> tuple[Watchlist, set[str]]:
        key = stored.tenant, stored.name
        if key not in self._loaded or self._loaded[key][0].version != stored.version:
            self._loaded.pop(key, None)
            watchlist = await lists.read_entries(self._platform.objects, stored)
            self._loaded[key] = watchlist, ids_of(watchlist.entries)
        return self._loaded[key]
