"""`kyc up` under faults. These tests share one stack of their own, and run in order."""

import shutil
import signal
import stat

import httpx
import psutil
import pytest

from tests.support.stack import Stack, application, eventually


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local stack ü")
    (folder / "policy.toml").write_text("[onboarding]\nbank_reply_timeout_s = 3")
    with Stack(folder / "data", "--sandbox", "--policy", folder / "policy.toml") as running:
        yield running


def descendants(stack):
    return psutil.Process(stack.process.pid).children(recursive=True)


def alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def test_it_listens_on_loopback_only_and_keeps_its_secrets_private(stack):
    sockets = [each for process in descendants(stack) for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    for name in ("stack.json", "stack.env", "secrets.json"):
        assert stat.S_IMODE((stack.data / name).stat().st_mode) == 0o600


def test_a_second_stack_on_the_same_folder_is_refused(stack):
    second = stack.run("up", "--port", 0)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    assert stack.info["pids"]


def test_a_silent_bank_is_queued_for_staff_and_never_asked_again(stack):
    staff = stack.http("review", "admin")
    with stack.frozen("sandbox-bank"):
        recorded, late = stack.submit(), stack.submit()
        eventually(lambda: len(staff.get("/v1/operations").json()["items"]) == 2)
        (item,) = [
            i for i in staff.get("/v1/operations").json()["items"] if i["subject"] == recorded
        ]
        assert item["detail"] == {"cause": "no_reply"}
        held = {
            each["id"]: each["held_by"] for each in stack.kyc("threads", "stuck", "--minutes", 0)
        }
        assert held == {recorded: "operations", late: "operations"}
        outcome = {"resolution": "opened", "account_number": "BY-PHONE-1"}
        assert (
            staff.post(f"/v1/operations/{item['id']}/resolution", json=outcome).status_code == 202
        )
        assert stack.reaches(recorded, "approved")["account_number"] == "BY-PHONE-1"
    stack.reaches(late, "approved")
    assert stack.sql("SELECT max(requests) FROM sandbox_accounts") == [{"max": 1}]
    # The bank's own, different number for the first is not lost either.
    kinds = lambda: [each["kind"] for each in staff.get("/v1/operations").json()["items"]]  # noqa: E731
    eventually(lambda: kinds() == ["unexpected_account"])


def test_it_accepts_while_kafka_is_down_and_loses_nothing_with_kafkas_data(stack):
    with stack.frozen("identity"):
        in_flight = stack.submit()
        eventually(lambda: len(stack.audit(in_flight, "check.completed")) == 2)
        stack.process.send_signal(signal.SIGSTOP)  # so that it does not restart Kafka yet
        try:
            broker = psutil.Process(stack.info["pids"]["kafka"])
            broker.kill()
            eventually(lambda: not alive([broker]))
            for path in (stack.data / "kafka" / "data").glob("*-[0-9]"):
                shutil.rmtree(path)
            accepted = [stack.submit() for _ in range(3)]
            readiness = stack.info["metrics_urls"]["intake"].replace("metrics", "readyz")
            assert httpx.get(readiness).status_code == 200
            psutil.Process(stack.info["pids"]["identity"]).kill()
        finally:
            stack.process.send_signal(signal.SIGCONT)
    for id_ in (in_flight, *accepted):
        stack.reaches(id_, "approved", timeout_s=120)


def test_killed_outright_it_leaves_no_process_and_keeps_its_data(stack):
    id_ = stack.submit(application("Address-Fail"))
    stack.case(id_)
    processes = descendants(stack)
    stack.process.kill()
    eventually(lambda: not alive(processes))
    stack.__exit__()
    stack.arguments = [word for word in stack.arguments if "policy" not in word]
    stack.__enter__()
    assert "policy@" in stack.output()
    stack.decide(stack.case(id_), "approve")
    stack.reaches(id_, "approved")


def test_it_stops_cleanly_on_ctrl_c(stack):
    processes = descendants(stack)
    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(60) == 0
    assert alive(processes) == []
    assert not (stack.data / "stack.json").exists()
    assert "Is the stack running?" in stack.run("keys", "list").stderr
