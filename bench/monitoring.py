"""Monitoring at scale, and a list's real history replayed, on the local stack.

    python -m bench.monitoring scale HISTORY NAMES.csv --customers 1000000 --aliases alt.csv
    python -m bench.monitoring replay HISTORY NAMES.csv

HISTORY is a folder with OFAC's sdn.csv on its first and last day (`sdn_DATE.csv`), and
`row_changes.jsonl`: one `{"commit", "op": "ADD" | "MOD" | "DEL", "uid", "row"}` a line, in order.
Customers are made by recombining the given and family names in the `name` column of NAMES.csv.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

import httpx

from bench.onboarding.meter import cpu_s, memory_mb
from kyc_cli.stack.ports import free_ports
from kyc_monitoring.book_file import read_book
from kyc_monitoring.feeds import deliver_file
from kyc_screening import Entry, Screener, Watchlist, read_list
from kyc_screening.subjects import name_fault
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.lists import in_force, read_entries
from kyc_shared.monitoring import runs
from kyc_shared.monitoring.changes import compare_versions
from kyc_shared.monitoring.deliveries import Origin
from kyc_shared.parties import case_hit
from kyc_shared.platform import Platform, open_platform
from tests.monitoring.support import serving
from tests.support.stack import Stack, eventually

PATIENCE_S = 3600
RARE_NAME_SHARE = 0.3
Update = list[dict[str, str]]

QUIET = """
SELECT NOT EXISTS (SELECT FROM customer_screenings WHERE run = 0)
   AND NOT EXISTS (SELECT FROM rescreen_runs WHERE latest AND status = 'screening') AS yes
"""
PASSED = """
SELECT min(screened_through) = (SELECT max(seq) FROM list_changes) AS yes FROM book_shards
"""
IN_THE_QUEUE = """
SELECT NOT EXISTS (SELECT FROM outbox o WHERE topic = 'kyc.cases'
                   AND NOT EXISTS (SELECT FROM inbox WHERE event_id = o.id)) AS yes
"""
SINCE_CHANGE = """
SELECT count(c.id) AS cases, extract(epoch FROM greatest(max(c.updated_at), (
           SELECT max(at) FROM shard_passes p WHERE p.seq = l.seq)) - l.changed_at)::float AS s
FROM (SELECT * FROM list_changes ORDER BY seq DESC LIMIT 1) l
LEFT JOIN cases c ON c.updated_at > l.changed_at GROUP BY l.seq, l.changed_at
"""


class History:
    """The list's primary file, as it stands after the updates applied so far."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        first, *_, self.last = sorted(folder.glob("sdn_*.csv"))
        lines = first.read_text(encoding="latin-1").rstrip("\x1a\n").split("\n")
        self.rows = {line.partition(",")[0]: line for line in lines}
        with (folder / "row_changes.jsonl").open() as file:
            changes = list(map(json.loads, file))
        self.updates = [list(rows) for _, rows in groupby(changes, lambda row: row["commit"])]
        self.path = scratch / "sdn.csv"

    def apply(self, update: Update) -> None:
        for change in update:
            if change["op"] == "DEL":
                del self.rows[change["uid"]]
            else:
                self.rows[change["uid"]] = change["row"]

    def write(self, rows: list[str] | None = None) -> Path:
        text = "\r\n".join(rows or self.rows.values()) + "\r\n\x1a"
        self.path.write_bytes(text.encode("latin-1"))
        return self.path

    def entries(self, update: Update) -> tuple[Entry, ...]:
        rows = [change["row"] for change in update if change["op"] != "DEL"]
        return read_list(self.write(rows)).entries if rows else ()


def write_book(path: Path, options: argparse.Namespace, listed: list[Entry]) -> None:
    """Made-up customers, and one for each of these entries, so that updates have cases to open."""
    with options.names.open(encoding="utf-8") as file:
        names = [row["name"].rpartition(" ") for row in csv.DictReader(file)]
    rare = [
        line.split()[0].title()
        for words in options.words
        for line in words.read_text(encoding="utf-8").splitlines()
    ]
    draw = random.Random(1)
    with path.open("w", newline="", encoding="utf-8") as file:
        out = csv.writer(file)
        out.writerow(["reference", "name", "date_of_birth", "type"])
        for entry in listed:
            born = entry.births[0].earliest if entry.births else ""
            out.writerow([f"listed-{entry.id}", entry.name, born, entry.type])
        for number in range(options.customers - len(listed)):
            given, family = draw.choice(names)[0], draw.choice(names)[2]
            if rare and draw.random() < RARE_NAME_SHARE:
                family = draw.choice(rare)
            if name_fault(f"{given} {family}".strip()):
                family = "Unnamed"  # both parts were only punctuation
            born = date(1940, 1, 1) + timedelta(days=draw.randrange(65 * 365))
            out.writerow([f"c-{number}", f"{given} {family}", born, "person"])


def wait(stack: Stack, *conditions: str, every_s: float = 0.25) -> None:
    for condition in conditions:
        eventually(lambda: stack.sql(condition)[0]["yes"], PATIENCE_S, every_s)  # noqa: B023


@contextmanager
def measured(figures: dict[str, Any], pids: dict[str, int]) -> Iterator[None]:
    before, started = {name: cpu_s(pid) for name, pid in pids.items()}, time.monotonic()
    yield
    figures["wall_s"] = round(time.monotonic() - started, 1)
    for name, pid in pids.items():
        figures[f"{name}_cpu_s"] = round(cpu_s(pid) - before[name], 2)
    figures["load"] = round(os.getloadavg()[0], 1)
    print(json.dumps(figures), flush=True)


@contextmanager
def workers(stack: Stack, count: int) -> Iterator[tuple[dict[str, int], list[int]]]:
    """Their process IDs by name, and their ports."""
    ports = free_ports(count)
    with ExitStack() as running:
        started = [serving(stack, "monitoring", KYC_METRICS_PORT=str(port)) for port in ports]
        yield (
            {f"worker{n}": running.enter_context(each).pid for n, each in enumerate(started)},
            ports,
        )


def is_ready(port: int) -> bool:
    try:
        return httpx.get(
            f"http://127.0.0.1:{port}/readyz", trust_env=False, verify=False
        ).is_success
    except httpx.TransportError:
        return False


def scale(stack: Stack, history: History, options: argparse.Namespace, scratch: Path) -> None:
    largest = max(history.updates, key=len)
    earlier = history.updates[: history.updates.index(largest)]
    size = statistics.median_low(map(len, history.updates))
    # The updates of median size that added most are taken out of the past, to arrive again.
    medians = [each for each in earlier if len(each) == size]
    medians = sorted(medians, key=lambda each: sum(row["op"] != "ADD" for row in each))[:3]
    for update in earlier:
        history.apply(update)
    for row in (row for update in medians for row in update):
        history.rows.pop(row["uid"], None)
    listed = [entry for update in (*medians, largest) for entry in history.entries(update)[::3]]
    write_book(scratch / "book.csv", options, listed)
    if options.aliases:
        shutil.copy(options.aliases, scratch / "alt.csv")
    print(json.dumps(stack.kyc("lists", "import", history.write())[0]))

    pids = {name: stack.info["pids"][name] for name in ("postgres", "review")}
    with measured({"step": "import", "customers": options.customers}, pids):
        stack.kyc("customers", "import", scratch / "book.csv")
    with (
        workers(stack, options.workers) as (own, _),
        measured(figures := {"step": "first screening"}, pids | own),
    ):
        wait(stack, QUIET, IN_THE_QUEUE, every_s=1)
        figures["cases"] = stack.sql("SELECT count(*) FROM cases")[0]["count"]

    with workers(stack, options.workers) as (own, ports):
        pids |= own
        with measured(figures := {"step": "worker start"}, pids):
            eventually(lambda: all(map(is_ready, ports)), PATIENCE_S, 0.5)
            figures["memory_mb"] = round(sum(map(memory_mb, own.values())))
        for update in (*medians, largest):
            history.apply([row for row in update if row["op"] != "DEL" or update is largest])
            path, started = history.write(), time.monotonic()
            with measured(figures := {"step": "update", "entries": len(update)}, pids):
                stack.kyc("lists", "import", path)
                figures["command_s"] = round(time.monotonic() - started, 1)
                wait(stack, PASSED, IN_THE_QUEUE)
                (found,) = stack.sql(SINCE_CHANGE)
                figures |= {"cases": found["cases"], "in_force_to_cases_s": round(found["s"], 2)}
        with measured(figures := {"step": "full rescreen"}, pids):
            stack.kyc("customers", "rescreen")
            wait(stack, QUIET, every_s=1)
            figures["missed_by_updates"] = stack.kyc("customers", "rescreens")[0][
                "customers_with_hits"
            ]
            figures["memory_mb"] = round(sum(map(memory_mb, own.values())))
        with measured(figures := {"step": "coverage report"}, pids):
            figures["covered"] = stack.kyc("customers", "coverage")[0]["covered"]


async def replay(
    platform: Platform, stack: Stack, history: History, options: argparse.Namespace, scratch: Path
) -> None:
    """Compares the hits that the updates raise with those of screening forwards, in full.

    A score depends only on the subject and the entry. So full rescreens of every version would
    raise exactly the hits of one screening against every state that any entry was ever in.
    """
    origin = Origin(ALL_TENANTS, "import", "bench")
    listed = {entry.id: entry for each in history.updates for entry in history.entries(each)[::8]}
    write_book(scratch / "book.csv", options, list(listed.values()))
    version = read_list(history.write())
    await deliver_file(platform, origin, history.path, None)
    stack.kyc("customers", "import", scratch / "book.csv")
    wait(stack, QUIET)
    states, kept_out, missed = {entry.pack(): entry for entry in version.entries}, 0, []
    for number, update in enumerate(history.updates, 1):
        history.apply(update)
        states |= {entry.pack(): entry for entry in history.entries(update)}
        kept_out += not (await deliver_file(platform, origin, history.write(), None)).serves
        if number % options.rescreen_every == 0 or number == len(history.updates):
            wait(stack, PASSED)
            await runs.request(platform, "default", "bench", preview=False)
            wait(stack, QUIET)
            missed.append((await runs.recent(platform.pool, "default"))[0]["customers_with_hits"])
    (stored,) = (await in_force(platform.pool, "default")).refreshed_at
    last = compare_versions(read_list(history.last), await read_entries(platform.objects, stored))
    history.path.write_bytes(b"")
    empty = await deliver_file(platform, origin, history.path, None)

    policy = await platform.policies.in_force("default")
    screener = Screener([Watchlist(version.name, states.values())], policy.sanctions.threshold)
    ids = {row["reference"]: row["id"] for row in stack.sql("SELECT reference, id FROM customers")}
    expected = {
        case_hit(platform.keyring, ids[reference], party, hit).id
        for reference, row in read_book(scratch / "book.csv", None, "utf-8", int).customers.items()
        for party in row.parties
        for hit in screener.screen(party.subject)
    }
    raised = {row["id"] for row in stack.sql("SELECT id FROM customer_hits")}
    figures = {
        "updates": len(history.updates),
        "quarantined": kept_out,
        "differences_from_last_file": sum(last.counts().values()),
        "empty_download": empty.status,
        "hits_raised": len(raised),
        "hits_of_full_screening": len(expected),
        "hits_in_only_one": len(raised ^ expected),
        "new_hits_in_full_rescreens": missed,
    }
    print(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=("scale", "replay"))
    parser.add_argument("history", type=Path)
    parser.add_argument("names", type=Path)
    parser.add_argument("--customers", type=int, default=100_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--aliases", type=Path, help="OFAC's alt.csv, which the history lacks")
    parser.add_argument(
        "--words",
        type=Path,
        nargs="*",
        default=[],
        help="files with a rare family name on each line",
    )
    parser.add_argument("--rescreen-every", type=int, default=100, help="updates, in a replay")
    options = parser.parse_args()

    async def run_replay(stack: Stack, history: History, scratch: Path) -> None:
        async with open_platform(stack.settings, "bench") as platform:
            await replay(platform, stack, history, options, scratch)

    services = ("orchestrator", "review", *(["monitoring"] * (options.what == "replay")))
    with tempfile.TemporaryDirectory(prefix="kyc-bench-") as folder:
        scratch = Path(folder)
        history = History(options.history, scratch)
        with Stack(scratch / "stack", "--sandbox", services=services) as stack:
            if options.what == "scale":
                scale(stack, history, options, scratch)
            else:
                asyncio.run(run_replay(stack, history, scratch))


if __name__ == "__main__":
    main()
