"""The timeout, Retry-After, concurrency limit and circuit breaker that every outside call has."""

import asyncio
import ssl
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from kyc_checks import providers
from kyc_checks.providers import Outage, Providers
from kyc_checks.vendors.watchman import WatchmanSettings
from kyc_shared import remote
from kyc_shared.errors import Invalid
from kyc_shared.remote import NoAnswer, NotTaken, Remote, retry_after_s
from tests.support.install import self_signed
from tests.support.loopback import Fault
from tests.support.stack import eventually
from tests.support.watchman import Watchman
from tests.vendors.jobs import new_job, run

INFO = "GET /v2/listinfo"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(remote, "time", clock)
    return clock


def client(server, **settings):
    return Remote(WatchmanSettings(**{"url": server.url, **settings}))


async def cause(service):
    try:
        return (await service.request(*INFO.split())).status
    except NoAnswer as fault:
        return fault.cause


async def test_the_circuit_opens_then_lets_one_call_through(watchman, clock):
    service = client(watchman)
    watchman.fail(INFO, *[Fault(500)] * 6)
    assert [await cause(service) for _ in range(7)] == ["http_500"] * 5 + ["circuit_open"] * 2
    clock.now += 6
    assert await asyncio.gather(cause(service), cause(service)) == ["http_500", "circuit_open"]
    clock.now += 6  # a failed trial doubles the pause
    assert await cause(service) == "circuit_open"
    clock.now += 6
    assert [await cause(service) for _ in range(2)] == [200, 200]
    assert watchman.count(INFO) == 8


async def test_retry_after_holds_back_every_caller(watchman, clock):
    service = client(watchman)
    watchman.fail(INFO, Fault(429, "30"))
    assert await cause(service) == "rate_limited"
    clock.now += 29
    assert await cause(service) == "asked_to_wait"
    clock.now += 2
    assert (await cause(service), watchman.count(INFO)) == (200, 2)


def test_retry_after_is_seconds_or_a_date():
    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=2), usegmt=True)
    headers = [
        "7",
        "1.5",
        in_an_hour,
        "9" * 400,
        "Mon, 01 Jan 2001 00:00:00 GMT",
        "-1",
        "nan",
        None,
    ]
    assert list(map(retry_after_s, headers)) == [7, 1.5, 3600, 3600, 0, 0, 0, 0]


async def test_a_short_retry_after_is_waited_out_and_a_long_one_parks(
    platform, watchman, clock, monkeypatch
):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)
        clock.now += seconds

    monkeypatch.setattr(providers, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    job = await new_job(platform, "sanctions", onboarding={"provider_tries": 3})
    watchman.fail(INFO, Fault(503), Fault(503, "7"))
    assert (await run(job, "watchman")).hits == []
    assert 0 < pauses[0] < 1 and pauses[1:] == [7]
    watchman.fail(INFO, Fault(429, "120"))
    with pytest.raises(Outage) as caught:
        await run(job, "watchman")
    assert caught.value.retry_after_s == 120 and len(pauses) == 2


async def test_a_silent_service_times_out_and_the_call_is_ambiguous(watchman):
    watchman.fail(INFO, Fault("hang"))
    with pytest.raises(NoAnswer, match="timeout") as caught:
        await client(watchman, timeout_s=1).request(*INFO.split())
    assert not isinstance(caught.value, NotTaken)


async def test_no_more_calls_are_open_than_the_limit(watchman):
    service = client(watchman, concurrency=3)
    watchman.chance = lambda call: Fault("hang")
    calls = asyncio.gather(*(cause(service) for _ in range(10)))
    await asyncio.to_thread(eventually, lambda: watchman.count(INFO) >= 3)
    assert await cause_of_another(watchman) == 404 and watchman.count(INFO) == 3
    watchman.heal()
    assert await calls == [200] * 10


async def cause_of_another(server):
    """A whole exchange, which gives any call that slipped past the limit time to arrive."""
    return (await client(server).request("GET", "/nothing")).status


async def test_a_certificate_must_be_trusted(tmp_path):
    certificate, with_key = self_signed(tmp_path)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Watchman()
    context.load_cert_chain(with_key)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = server.url.replace("http", "https")
    with server:
        assert await cause(client(server, url=url, cert_file=with_key)) == "unreachable"
        assert await cause(client(server, url=url, ca_file=certificate)) != 200
        assert await cause(client(server, url=url, ca_file=certificate, cert_file=with_key)) == 200


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "KYC_WATCHMAN_URL is not set"),
        ({"url": "http://watchman.invalid"}, "KYC_WATCHMAN_ALLOW_HTTP"),
        ({"url": "https://watchman.invalid", "ca_file": "/no/such/file"}, "KYC_WATCHMAN_CA_FILE"),
    ],
)
def test_unsafe_or_missing_settings_are_named(settings, message):
    with pytest.raises(Invalid, match=message):
        Remote(WatchmanSettings(**settings))


async def test_a_fault_in_the_settings_parks_and_floods_no_analyst(platform, onfido, monkeypatch):
    job = await new_job(platform, "address")
    monkeypatch.setenv("KYC_ONFIDO_TOKEN", "revoked")
    with pytest.raises(Outage, match="provider_credentials_refused"):
        await run(job, "onfido")
    monkeypatch.delenv("KYC_ONFIDO_URL")
    with pytest.raises(Outage, match="provider_not_configured"):
        await Providers(platform, "address").call("onfido", job)
