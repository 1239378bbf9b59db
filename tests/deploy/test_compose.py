"""The Compose file, as Compose itself reads it. No container is started."""

import json
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
import yaml

from kyc_cli.services import SERVICES
from kyc_shared.settings import Settings
from tests.support.programs import ROOT, program


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout") / "deploy"
    shutil.copytree(ROOT / "deploy", copy, ignore=shutil.ignore_patterns("secrets", "*.env"))
    subprocess.run([copy / "compose" / "make-secrets.sh"], check=True, capture_output=True)
    return copy / "compose"


@pytest.fixture(scope="module")
def config(folder):
    command = [program("docker-compose"), "--profile", "*", "config", "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_secrets_are_random_private_and_never_replaced(folder):
    def read():
        return {path.name: path.read_text() for path in (folder / "secrets").iterdir()}

    first = read()
    subprocess.run([folder / "make-secrets.sh"], check=True, capture_output=True)
    assert read() == first
    assert stat.S_IMODE((folder / "secrets").stat().st_mode) == 0o700
    filled = [value for value in first.values() if value]
    assert len(set(filled)) == len(filled) and min(map(len, filled)) == 64
    credentials = json.loads(first["s3_identities"])["identities"][0]["credentials"][0]
    assert credentials["secretKey"] == first["kyc_object_store_secret_key"]


def test_prometheus_scrapes_every_service(folder):
    jobs = yaml.safe_load((folder / "prometheus.yml").read_text())["scrape_configs"]
    assert {job["job_name"] for job in jobs} == SERVICES.keys()


@pytest.mark.programs
def test_each_service_runs_alone_after_the_migration(config):
    for name in SERVICES:
        service = config["services"][name]
        assert service["command"] == ["serve", name]
        assert service["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
        assert service["environment"]["OTEL_EXPORTER_OTLP_ENDPOINT"] == "http://jaeger:4318"


@pytest.mark.programs
def test_each_service_is_given_valid_settings(config, tmp_path, monkeypatch):
    for name in ("migrate", *SERVICES):
        service, mounted = config["services"][name], tmp_path / name
        mounted.mkdir()
        for secret in service["secrets"]:
            shutil.copy(config["secrets"][secret["source"]]["file"], mounted)
        for variable, value in {**service["environment"], "KYC_SECRETS_DIR": str(mounted)}.items():
            monkeypatch.setenv(variable, value)
        settings = Settings.load()
        assert settings.environment == "live" and settings.object_store_secret_key
        assert (mounted / "kyc_bank_token").exists() == (name == "accounts")


@pytest.mark.programs
def test_no_password_is_in_the_file_and_no_port_is_open_to_the_network(config):
    for service in config["services"].values():
        for variable in service.get("environment", {}):
            secret = any(word in variable for word in ("PASSWORD", "SECRET", "TOKEN", "KEY"))
            assert not secret or variable.endswith("_FILE")
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}


@pytest.mark.programs
def test_every_mounted_file_exists(config):
    mounts = [each for s in config["services"].values() for each in s.get("volumes", [])]
    sources = [Path(each["source"]) for each in mounts if each["type"] == "bind"]
    assert len(sources) == 4 and [each for each in sources if not each.exists()] == []
