"""Screens with Moov's Watchman (API v2), which fetches the public lists by itself.

An approval claims that every list in force was screened. So a list that Watchman lacks, or that
changed here after Watchman last fetched it, is screened by the local matcher.
"""

import asyncio
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic_settings import SettingsConfigDict

from kyc_checks.job import Job
from kyc_checks.providers import Outage
from kyc_checks.sanctions.parties import owner, to_screen
from kyc_checks.sanctions.report import ScreeningReport
from kyc_checks.vendors.api import VendorApi
from kyc_screening import Hit, Screener, Subject, Watchlist
from kyc_screening.model import Birth, Entry, Kind, Name
from kyc_shared import lists
from kyc_shared.events.checks import Screening
from kyc_shared.events.envelope import Token
from kyc_shared.hits import CaseHit
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.lists import ListVersion
from kyc_shared.parties import Party, case_hit
from kyc_shared.platform import Platform
from kyc_shared.remote import RemoteSettings
from kyc_shared.screeners import valid_until

OUR_NAMES = {
    "us_ofac": "ofac_sdn",
    "us_non_sdn": "ofac_non_sdn",
    "un_csl": "un",
    "eu_csl": "eu",
    "uk_csl": "uk",
}
PEP_LISTS = {"opensanctions_peps"}
MAX_RESULTS = 100  # Watchman's own limit, best first

CHANGED_SINCE = (
    "SELECT DISTINCT list FROM list_changes WHERE tenant IN ($1, '*') AND changed_at > $2"
)


class WatchmanSettings(RemoteSettings):
    model_config = SettingsConfigDict(env_prefix="KYC_WATCHMAN_")


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class ListInfo(_Reply):
    lists: dict[Token, int]
    list_hashes: dict[str, Token] | None = None
    started_at: AwareDatetime


class Details(_Reply):
    alt_names: list[str] | None = None
    birth_date: datetime | None = None


class Sanctions(_Reply):
    programs: list[str] | None = None


class Match(_Reply):
    name: str
    source_list: str
    source_id: str = Field(alias="sourceID")
    match: float
    person: Details | None = None
    business: Details | None = None
    organization: Details | None = None
    sanctions_info: Sanctions | None = None

    def entry(self) -> Entry:
        details = self.person or self.business or self.organization or Details()
        born = details.birth_date
        kind: Kind = "pep" if self.source_list in PEP_LISTS else "sanction"
        return Entry(
            self.source_id,
            (Name(self.name), *(Name(alias, "strong") for alias in details.alt_names or ())),
            "person" if self.person else "organisation",
            kind,
            births=(Birth(born.date(), born.date()),) if born else (),
            programs=tuple((self.sanctions_info or Sanctions()).programs or ()),
        )


class Matches(_Reply):
    entities: list[Match] | None  # null is none; a reply without the key is no answer


class Watchman:
    def __init__(self, platform: Platform) -> None:
        settings = WatchmanSettings.load()
        token = settings.token and settings.token.get_secret_value()
        self._api = VendorApi(settings, {"Authorization": f"Bearer {token}"} if token else {})
        self._platform, self.concurrency = platform, settings.concurrency
        self._loaded: dict[tuple[str, str], tuple[ListVersion, Watchlist]] = {}
        self._loading = asyncio.Lock()

    async def examine(self, job: Job) -> ScreeningReport:
        info = await self._api.call(job, "GET", "/v2/listinfo", ListInfo)
        try:
            screening, own_lists = await self._coverage(job, info)
        except lists.ListsUnusable as fault:
            raise Outage(fault.reason_code) from None
        parties = await to_screen(job)
        hits = await self._search(job, parties, screening)
        if own_lists:
            screener = Screener(own_lists, job.policy.sanctions.threshold)
            for party in parties:
                for hit in screener.screen(party.subject):
                    found = case_hit(job.platform.keyring, owner(job), party, hit)
                    hits.setdefault((party, hit.list, hit.entry.id), found)
        return ScreeningReport(screening, list(hits.values()))

    async def _coverage(self, job: Job, info: ListInfo) -> tuple[Screening, list[Watchlist]]:
        """What this screening can claim, and the lists that we must screen ourselves for it."""
        pool, hashes = self._platform.pool, info.list_hashes or {}
        theirs = {
            OUR_NAMES.get(name, name): hashes.get(name, "unknown")[:32]
            for name, entries in info.lists.items()
            if entries
        }
        if not theirs:
            raise Outage("list_missing")
        ours = await lists.in_force(pool, job.tenant)
        # A shadow is there to show what Watchman would miss.
        changed = [] if job.shadow else await pool.fetch(CHANGED_SINCE, job.tenant, info.started_at)
        covered = theirs.keys() - {row["list"] for row in changed}
        own = {each: at for each, at in ours.refreshed_at.items() if each.name not in covered}
        watchlists = [await self._load(each) for each in own]
        fetched = {
            ListVersion(ALL_TENANTS, *each): info.started_at for each in theirs.items()
        } | own
        sanctions = (theirs.keys() - PEP_LISTS) | {w.name for w in watchlists if w.has_sanctions}
        until = valid_until(ours._replace(refreshed_at=fetched), sanctions, job.policy.sanctions)
        versions = {each.name: each.version for each in fetched}
        return Screening(list_seq=ours.seq, valid_until=until, lists=versions), watchlists

    async def _load(self, stored: ListVersion) -> Watchlist:
        async with self._loading:
            known = self._loaded.get(stored[:2])
            if known is None or known[0] != stored:
                watchlist = await lists.read_entries(self._platform.objects, stored)
                await asyncio.to_thread(Screener, [watchlist])  # builds its index
                known = self._loaded[stored[:2]] = stored, watchlist
        return known[1]

    async def _search(
        self, job: Job, parties: list[Party], screening: Screening
    ) -> dict[tuple[Party, str, str], CaseHit]:
        floor = job.policy.sanctions.watchman_min_match
        found: list[tuple[Party, Match]] = []
        for party in parties:
            for query in _queries(party.subject):
                query |= {"minMatch": floor, "limit": MAX_RESULTS}
                reply = await self._api.call(job, "GET", "/v2/search", Matches, params=query)
                found += [(party, match) for match in reply.entities or () if match.match >= floor]
        hits: dict[tuple[Party, str, str], CaseHit] = {}
        for party, match in sorted(found, key=lambda each: -each[1].match):
            name = OUR_NAMES.get(match.source_list, match.source_list)
            why = f"Watchman scored this {match.match:.2f}; the policy's minimum is {floor:.2f}."
            version = screening.lists.get(name, "unknown")
            hit = Hit(name, version, match.entry(), match.match, match.name, why, ())
            found_hit = case_hit(job.platform.keyring, owner(job), party, hit)
            by_watchman = found_hit.model_copy(update={"matcher_version": "watchman"})
            hits.setdefault((party, name, match.source_id), by_watchman)
        return hits


def _queries(subject: Subject) -> list[dict[str, Any]]:
    """Watchman compares only within one type, and a detail can lower its score as well as raise it.

    So the name is always searched alone too, and the better score counts.
    """
    if subject.type != "person":
        return [{"name": subject.name, "type": kind} for kind in ("business", "organization")]
    by_name = {"name": subject.name, "type": "person"}
    details = {"birthDate": str(subject.birth)} if subject.birth else {}
    if subject.identifiers and subject.nationalities:
        details["gov_passport"] = f"{subject.nationalities[0]}:{subject.identifiers[0]}"
    return [by_name, by_name | details] if details else [by_name]
