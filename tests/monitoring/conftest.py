"""One stack for these tests, with the real sanctions check and the sandbox's other two."""

import uuid

import pytest

from tests.monitoring.support import Bank, Publisher, serving
from tests.support.stack import SPINE, Stack

SERVICES = (*(name for name in SPINE if name != "sanctions"), "monitoring", "signals")


@pytest.fixture(scope="package")
def publisher():
    with Publisher() as running:
        yield running


@pytest.fixture(scope="package")
def stack(tmp_path_factory, publisher):
    env = {"KYC_LIST_FETCH_RETRY_S": "0.01", "KYC_LIST_PROVIDER_URLS": f"{publisher.url}/provider"}
    folder = tmp_path_factory.mktemp("monitoring")
    with (
        Stack(folder, "--sandbox", services=SERVICES, env=env) as running,
        serving(running, "sanctions", KYC_SANDBOX_PROVIDERS="false"),
    ):
        yield running


@pytest.fixture
def bank(stack, tmp_path):
    return Bank(stack, f"bank-{uuid.uuid4().hex[:8]}", tmp_path)
