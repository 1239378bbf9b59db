"""A stack whose operator allows webhooks to 127.0.0.1, and retries them quickly."""

import json
import uuid

import pytest

from tests.support.stack import SPINE, Stack

ORGANISATION = {"name": "Example Bank", "privacy_url": "https://bank.example/privacy"}


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    env = {
        "KYC_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1/32",
        "KYC_WEBHOOK_RETRY_DELAYS_S": "0.2,0.2",
        "KYC_ORGANISATIONS": json.dumps({"default": ORGANISATION}),
    }
    folder, services = tmp_path_factory.mktemp("intake"), (*SPINE, "webhooks")
    with Stack(folder, "--sandbox", services=services, env=env) as running:
        yield running


@pytest.fixture
def tenant():
    return f"t-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def client(stack, tenant):
    return stack.http("intake", "client", tenant=tenant)
