"""The one file and one line of docs/vendors.md make a provider that pays once."""

import sys

import pytest

from kyc_checks.providers import Outage, Pending
from kyc_checks.registry import PROVIDERS
from tests.support.loopback import TEXT, Fault, Loopback, Operation, only
from tests.vendors.conftest import example
from tests.vendors.jobs import new_job, run


class Acme(Loopback):
    operations = {
        "POST /orders": Operation("add", only({"reference": TEXT, "name": TEXT})),
        "GET /orders": Operation("find", query=only({"reference": TEXT})),
        "GET /orders/{id}": Operation("get"),
    }
    order = None

    def add(self, call):
        self.order = {"id": "order-1"}
        return 201, self.order

    def find(self, call):
        return 200, {"orders": [self.order] if self.order else []}

    def get(self, call):
        return 200, self.order


async def test_the_example_vendor(platform, monkeypatch):
    monkeypatch.setitem(sys.modules, "acme", example("vendors.md"))
    monkeypatch.setitem(PROVIDERS["address"], "acme", "acme:AcmeAddress")
    job = await new_job(platform, "address")
    with Acme() as acme:
        monkeypatch.setenv("KYC_ACME_URL", acme.url)
        acme.fail("POST /orders", Fault("lose_reply"))
        for fault in (Outage, Pending):
            with pytest.raises(fault):
                await run(job, "acme")
        acme.order["result"] = "verified"
        assert (await run(job, "acme")).status == "pass"
        assert acme.count("POST /orders") == 1
