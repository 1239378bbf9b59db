"""CPU for each application, ours and each peer's, every process counted."""

import asyncio
import subprocess
import sys
from pathlib import Path

from bench.onboarding import load, prepared
from bench.onboarding.meter import cpu_ms_each
from kyc_cli.stack import ports
from tests.support.stack import Stack, eventually

WARM_UP = 200

Spent = dict[str, float]


def ours(stack: Stack, count: int, per_s: float | None = None) -> tuple[Spent, float]:
    """The CPU by process, and the applications finished each second."""
    with cpu_ms_each(stack.info["pids"], count) as spent:
        seconds = load.onboard(stack, stack.info["intake_url"], count, per_s)
    return spent, count / seconds


def stock(folder: Path, count: int) -> Spent:
    with Stack(folder / "stock", "--sandbox", services=["review"]) as stack:
        port, metrics_port = ports.free_ports(2)
        env = stack.env | {"KYC_INTAKE_PORT": str(port), "KYC_METRICS_PORT": str(metrics_port)}
        command = [sys.executable, "-m", "bench.onboarding.stock"]
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as baseline:
            try:
                eventually(lambda: ports.is_listening(port))
                url = f"http://127.0.0.1:{port}"
                load.onboard(stack, url, WARM_UP)
                pids = {"baseline": baseline.pid, "postgres": stack.info["pids"]["postgres"]}
                with cpu_ms_each(pids, count) as spent:
                    load.onboard(stack, url, count)
            finally:
                baseline.kill()
    return spent


def orchestrator_and_dbos(folder: Path, count: int) -> tuple[Spent, Spent]:
    with Stack(folder / "alone", "--sandbox", services=["orchestrator"]) as stack:
        pids = stack.info["pids"]
        asyncio.run(prepared.feed(stack, WARM_UP))
        with cpu_ms_each(pids, count) as orchestrator:
            asyncio.run(prepared.feed(stack, count))
        command = [sys.executable, "-m", "bench.onboarding.on_dbos", stack.info["database_url"]]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with stack.frozen("orchestrator"), subprocess.Popen(command, **pipes) as peer:

            def run_workflows(number: int) -> None:
                print(number, file=peer.stdin)
                assert "done\n" in peer.stdout

            run_workflows(WARM_UP)
            with cpu_ms_each({"dbos": peer.pid, "postgres": pids["postgres"]}, count) as dbos:
                run_workflows(count)
    return orchestrator, dbos
