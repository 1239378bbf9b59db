import uuid

import pytest

from tests.briefing.samples import sensible
from tests.support.model_server import ModelServer
from tests.support.stack import Stack, eventually


@pytest.fixture(scope="package")
def model():
    with ModelServer(sensible) as server:
        yield server


@pytest.fixture(scope="package")
def briefing(tmp_path_factory, model):
    """A stack of its own, with models. The orchestrator republishes a dead worker's work."""
    env = model.environment("map", "reduce") | {"KYC_BRIEF_MCP": "1", "KYC_BRIEF_CONCURRENCY": "2"}
    services = ("briefing", "orchestrator")
    with Stack(
        tmp_path_factory.mktemp("briefing"), "--sandbox", services=services, env=env
    ) as stack:
        yield stack


class Analyst:
    def __init__(self, stack, tenant, person="ana"):
        self.stack, self.tenant = stack, tenant
        self.http = stack.http("briefing", "analyst", person, tenant)

    def colleague(self, person):
        return Analyst(self.stack, self.tenant, person)

    def upload(self, **files):
        parts = [("files", (name.replace("_", "."), content)) for name, content in files.items()]
        items = self.http.post("/v1/reports", files=parts).raise_for_status().json()["items"]
        return [item["id"] for item in items]

    def start(self, reports, **fields):
        started = self.http.post("/v1/briefs", json={"reports": reports, **fields})
        assert started.status_code == 202, started.text
        return f"/v1/briefs/{started.json()['id']}"

    def finished(self, address):
        def probe():
            brief = self.http.get(address).raise_for_status().json()
            return brief["status"] != "working" and brief

        return eventually(probe, 120, 0.1)


@pytest.fixture
def ana(briefing, model):
    model.answer = sensible
    model.asked.clear()
    return Analyst(briefing, f"bank.{uuid.uuid4().hex[:8]}")
