import json
import re
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from kyc_cli.stack import ports
from tests.support.programs import ROOT, program
from tests.support.stack import eventually

RULES = ROOT / "deploy/prometheus/alerts.yml"
# These have no series until a provider has failed.
QUIET = ("kyc_provider_faults", "kyc_provider_retries")


def test_one_trace_follows_an_application_through_every_service(story):
    id_ = story.ids["clean"]
    expected = ("intake", "orchestrator", "identity", "address", "sanctions", "sandbox-bank")

    def spans():
        return [
            (service, span)
            for service, span in story.collector.spans()
            if span.attributes[0].value.string_value == id_
        ]

    eventually(lambda: {service for service, _ in spans()} >= {f"kyc-{n}" for n in expected})
    assert {span.trace_id.hex() for _, span in spans()} == {id_.removeprefix("app_")}
    eventually(
        lambda: {s.parent_span_id for _, s in spans()} <= {b"", *(s.span_id for _, s in spans())}
    )


def test_every_service_is_live_and_ready_and_logs_json(story):
    for name, url in story.stack.info["metrics_urls"].items():
        for probe in ("healthz", "readyz"):
            assert httpx.get(url.replace("metrics", probe)).status_code == 200, name
        lines = (story.stack.data / "logs" / f"{name}.log").read_text().splitlines()
        assert "started" in [json.loads(line)["event"] for line in lines]


@pytest.mark.programs
def test_each_alert_has_a_runbook_and_fires_only_when_it_should():
    tests = ROOT / "tests/operations/alert_tests.yml"
    done = subprocess.run([program("promtool"), "test", "rules", tests], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"]:
        assert rule["annotations"]["runbook"]
        assert f"{rule['alert']} fires" in tests.read_text()


@pytest.fixture
def prometheus(story, tmp_path):
    jobs = [
        {"job_name": name, "static_configs": [{"targets": [urlsplit(url).netloc]}]}
        for name, url in story.stack.info["metrics_urls"].items()
    ]
    config = {
        "global": {"scrape_interval": "1s"},
        "scrape_configs": jobs,
        "rule_files": [str(RULES)],
    }
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    (port,) = ports.free_ports(1)
    command = [
        program("prometheus"),
        f"--config.file={tmp_path / 'prometheus.yml'}",
        f"--storage.tsdb.path={tmp_path / 'data'}",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    with (
        subprocess.Popen(command, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        try:
            yield client
        finally:
            server.terminate()


@pytest.mark.programs
def test_every_panel_and_rule_reads_metrics_that_the_stack_exposes(prometheus):
    def series(query):
        with suppress(httpx.TransportError):
            response = prometheus.get("/api/v1/query", params={"query": query})
            assert response.status_code in (200, 503), response.text
            return response.is_success and response.json()["data"]["result"]

    panels = [
        target["expr"]
        for path in (ROOT / "deploy/grafana/dashboards").glob("*.json")
        for panel in json.loads(path.read_text())["panels"]
        for target in panel["targets"]
    ]
    assert len(panels) > 30
    for query in panels:
        if any(name in query for name in QUIET):
            eventually(lambda query=query: series(query) == [])
        else:
            eventually(lambda query=query: series(query) or print(query))
    declared = prometheus.get("/api/v1/metadata").json()["data"]
    for name in set(re.findall(r"kyc_\w+", RULES.read_text() + " ".join(panels))):
        assert {name, re.sub("_(total|bucket|count|sum)$", "", name)} & declared.keys(), name
