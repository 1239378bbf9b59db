"""Where webhooks may go: the rule by itself, and at work on listeners of this test's own."""

from datetime import UTC, datetime
from ipaddress import ip_network

import pytest

from kyc_intake.webhooks.dispatcher import next_step
from kyc_intake.webhooks.sender import Attempt, Sender
from kyc_intake.webhooks.settings import WebhookSettings
from kyc_intake.webhooks.targets import checked_url, may_connect
from kyc_shared.errors import Invalid
from tests.intake.helpers import Receiver

NOT_PUBLIC = """
127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 192.0.0.192
168.63.129.16 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1
ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::
2001::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_the_rule_refuses_what_is_not_public(address):
    assert not may_connect(address, [], tls=True)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800::1", "64:ff9b::93.184.215.14"])
def test_the_rule_admits_a_public_address_only_over_tls(address):
    assert may_connect(address, [], tls=True)
    assert not may_connect(address, [], tls=False)


def test_the_operator_allows_a_network_and_nothing_beside_it():
    allowed = WebhookSettings(webhook_allowed_networks="10.20.0.0/16, fd00::/64")
    networks = allowed.webhook_allowed_networks
    for address, expected in {"10.20.3.4": True, "fd00::5": True, "10.21.0.1": False}.items():
        assert may_connect(address, networks, tls=False) is expected


@pytest.mark.parametrize(
    "url",
    [
        "",
        "example.com/hooks",
        "file:///etc/passwd",
        "http://example.com/",
        "https://10.0.0.1/",
        "https://[::1]/",
        "https://user:word@example.com/",
        "https://example.com:99999/",
        "https://example.com/\r\nHost: x",
        "https://[",
    ],
)
def test_a_url_that_can_never_work_is_refused_at_once(url):
    with pytest.raises(Invalid, match="url: "):
        checked_url(url, [])


def test_a_url_is_kept_in_one_spelling():
    assert checked_url("HTTPS://Example.com/Hooks?a=1", []) == "https://example.com/Hooks?a=1"
    assert checked_url("http://10.0.0.1/", [ip_network("10.0.0.0/8")]) == "http://10.0.0.1/"


async def attempt(url, allowed="", **settings):
    sender = Sender(WebhookSettings(webhook_allowed_networks=allowed, **settings))
    try:
        return await sender.send(url, [b"key"], "evt_1", b"{}")
    finally:
        await sender.close()


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_no_connection_is_made_to_a_private_address_by_any_name(scheme, host):
    with Receiver() as receiver:
        result = await attempt(f"{scheme}://{host}:{receiver.server_port}/")
        assert (result.error, receiver.connections) == ("address_refused", 0)
        allowed = await attempt(f"http://{host}:{receiver.server_port}/", "127.0.0.1/32")
        assert (allowed.delivered, receiver.connections) == (True, 1)


async def test_a_redirect_is_a_failure_and_is_not_followed():
    with Receiver() as inner, Receiver((307, {"Location": inner.url})) as outer:
        result = await attempt(outer.url, "127.0.0.1/32")
        assert (result.response_status, result.delivered, inner.connections) == (307, False, 0)


async def test_faults_are_named():
    with Receiver() as receiver:
        not_tls = await attempt(receiver.url.replace("http", "https"), "127.0.0.1/32")
        receiver.awake.clear()
        silent = await attempt(receiver.url, "127.0.0.1/32", webhook_timeout_s=0.1)
    assert (not_tls.error, silent.error) == ("tls_failed", "timeout")


def test_retries_follow_the_schedule_unless_the_endpoint_asks_for_longer():
    delays_s = WebhookSettings().webhook_retry_delays_s
    failure = Attempt(at=datetime.now(UTC), duration_ms=1, response_status=503)
    steps = [next_step(failure, failures, delays_s) for failures in range(10)]
    assert [status for status, _ in steps] == ["pending"] * 9 + ["failed"]
    assert 75 <= sum(wait_s for _, wait_s in steps[:-1]) / 3600 <= 84
    failure.retry_after_s = 120
    assert 120 <= next_step(failure, 0, delays_s)[1] <= 132
