"""Measures onboarding beside its peers, in one run, counting the CPU of every process."""

import argparse
import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.onboarding import growth, latency, load, peers
from bench.onboarding.meter import memory_mb
from tests.support.stack import Stack

COUNT_ACCOUNTS = "SELECT count(*) AS n FROM sandbox_accounts"

figures: dict[str, object] = {}


def report(name: str, value: object) -> None:
    figures[name] = value
    print(f"{name:32} {value}", file=sys.stderr)


def report_cpu(name: str, spent: peers.Spent) -> float:
    total = round(sum(spent.values()), 1)
    report(name, total)
    print(f"{'':32} {spent}", file=sys.stderr)
    return total


def sustained(stack: Stack, seconds: int, per_s: int = 100) -> None:
    """Offer a steady rate, and watch memory. Postgres is left out: it fills its buffers."""
    pids = [pid for name, pid in stack.info["pids"].items() if name != "postgres"]
    memory = []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(
            load.onboard, stack, stack.info["intake_url"], seconds * per_s, per_s
        )
        for _ in range(3):
            time.sleep(seconds / 3)
            memory.append(round(sum(map(memory_mb, pids))))
        took_s = running.result()
    report("sustained_per_s", round(seconds * per_s / took_s, 1))
    report("sustained_drain_s", round(took_s - seconds, 1))
    report("sustained_memory_mb", memory)


def burst(stack: Stack, count: int, per_s: int = 1000) -> None:
    before = stack.sql(COUNT_ACCOUNTS)[0]["n"]
    started = time.monotonic()
    statuses = load.submit(stack.info["intake_url"], load.client_keys(stack), count, per_s, 500)
    report("burst_offered_per_s", round(count / (time.monotonic() - started)))
    assert statuses.keys() <= {202, 429}, statuses
    # Wait for as long as accounts keep opening. Whatever is missing then is lost.
    opened = -1
    while opened != (opened := stack.sql(COUNT_ACCOUNTS)[0]["n"] - before):
        time.sleep(5)
    lost = statuses[202] - opened
    report("burst", {"accepted": statuses[202], "refused": statuses[429], "lost": lost})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--applications", type=int, default=3000, help="in each CPU measurement")
    parser.add_argument("--seconds", type=int, default=60, help="of sustained load")
    parser.add_argument("--stored", type=int, default=1_000_000, help="0 skips the growth test")
    options = parser.parse_args()
    count = options.applications
    with tempfile.TemporaryDirectory(prefix="kyc-bench-") as name:
        folder = Path(name)
        stock = report_cpu("stock_cpu_ms", peers.stock(folder, count // 3))
        alone, dbos = peers.orchestrator_and_dbos(folder, count)
        ratio = report_cpu("orchestrator_cpu_ms", alone) / report_cpu("dbos_cpu_ms", dbos)
        report("cpu_vs_dbos", round(ratio, 2))
        median, cpu_s = latency.with_real_documents(folder)
        report("latency_real_ms", median)
        report("real_cpu_s", cpu_s)
        with Stack(folder / "ours", "--sandbox", services=None) as stack:
            load.onboard(stack, stack.info["intake_url"], peers.WARM_UP)
            report("latency_sandbox_ms", latency.with_sandbox_providers(stack))
            spent, per_s = peers.ours(stack, count)
            report("cpu_vs_stock", round(report_cpu("cpu_ms", spent) / stock, 2))
            report("peak_per_s", round(per_s))
            sustained(stack, options.seconds)
            if options.stored:
                growth.fill(stack, 10_000)
                small = report_cpu("cpu_ms_10000_stored", peers.ours(stack, count)[0])
            burst(stack, count)
            if options.stored:
                growth.fill(stack, options.stored)
                large = report_cpu(f"cpu_ms_{options.stored}_stored", peers.ours(stack, count)[0])
                report("cpu_growth", round(large / small, 2))
    print(json.dumps(figures))


main()
