"""CPU for each application through the vendors and the bridge, all of them on loopback."""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.onboarding.meter import cpu_ms_each
from tests.support.bank import Bank
from tests.support.install import Install
from tests.support.onfido import Onfido
from tests.support.stack import application, eventually
from tests.support.watchman import Watchman
from tests.vendors.jobs import PHOTOS

SERVICES = ("intake", "orchestrator", "identity", "address", "sanctions", "accounts")
POLICY = (
    'identity.provider = "onfido"\naddress.provider = "onfido"\nsanctions.provider = "watchman"'
)
APPROVED = "SELECT count(*) FROM application_statuses WHERE status = 'approved'"


def onboard(install: Install, count: int) -> None:
    total = install.sql(APPROVED)[0]["count"] + count
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: install.submit(application(), PHOTOS), range(count)))
    eventually(lambda: install.sql(APPROVED)[0]["count"] == total, 60 + count, 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--applications", type=int, default=200)
    count = parser.parse_args().applications
    with (
        Onfido() as onfido,
        Watchman() as watchman,
        Bank() as bank,
        tempfile.TemporaryDirectory() as data,
    ):
        settings = onfido.environment() | watchman.environment() | bank.environment()
        with Install(Path(data), SERVICES, settings, policy=POLICY, s3=False) as install:
            onfido.webhook_url = f"{install.info['intake_url']}/v1/vendors/onfido/webhook"
            onfido.finish_after_s = 2
            onboard(install, 1)
            started = time.monotonic()
            with cpu_ms_each(install.info["pids"], count) as spent:
                onboard(install, count)
                seconds = round(time.monotonic() - started, 1)
        assert len(onfido.checks) == 2 * len(bank.done) == 2 * (count + 1)
        requests = sum(len(each.calls) for each in (onfido, watchman, bank)) / (count + 1)
    print(json.dumps({"cpu_ms": spent, "requests": round(requests, 1), "seconds": seconds}))


if __name__ == "__main__":
    main()
