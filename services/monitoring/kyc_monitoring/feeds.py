"""Fetches the publishers' files, on a schedule or when asked."""

import asyncio
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx
from pydantic import PositiveFloat, PositiveInt

from kyc_screening import BadInput, Watchlist, read_list
from kyc_shared import alerts, lists
from kyc_shared.errors import Invalid, KycError
from kyc_shared.ids import ALL_TENANTS, digest
from kyc_shared.monitoring import deliveries
from kyc_shared.monitoring.deliveries import Delivery, Origin
from kyc_shared.platform import Platform
from kyc_shared.remote import LOOPBACK, retry_after_s
from kyc_shared.settings import KycSettings

_OFAC = "https://sanctionslistservice.ofac.treas.gov/api/PublicationPreview/exports"
PUBLISHERS = {
    "ofac_sdn": f"{_OFAC}/SDN.XML",
    "ofac_non_sdn": f"{_OFAC}/CONSOLIDATED.XML",
    "un": "https://scsanctions.un.org/resources/xml/en/consolidated.xml",
    # The token is the one that the Commission publishes for everyone.
    "eu": "https://webgate.ec.europa.eu/fsd/fsf/public/files/xmlFullSanctionsList_1_1/content"
    "?token=dG9rZW4tMjAxNw",
    "uk": "https://sanctionslist.fcdo.gov.uk/docs/UK-Sanctions-List.xml",
    "us_csl": "https://data.trade.gov/downloadable_consolidated_screening_list/v1/consolidated.csv",
}

TRIES = 4
MAX_PAUSE_S = 60
SILENCE_S, DOWNLOAD_S = 60, 1800

# Whoever moves the time on makes the fetch, so that any number of workers make one.
TAKE_TURN = """
INSERT INTO list_fetches AS f (list, tried_at) VALUES ($1, now())
ON CONFLICT (list) DO UPDATE SET tried_at = now()
WHERE f.tried_at <= now() - make_interval(secs => $2) RETURNING true
"""

# Validators count only for the address that gave them, and while their version is in force.
VALIDATORS = """
SELECT etag, last_modified, version, entries
FROM list_fetches JOIN lists_in_force USING (tenant, list, version)
     JOIN list_versions USING (tenant, list, version)
WHERE list = $1 AND address_digest = $2
"""

REMEMBER = """
INSERT INTO list_fetches (list, address_digest, etag, last_modified, version, tried_at)
VALUES ($1, $2, $3, $4, $5, now())
ON CONFLICT (list) DO UPDATE SET address_digest = $2, etag = $3, last_modified = $4, version = $5
"""


class FeedSettings(KycSettings):
    # Such as `ofac_sdn un internal=https://lists.example/internal.csv`. With none, nothing is
    # fetched on a schedule.
    list_feeds: str = ""
    list_fetch_every_minutes: PositiveFloat = 15
    list_fetch_retry_s: PositiveFloat = 2  # the first pause; each later one is twice as long
    list_max_mb: PositiveInt = 1024
    # The addresses below which a provider's `list.published` may point, separated by spaces.
    list_provider_urls: str = ""


class FetchFailed(KycError):
    """The publisher gave no file."""

    def __init__(self, cause: str, *, lasting: bool = False, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.lasting, self.wait_s = lasting, wait_s


def addresses(feeds: list[str]) -> dict[str, str]:
    """Each feed is the name of a publisher's list, or `NAME=URL`."""
    found = {}
    for feed in feeds:
        name, _, url = feed.strip(",").partition("=")
        if not url and name not in PUBLISHERS:
            known = ", ".join(PUBLISHERS)
            raise Invalid(f"{name!r} is not one of {known}. Name any other feed as NAME=URL.")
        found[lists.check_name(name)] = url or PUBLISHERS[name]
    return found


async def update(
    platform: Platform, settings: FeedSettings, name: str, url: str, actor: str
) -> Delivery:
    """Fetch one list and deliver it. A failure raises an alert as well as `FetchFailed`."""
    try:
        return await _update(platform, settings, name, url, Origin(ALL_TENANTS, "fetch", actor))
    except (FetchFailed, Invalid) as fault:
        async with platform.transaction() as tx:
            alerts.raise_alert(tx, ALL_TENANTS, "list_fetch_failed", name, cause=str(fault))
        raise FetchFailed(f"{name}: {fault}") from None


async def update_due(platform: Platform, settings: FeedSettings, name: str, url: str) -> None:
    if await platform.pool.fetchval(TAKE_TURN, name, 60 * settings.list_fetch_every_minutes):
        await update(platform, settings, name, url, "scheduler")


async def _update(
    platform: Platform, settings: FeedSettings, name: str, url: str, origin: Origin
) -> Delivery:
    known = await platform.pool.fetchrow(VALIDATORS, name, digest(url))
    conditions = {"If-None-Match": known[0], "If-Modified-Since": known[1]} if known else {}
    with tempfile.TemporaryDirectory(prefix="kyc-list-") as folder:
        path = Path(folder) / name
        response = await download(settings, url, path, conditions)
        if known and response.status_code == httpx.codes.NOT_MODIFIED:
            stored = lists.ListVersion(ALL_TENANTS, name, known["version"])
            async with platform.transaction() as tx:
                if await lists.hold_version(tx, ALL_TENANTS, name) == stored.version:
                    await deliveries.refresh(tx, stored, origin.actor)
            return Delivery(name, stored.version, "unchanged", known["entries"])
        delivery = await deliver_file(platform, origin, path, name)
    if delivery.serves:
        validators = response.headers.get("etag"), response.headers.get("last-modified")
        await platform.pool.execute(REMEMBER, name, digest(url), *validators, delivery.version)
    return delivery


async def deliver_file(
    platform: Platform, origin: Origin, path: Path, name: str | None, **options: Any
) -> Delivery:
    """A file that cannot be read is quarantined if it is known which list it was meant to be."""
    try:
        watchlist: Watchlist = await asyncio.to_thread(read_list, path, name, **options)
    except BadInput as fault:
        name = name or fault.list_name
        if name is None:
            raise Invalid(str(fault)) from None
        unreadable = Delivery(lists.check_name(name), causes={"unreadable": cause_of(fault, path)})
        async with platform.transaction() as tx:
            return await deliveries.quarantine(tx, origin, unreadable)
    return await deliveries.deliver(platform, origin, watchlist)


def cause_of(fault: BadInput, path: Path) -> str:
    return str(fault).removeprefix(f"{path}: ").removeprefix(f"{path}/")


async def download(
    settings: FeedSettings,
    url: str,
    path: Path,
    conditions: Mapping[str, str | None],
    *,
    redirects: bool = True,
) -> httpx.Response:
    """Save the body, if there is one, trying again after any fault that may pass."""
    headers = {name: value for name, value in conditions.items() if value}
    async with httpx.AsyncClient(
        headers={"User-Agent": "kycflow", **headers},  # OFAC refuses a request without one
        follow_redirects=redirects,
        max_redirects=5,
        timeout=SILENCE_S,
        event_hooks={"request": [require_tls]},
    ) as client:
        for attempt in range(TRIES - 1):
            try:
                return await _get(client, url, path, settings.list_max_mb)
            except FetchFailed as fault:
                if fault.lasting or fault.wait_s > MAX_PAUSE_S:
                    raise
                await asyncio.sleep(max(fault.wait_s, settings.list_fetch_retry_s * 2**attempt))
        return await _get(client, url, path, settings.list_max_mb)


async def require_tls(request: httpx.Request) -> None:
    """Also after a redirect: whoever can change a list on its way can delist anyone."""
    if request.url.scheme != "https" and request.url.host not in (*LOOPBACK, "::1"):
        raise FetchFailed("the address must start with https://", lasting=True)


async def _get(client: httpx.AsyncClient, url: str, path: Path, max_mb: int) -> httpx.Response:
    try:
        async with asyncio.timeout(DOWNLOAD_S), client.stream("GET", url) as response:
            status = response.status_code
            if status not in (200, 304):
                passing = status >= 500 or status in (408, 429)
                wait_s = retry_after_s(response.headers.get("retry-after"))
                cause = f"the publisher answered {status}"
                raise FetchFailed(cause, lasting=not passing, wait_s=wait_s)
            with path.open("wb") as file:
                async for chunk in response.aiter_bytes():
                    if file.tell() + len(chunk) > max_mb * 2**20:
                        raise FetchFailed(f"the file is over {max_mb:,} MB", lasting=True)
                    file.write(chunk)
            return response
    except (httpx.TooManyRedirects, httpx.InvalidURL) as error:
        cause = f"the address leads to no file ({type(error).__name__})"
        raise FetchFailed(cause, lasting=True) from None
    except (httpx.HTTPError, TimeoutError) as error:
        # Its message could quote the address, which may hold a provider's token.
        raise FetchFailed(f"the download failed ({type(error).__name__})") from None
