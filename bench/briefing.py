"""Measures briefs: `python -m bench.briefing [PART]... [--reports FILE...]`.

The parts are `pages` and `falsify`, which need real reports, and `wall` and `growth`.
"""

import argparse
import asyncio
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pypdfium2

from tests.briefing import samples
from tests.briefing.falsify import falsifications
from tests.support.model_server import ModelServer
from tests.support.stack import KYC

UNLIMITED = {"KYC_BRIEF_REQUESTS_PER_MINUTE": "1e9", "KYC_BRIEF_TOKENS_PER_MINUTE": "1e12"}


def kyc(*arguments, env=None):
    """Run a command. Return its CPU seconds, and the peak MB of its largest process."""
    command = [*KYC, *map(str, arguments), "--json"]
    child = subprocess.Popen(command, env=os.environ | (env or {}), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def pages(reports):
    """PDF pages for each CPU-second of the whole command, start-up included."""
    pdfs = [path for path in reports if path.suffix == ".pdf"]
    rows = [(p.name, len(pypdfium2.PdfDocument(p)), kyc("figures", p)[0]) for p in pdfs]
    rates = {name: round(count / cpu_s, 1) for name, count, cpu_s in rows}
    return rates | {"all": round(sum(row[1] for row in rows) / sum(row[2] for row in rows), 1)}


def falsify(reports):
    from kyc_briefing.flow.asking import Models
    from kyc_briefing.flow.local import write_brief
    from kyc_briefing.settings import BriefSettings
    from kyc_briefing.writing.verify import Verifier

    models = Models(BriefSettings(), None, None)
    draft, sources, _ = asyncio.run(write_brief(reports, models, "debt and inventory"))
    verifier, fixed = Verifier(sources), set(draft.fixed)
    false = falsifications(draft.markdown, sources, 1000)
    missed = Counter(kind for kind, text in false if not verifier.check(text, fixed))
    return {
        "correct passes": not draft.findings,
        "flagged": 1000 - missed.total(),
        "missed": missed,
    }


def _with_model(sections, delay_s, concurrency):
    """Run `kyc brief` on made-up text. Also return when each section's call began and ended."""
    calls = []

    def answer(asked):
        began = time.monotonic()
        time.sleep(delay_s)
        if asked.model == "map":
            calls.append((began, time.monotonic()))
        return samples.sensible(asked)

    with ModelServer(answer) as server, tempfile.TemporaryDirectory() as folder:
        (report := Path(folder, "report.txt")).write_bytes(samples.long_report(sections))
        env = server.environment("map", "reduce") | UNLIMITED
        env["KYC_BRIEF_CONCURRENCY"] = str(concurrency)
        started = time.monotonic()
        cpu_s, megabytes = kyc("brief", report, env=env)
        assert len(calls) == sections
        return cpu_s, megabytes, time.monotonic() - started, calls


def wall(reports, sections=400, delay_s=2.0, concurrency=8):
    """Wall time over the model's time divided by concurrency; 1 is the best possible."""
    _, _, whole_s, calls = _with_model(sections, delay_s, concurrency)
    ideal_s = sum(ended - began for began, ended in calls) / concurrency
    map_s = max(ended for _, ended in calls) - min(began for began, _ in calls)
    return {
        "map step": round(map_s / ideal_s, 3),
        "whole command": round(whole_s / (ideal_s + delay_s), 3),
    }


def growth(reports):
    runs = {count: _with_model(count, 0, 8) for count in (500, 5000)}
    return {n: {"cpu_s": round(run[0], 1), "mb": round(run[1])} for n, run in runs.items()}


def main():
    parts = {part.__name__: part for part in (pages, falsify, wall, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--reports", nargs="+", type=Path, default=[])
    given = parser.parse_args()
    for name in given.parts or (parts if given.reports else ("wall", "growth")):
        print(json.dumps({name: parts[name](given.reports)}), flush=True)


if __name__ == "__main__":
    main()
