"""The Helm chart, as Helm renders it. No cluster is contacted."""

import subprocess

import pytest
import yaml

from kyc_briefing import api, pages
from kyc_cli.services import SERVICES
from tests.support.programs import ROOT, program

pytestmark = pytest.mark.programs

CHART = ROOT / "deploy" / "helm" / "kycflow"
NEEDED = (
    "--set=image.repository=images.bank.example/kycflow",
    "--set=settings.KYC_KAFKA_BOOTSTRAP=kafka:9093",
    "--set=settings.KYC_OBJECT_STORE_URL=s3://kycflow",
)
EVERYTHING = (
    "--set=services.accounts.enabled=true,services.sandbox-bank.enabled=true",
    "--set=services.intake.host=apply.bank.example,services.identity.maxReplicas=8",
    "--set=services.review.host=kyc.bank.example",
    "--set=monitoring.podMonitor=true",
    f"--set-file=monitoring.alerts={ROOT}/deploy/prometheus/alerts.yml",
    f"--set-file=migration.policy={ROOT}/shared/kyc_shared/policy/shipped/default.toml",
)


def helm(*arguments):
    return subprocess.run([program("helm"), *arguments], capture_output=True, text=True)


def render(*values):
    done = helm("template", "kyc", CHART, *NEEDED, *values)
    assert done.returncode == 0, done.stderr
    objects = filter(None, yaml.safe_load_all(done.stdout))
    return {(each["kind"], each["metadata"]["name"].removeprefix("kyc-")): each for each in objects}


def pod_of(workload):
    pod = workload["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    return pod, container, {each["name"]: each["value"] for each in container["env"]}


@pytest.mark.parametrize("values", [(), EVERYTHING])
def test_the_chart_lints(values):
    done = helm("lint", "--strict", CHART, *NEEDED, *values)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("missing", NEEDED)
def test_a_missing_value_is_named(missing):
    done = helm("template", CHART, *(each for each in NEEDED if each != missing))
    assert done.returncode and f"Set {missing.split('=')[1]}." in done.stderr


def test_every_service_has_a_deployment_with_probes_on_its_metrics_port():
    objects = render(*EVERYTHING, "--set=services.review.settings.KYC_METRICS_PORT=9500")
    assert {name for kind, name in objects if kind == "Deployment"} == SERVICES.keys()
    for name in SERVICES:
        pod, container, env = pod_of(objects["Deployment", name])
        ports = {each["name"]: str(each["containerPort"]) for each in container["ports"]}
        assert container["args"] == ["serve", name] and pod["enableServiceLinks"] is False
        assert ports["metrics"] == env["KYC_METRICS_PORT"] == ("9400", "9500")[name == "review"]
        assert ports.get("http") == env.get(f"KYC_{name.upper()}_PORT")
        assert container["livenessProbe"]["httpGet"] == {"path": "/healthz", "port": "metrics"}
        assert container["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": "metrics"}
    assert objects["PrometheusRule", "kyc"]["spec"]["groups"]


def test_a_service_scales_and_gets_secrets_by_itself():
    objects = render(
        "--set=services.identity.maxReplicas=8,services.sanctions.replicas=5",
        "--set=services.signals.replicas=0,services.briefing.enabled=false",
        "--set=services.address.secrets={onfido}",
    )
    deployments = {name: each for (kind, name), each in objects.items() if kind == "Deployment"}
    replicas = {name: each["spec"].get("replicas") for name, each in deployments.items()}
    assert [replicas[name] for name in ("identity", "sanctions", "signals", "address")] == [
        None,
        5,
        0,
        2,
    ]
    assert not {"briefing", "accounts", "sandbox-bank"} & replicas.keys()
    assert objects["HorizontalPodAutoscaler", "identity"]["spec"]["maxReplicas"] == 8
    assert [name for name, each in deployments.items() if "onfido" in str(each)] == ["address"]


def test_the_migration_runs_before_each_install_and_upgrade():
    objects = render(*EVERYTHING)
    job = objects["Job", "migrate"]
    _, container, env = pod_of(job)
    assert job["metadata"]["annotations"]["helm.sh/hook"] == "pre-install,pre-upgrade"
    assert container["args"] == ["migrate", "--policy", f"{env['KYC_SECRETS_DIR']}/policy.toml"]
    assert "[sanctions]" in objects["ConfigMap", "migrate"]["data"]["policy.toml"]


def test_briefs_are_served_on_the_consoles_host():
    objects = render(*EVERYTHING)
    (rule,) = objects["Ingress", "review"]["spec"]["rules"]
    routed = {each["path"]: each["backend"]["service"]["name"] for each in rule["http"]["paths"]}
    assert routed.pop("/") == "kyc-review" and set(routed.values()) == {"kyc-briefing"}
    for path in ("/mcp", *(route.path for route in (*api.router.routes, *pages.router.routes))):
        assert any(f"{path}/".startswith(f"{prefix}/") for prefix in routed), path
    for name in ("review", "briefing"):
        _, _, env = pod_of(objects["Deployment", name])
        assert env["KYC_BRIEFING_URL"] == env["KYC_REVIEW_URL"] == f"https://{rule['host']}"
    without = render(*EVERYTHING, "--set=services.briefing.enabled=false")
    assert "briefing" not in str(without["Ingress", "review"])
