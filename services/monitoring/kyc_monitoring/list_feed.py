"""Takes the list versions and deltas that providers publish on `kyc.list-feed`."""

import asyncio
import hashlib
import tempfile
from pathlib import Path
from typing import Any

import structlog

from kyc_monitoring import feeds
from kyc_monitoring.feeds import FeedSettings, FetchFailed
from kyc_screening import BadInput, Entry, Watchlist, read_list
from kyc_screening.dates import parse_birth
from kyc_screening.readers.draft import Draft
from kyc_shared import lists
from kyc_shared.db import is_outage
from kyc_shared.errors import Invalid
from kyc_shared.events import Event, topics
from kyc_shared.events.lists import FeedEntry, ListDelta, ListPublished
from kyc_shared.lists import ListsUnusable, ListVersion
from kyc_shared.loops import through_outages
from kyc_shared.messaging.consumer import apply
from kyc_shared.messaging.subscription import Subscription
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.monitoring import deliveries
from kyc_shared.monitoring.deliveries import Commit, Delivery, Origin
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

NAME = "list-feed"

log = structlog.get_logger()


class OutOfStep(Invalid):
    """A delta does not follow the revision in force, so applying it would leave a gap."""


class ListFeed:
    def __init__(self, platform: Platform, settings: FeedSettings) -> None:
        self._platform, self._settings = platform, settings

    async def run(self) -> None:
        types = (ListPublished, ListDelta)
        await Subscription(self._platform, NAME, [topics.LIST_FEED], types).run(self._take)

    async def _take(self, events: list[Event[Any]]) -> None:
        """One at a time, because each delta builds on the one before."""
        for event in events:
            while not await through_outages(self._deliver, event):
                pass

    async def _deliver(self, event: Event[Any]) -> bool:
        """False if another version came into force meanwhile."""
        query = "SELECT true FROM inbox WHERE event_id = $1 AND consumer = $2"
        if await self._platform.pool.fetchval(query, event.id, NAME):
            return True
        commit, overtaken = await self._examine(event), False

        async def handle(tx: Transaction, _: list[Event[Any]]) -> None:
            nonlocal overtaken
            try:
                await commit(tx)
            except deliveries.Overtaken:
                overtaken = True
                await tx.db.execute(
                    "DELETE FROM inbox WHERE event_id = $1 AND consumer = $2", event.id, NAME
                )

        await apply(self._platform, NAME, [event], handle)
        return not overtaken

    async def _examine(self, event: Event[ListPublished | ListDelta]) -> Commit:
        data = event.data
        origin = Origin(event.tenant, "feed", f"sender:{event.id.partition(':')[0]}")
        try:
            watchlist = await self._watchlist(event.tenant, data)
            if not watchlist.entries:
                raise BadInput("the list has no entries")
            watchlist.published = data.published or watchlist.published
            return await deliveries.examine(self._platform, origin, watchlist, data.revision)
        except (BadInput, FetchFailed, Invalid, ListsUnusable) as fault:
            cause = "out_of_step" if isinstance(fault, OutOfStep) else "unreadable"
            refused = Delivery(data.list, causes={cause: str(fault).replace("\0", "")})
        except Exception as error:
            if is_outage(error):
                raise
            # An outsider's event must never stop the service that screens the book.
            log.error("list_feed_failed", event_id=event.id, **describe(error))
            refused = Delivery(data.list, causes={"unreadable": "it could not be processed"})
        return lambda tx: deliveries.quarantine(tx, origin, refused)

    async def _watchlist(self, tenant: str, data: ListPublished | ListDelta) -> Watchlist:
        if isinstance(data, ListPublished):
            if data.entries is None:
                return await self._fetch(data)
            return Watchlist(data.list, _entries(data.entries).values())
        version, age = await deliveries.version_in_force(self._platform, tenant, data.list)
        if version is None or age.revision != data.revision - 1:
            raise OutOfStep(
                f"it is a delta to revision {data.revision - 1}, which is not the one in force; "
                "the provider must publish the whole list"
            )
        stored = ListVersion(tenant, data.list, version)
        before = await lists.read_entries(self._platform.objects, stored)
        entries = {entry.id: entry for entry in before.entries} | _entries(data.upserted)
        for id_ in data.removed:
            entries.pop(id_, None)
        return Watchlist(data.list, entries.values())

    async def _fetch(self, data: ListPublished) -> Watchlist:
        url, allowed = str(data.url), self._settings.list_provider_urls.split()
        # A sender may publish lists; that gives it no say in where this install connects.
        if not any(url.startswith(prefix.rstrip("/") + "/") for prefix in allowed):
            raise Invalid("its address is not under any in KYC_LIST_PROVIDER_URLS")
        with tempfile.TemporaryDirectory(prefix="kyc-list-") as folder:
            path = Path(folder) / data.list
            await feeds.download(self._settings, url, path, {}, redirects=False)
            return await asyncio.to_thread(_read_verified, path, data)


def _read_verified(path: Path, data: ListPublished) -> Watchlist:
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != data.sha256:
            raise BadInput("the file does not have the hash that the provider signed")
    try:
        return read_list(path, data.list)
    except BadInput as fault:
        raise BadInput(feeds.cause_of(fault, path)) from None


def _entries(given: tuple[FeedEntry, ...]) -> dict[str, Entry]:
    entries = {each.id: _entry(each) for each in given}
    if len(entries) < len(given):
        raise BadInput("two entries have the same ID")
    return entries


def _entry(given: FeedEntry) -> Entry:
    draft = Draft(given.id, given.type, given.kind, given.gender, programs=list(given.programs))
    draft.add_name(given.name, "primary")
    for alias in given.aliases:
        draft.add_name(alias, "strong")
    for alias in given.weak_aliases:
        draft.add_name(alias, "weak")
    draft.births += map(parse_birth, given.birth_dates)
    for country in given.nationalities:
        draft.add_nationality(country)
    for number in given.identifiers:
        draft.add_identifier(number)
    draft.remarks.append(given.remarks)
    return draft.entry()
