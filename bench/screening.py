"""Screening's speed and memory, beside a batched rapidfuzz scan of the same names in the same run.

python -m bench.screening LIST TABLE [--scale 100000 1000000]

LIST is a list file or folder, and TABLE is a table of unlisted names. `--scale` also measures a
list of that many entries and a book of that many customers, made by mixing the words of both.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

from kyc_screening import Birth, Entry, Name, Screener, Subject, SubjectIndex, Watchlist, read_list
from kyc_screening.batch import open_subjects
from kyc_screening.memory import bulk_load
from kyc_screening.subjects import read_subject
from kyc_screening.variations import spoken_order

PEER_QUERIES = 2000


def timed(work):
    started = time.process_time()
    result = work()
    return result, time.process_time() - started


def peak_mb():
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def apart(function, *arguments):
    """In a new process, so that caches start cold and the peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def subjects_in(table):
    return [read_subject(row)[0] for row in open_subjects(table).rows]


def command(list_path, table):
    def run(path):
        arguments = ["-m", "kyc_cli", "screen", "--json", "--list", list_path, path]
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024

    with tempfile.TemporaryDirectory() as folder:
        one = Path(folder, "one.csv")
        one.write_text("name\nAda Specimen\n")
        start_s, _ = run(one)
    whole_s, memory_mb = run(table)
    return {
        "start_cpu_s": round(start_s, 2),
        "screens_per_cpu_s": round(len(subjects_in(table)) / (whole_s - start_s)),
        "peak_mb": round(memory_mb),
    }


def library(list_path, table):
    screener, subjects = Screener([read_list(list_path)]), subjects_in(table)
    _, cold_s = timed(lambda: [screener.screen(each) for each in subjects])
    return {"screens_per_cpu_s": round(len(subjects) / cold_s)}


def peer(list_path, table):
    """All queries at once against people's names, with words sorted beforehand and a cut-off."""
    import numpy
    from rapidfuzz import fuzz, process, utils

    def prepared(name):
        return " ".join(sorted(utils.default_process(name).split()))

    people = [entry for entry in read_list(list_path).entries if entry.type == "person"]
    names = [prepared(name.text) for entry in people for name in entry.names]
    queries = [each.name for each in subjects_in(table)[:PEER_QUERIES]]

    def scan():
        batch = list(map(prepared, queries))
        options = {"scorer": fuzz.ratio, "score_cutoff": 85, "dtype": numpy.uint8}
        return process.cdist(batch, names, **options).nonzero()

    return {"screens_per_cpu_s": round(len(queries) / timed(scan)[1])}


def invented_people(list_path, table, seed):
    """Given names and family names as often as the sources have them, and a tail of new ones."""
    real = [spoken_order(e, e.name) for e in read_list(list_path).entries if e.type == "person"]
    real += [each.name.split() for each in subjects_in(table)]
    real = [words for words in real if len(words) > 1]
    chance = random.Random(seed)
    while True:
        *given, family = chance.choice(real)[:-1][:2] + chance.choice(real)[-1:]
        if chance.random() < 0.3:
            family = family[:4] + chance.choice(real)[-1][-4:]
        yield " ".join(given), family, date(1940, 1, 1) + timedelta(chance.randrange(24_000))


def large_list(list_path, table, size):
    def entry(number, given, family, born):
        names = [Name(f"{family}, {given}")]
        if number % 2:
            names.append(Name(f"{given.split()[0]} {family}", "strong"))
        return Entry(f"Q{number}", tuple(names), kind="pep", births=(Birth(born, born),))

    people = enumerate(islice(invented_people(list_path, table, 1), size))
    with bulk_load():
        watchlist = Watchlist("large", (entry(number, *person) for number, person in people))
    screener, index_s = timed(lambda: watchlist.version and Screener([watchlist]))
    subjects = random.Random(1).sample(subjects_in(table), 2000)
    runs = [timed(lambda each=each: screener.screen(each)) for each in subjects]
    times_ms = sorted(1000 * spent for _, spent in runs)
    return {
        "index_cpu_s": round(index_s, 1),
        "mean_ms": round(statistics.mean(times_ms), 2),
        "median_ms": round(statistics.median(times_ms), 2),
        "p99_ms": round(times_ms[len(times_ms) * 99 // 100], 1),
        "hits_per_screen": round(statistics.mean(len(hits) for hits, _ in runs), 1),
        "peak_mb": peak_mb(),
    }


def large_book(list_path, table, size):
    people = islice(invented_people(list_path, table, 2), size)
    with bulk_load():
        book = [Subject(f"{given} {family}", "person", born) for given, family, born in people]
    index = SubjectIndex()
    _, index_s = timed(lambda: index.add_many(enumerate(book)))
    entries = random.Random(1).sample(read_list(list_path).entries, 300)
    _, match_s = timed(lambda: index.candidates(entries))
    return {
        "index_cpu_s": round(index_s, 1),
        "ms_per_entry": round(1000 * match_s / len(entries), 1),
        "peak_mb": peak_mb(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--scale", type=int, nargs="*", default=[])
    arguments = parser.parse_args()
    paths = arguments.list, arguments.table
    figures = {each.__name__: apart(each, *paths) for each in (command, library, peer)}
    rates = {name: each["screens_per_cpu_s"] for name, each in figures.items()}
    figures["times_the_peer"] = {name: round(rates[name] / rates["peer"], 2) for name in rates}
    for size in arguments.scale:
        for each in (large_list, large_book):
            figures[f"{each.__name__}_{size}"] = apart(each, *paths, size)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
