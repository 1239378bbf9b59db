"""Measures onboarding beside its peers, in one run, counting the CPU of every process."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bench.onboarding import growth, latency, load, peers
from bench.onboarding.meter import memory_mb
from tests.support.stack import Stack

PATIENCE_S = 60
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


def burst(stack: Stack, count: int, per_s: int = 2000) -> None:
    before = stack.sql(COUNT_ACCOUNTS)[0]["n"]
    url, keys, sent_at = stack.info["intake_url"], load.client_keys(stack), []
    # A connection for each, so that slow answers cannot slow the offer.
    statuses = load.submit(url, keys, count, per_s, count, lambda: sent_at.append(time.monotonic()))
    report("burst_offered_per_s", round(count / (sent_at[-1] - sent_at[0])))
    assert statuses.keys() <= {202, 429}, statuses
    # Wait for as long as accounts keep opening. Whatever is missing then is lost.
    lost, moved_at = statuses[202], time.monotonic()
    while lost and time.monotonic() - moved_at < PATIENCE_S:
        time.sleep(1)
        if lost != (lost := before + statuses[202] - stack.sql(COUNT_ACCOUNTS)[0]["n"]):
            moved_at = time.monotonic()
    report("burst", {"accepted": statuses[202], "refused": statuses[429], "lost": lost})


def beside_stock(folder: Path, stack: Stack, count: int) -> None:
    with peers.stock(folder) as stock:
        ours, theirs = peers.in_turns(lambda: peers.ours(stack, count), lambda: stock(count // 2))
    ratio = report_cpu("cpu_ms", ours) / report_cpu("stock_cpu_ms", theirs)
    report("cpu_vs_stock", round(ratio, 2))


def as_it_grows(folder: Path, large: Stack, stored: int, count: int) -> None:
    with sandbox(folder / "small") as small:
        growth.fill(small, 10_000)
        growth.fill(large, stored)
        few, many = peers.in_turns(*(partial(peers.ours, each, count) for each in (small, large)))
    ratio = report_cpu(f"cpu_ms_{stored}_stored", many) / report_cpu("cpu_ms_10000_stored", few)
    report("cpu_growth", round(ratio, 2))


@contextmanager
def sandbox(folder: Path) -> Iterator[Stack]:
    with Stack(folder, "--sandbox", services=None) as stack:
        load.onboard(stack, stack.info["intake_url"], peers.WARM_UP)
        yield stack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--applications", type=int, default=1000, help="in each turn")
    parser.add_argument("--seconds", type=int, default=60, help="of sustained load")
    parser.add_argument("--stored", type=int, default=1_000_000, help="0 skips the growth test")
    options = parser.parse_args()
    count = options.applications
    with tempfile.TemporaryDirectory(prefix="kyc-bench-") as name:
        folder = Path(name)
        alone, dbos = peers.orchestrator_and_dbos(folder, count)
        ratio = report_cpu("orchestrator_cpu_ms", alone) / report_cpu("dbos_cpu_ms", dbos)
        report("cpu_vs_dbos", round(ratio, 2))
        median, cpu_s = latency.with_real_documents(folder)
        report("latency_real_ms", median)
        report("real_cpu_s", cpu_s)
        with sandbox(folder / "ours") as stack:
            report("latency_sandbox_ms", latency.with_sandbox_providers(stack))
            beside_stock(folder, stack, count)
            sustained(stack, options.seconds)
            burst(stack, 3 * count)
            if options.stored:
                as_it_grows(folder, stack, options.stored, count)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
