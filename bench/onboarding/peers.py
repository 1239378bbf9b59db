"""CPU for each application, ours beside each peer's, every process counted."""

import asyncio
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.onboarding import load, prepared
from bench.onboarding.meter import cpu_ms_each
from kyc_cli.stack import ports
from tests.support.stack import Stack, eventually

WARM_UP = 200
ROUNDS = 3

Spent = dict[str, float]


def in_turns(*measures: Callable[[], Spent]) -> list[Spent]:
    """The mean of each. They take turns, because a shared machine's speed drifts."""
    totals = [Counter[str]() for _ in measures]
    for _ in range(ROUNDS):
        for total, measure in zip(totals, measures, strict=True):
            total.update(measure())
    return [{name: round(ms / ROUNDS, 2) for name, ms in total.items()} for total in totals]


def ours(stack: Stack, count: int) -> Spent:
    with cpu_ms_each(stack.info["pids"], count) as spent:
        load.onboard(stack, stack.info["intake_url"], count)
    return spent


@contextmanager
def stock(folder: Path) -> Iterator[Callable[[int], Spent]]:
    with Stack(folder / "stock", "--sandbox", services=["review"]) as stack:
        port, metrics_port = ports.free_ports(2)
        url = f"http://127.0.0.1:{port}"
        env = stack.env | {"KYC_INTAKE_PORT": str(port), "KYC_METRICS_PORT": str(metrics_port)}
        command = [sys.executable, "-m", "bench.onboarding.stock"]
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as baseline:

            def measure(count: int) -> Spent:
                pids = {"baseline": baseline.pid, "postgres": stack.info["pids"]["postgres"]}
                with cpu_ms_each(pids, count) as spent:
                    load.onboard(stack, url, count)
                return spent

            try:
                eventually(lambda: ports.is_listening(port))
                load.onboard(stack, url, WARM_UP)
                yield measure
            finally:
                baseline.kill()


def orchestrator_and_dbos(folder: Path, count: int) -> list[Spent]:
    with Stack(folder / "alone", "--sandbox", services=["orchestrator"]) as stack:
        pids = stack.info["pids"]
        command = [sys.executable, "-m", "bench.onboarding.on_dbos", stack.info["database_url"]]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen(command, **pipes) as peer:

            def orchestrator(number: int = count) -> Spent:
                with cpu_ms_each(pids, number) as spent:
                    asyncio.run(prepared.feed(stack, number))
                return spent

            def dbos(number: int = count) -> Spent:
                counted = {"dbos": peer.pid, "postgres": pids["postgres"]}
                with stack.frozen("orchestrator"), cpu_ms_each(counted, number) as spent:
                    print(number, file=peer.stdin)
                    assert "done\n" in peer.stdout
                return spent

            dbos(WARM_UP)
            orchestrator(WARM_UP)
            return in_turns(orchestrator, dbos)
