"""Rate limits and load shedding."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from kyc_cli.stack import ports
from kyc_shared.rate_limits import LimitSettings, RateLimiter, TooManyRequests
from tests.intake.helpers import ok, raw_request, refused, stored
from tests.support.stack import DOCUMENTS, JPEG, KYC, application, eventually, multipart

MB = 2**20


def admitted(limiter, caller):
    try:
        limiter.admit(caller)
    except TooManyRequests:
        return False
    return True


def test_a_caller_gets_a_burst_and_then_the_rate():
    now = 0.0
    limiter = RateLimiter(8, lambda: now)
    assert sum(admitted(limiter, "a") for _ in range(100)) == 16
    assert admitted(limiter, "b")
    now = 1.0
    assert sum(admitted(limiter, "a") for _ in range(100)) == 8
    now = 1000.0
    assert sum(admitted(limiter, "a") for _ in range(100)) == 16


def test_the_default_leaves_room_to_submit_and_poll_hundreds_a_second():
    steps = iter(range(10_000))
    limiter = RateLimiter(LimitSettings().rate_limit_per_s, lambda: next(steps) / 900)
    assert all(admitted(limiter, "a") for _ in range(10_000))


@pytest.fixture(scope="module")
def tight(stack):
    """`tight(tenant, person)` is a client of a second intake process, which has small limits."""
    port, metrics_port = ports.free_ports(2)
    limits = {"rate_limit_per_s": 1, "max_uploads_in_hand": 4, "max_upload_mb_in_hand": 110}
    settings = {"intake_port": port, "metrics_port": metrics_port, **limits}
    env = stack.env | {f"KYC_{name.upper()}": str(value) for name, value in settings.items()}
    with ExitStack() as cleanup:
        process = cleanup.enter_context(subprocess.Popen([*KYC, "serve", "intake"], env=env))
        cleanup.callback(process.terminate)
        eventually(lambda: ports.is_listening(port))

        def connect(tenant, person):
            headers = {"Authorization": f"Bearer {stack.key('client', str(person), tenant)}"}
            options = {"headers": headers, "timeout": 60, "trust_env": False, "verify": False}
            return cleanup.enter_context(
                httpx.Client(base_url=f"http://127.0.0.1:{port}", **options)
            )

        yield connect


def post(client, selfie_bytes=1000):
    documents = DOCUMENTS | {"selfie": JPEG.ljust(selfie_bytes, b"x")}
    return client.post("/v1/applications", files=multipart(application(), documents))


def until_status(status, connect, tenant, selfie_bytes=1000):
    """Each try has a new key, so that no rate limit is what answers."""
    people = iter(range(10**6))

    def probe():
        response = post(connect(tenant, f"{status}-{next(people)}"), selfie_bytes)
        return response.status_code == status and response

    return eventually(probe)


def test_a_key_past_its_rate_is_told_when_to_return_and_others_are_not(stack, tight, tenant):
    hasty, accepted = tight(tenant, "hasty"), 0
    while (response := post(hasty)).status_code == 202:
        accepted += 1
        assert accepted < 200
    assert "1 requests a second" in refused(response, 429)
    assert response.headers["retry-after"] == "1"
    assert stored(stack, tenant)["applications"] == accepted >= 2
    ok(post(tight(tenant, "calm")), 202)
    eventually(lambda: hasty.get("/v1/events").status_code == 200, every_s=0.3)


def test_too_many_uploads_are_shed_while_reads_go_on(tight, tenant):
    with ExitStack() as held:
        for n in range(20):
            held.enter_context(raw_request(tight(tenant, f"holder-{n}"), MB))
            if (response := post(tight(tenant, n))).status_code != 202:
                break
        assert n >= 3
        assert "busy" in refused(response, 429) and response.headers["retry-after"] == "1"
        ok(tight(tenant, "reader").get("/v1/events"))
    until_status(202, tight, tenant)


def test_bytes_count_once_they_arrive_and_until_their_request_ends(tight, tenant):
    with raw_request(tight(tenant, "holder"), 100 * MB) as holder:
        ok(post(tight(tenant, "early"), 24 * MB), 202)
        holder.sendall(bytes(99 * MB))
        until_status(429, tight, tenant, 24 * MB)
        ok(post(tight(tenant, "small")), 202)
    until_status(202, tight, tenant, 24 * MB)


def test_in_a_burst_each_upload_is_accepted_whole_or_shed_whole(stack, tight, tenant):
    clients = [tight(tenant, n) for n in range(40)]
    with ThreadPoolExecutor(40) as pool:
        statuses = [each.status_code for each in pool.map(lambda c: post(c, MB), clients)]
    assert 202 in statuses and set(statuses) <= {202, 429}
    assert stored(stack, tenant)["vault_keys"] == statuses.count(202)
