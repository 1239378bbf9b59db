import json
import os
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest

from kyc_cli.demo import folder, tour
from kyc_cli.demo.script import Outcome
from kyc_cli.stack.folder import lock
from kyc_shared.errors import Conflict
from tests.support.stack import KYC, eventually


@contextmanager
def demo(data):
    """The demo's outcomes and links. It must stop cleanly on Ctrl-C."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("KYC_")}
    command, env["KYC_DATA_DIR"] = [*KYC, "demo", "--json"], str(data)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        try:
            rows = []
            while not rows or "sign_in_url" not in rows[-1]:
                rows.append(json.loads(process.stdout.readline()))
            yield rows[:-1], rows[-1]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_the_demo_reaches_every_outcome_and_its_advice_works(tmp_path):
    with demo(tmp_path) as (outcomes, links), httpx.Client(trust_env=False, timeout=60) as web:
        statuses = [each["status"] for each in outcomes]
        assert set(statuses) == {"approved", "in_review", "action_needed", "rejected"}
        assert statuses.count("approved") == 1 and outcomes[0]["account_number"]
        for name in ("sign_in_url", "invitation_url", "resend_url"):
            assert web.get(links[name], follow_redirects=True).status_code == 200
        advice = tour.where_next(links)
        curl = advice[advice.index("export KEY") : advice.index("Point other")]
        sent = json.loads(
            subprocess.check_output(curl, shell=True, env={"PATH": os.environ["PATH"]})
        )
        url = f"{links['intake_url']}/v1/applications/{sent['id']}"
        web.headers["Authorization"] = f"Bearer {links['client_key']}"
        eventually(lambda: web.get(url).json()["status"] == "approved")
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]


def test_only_the_demos_own_idle_folder_is_emptied(tmp_path, monkeypatch):
    monkeypatch.setenv("KYC_DATA_DIR", str(tmp_path))
    data = folder.emptied()
    (data / "postgres").mkdir()
    with lock(data), pytest.raises(Conflict, match="already running"):
        folder.emptied()
    assert (data / "postgres").exists()
    assert folder.emptied() == data and not (data / "postgres").exists()
    (data / folder.MARK).rename(data / "mine.txt")
    with pytest.raises(Conflict, match="holds other files"):
        folder.emptied()
    assert (data / "mine.txt").exists()


def test_review_for_the_wrong_reason_is_not_the_expected_outcome():
    right = Outcome("A", "r", "", "in_review", ["pep_hit"], None, "in_review", "pep_hit")
    assert right.is_expected
    assert not replace(right, reason_codes=["provider_unavailable"]).is_expected
    assert not replace(right, status="approved").is_expected
