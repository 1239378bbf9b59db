"""CPU time and memory of whole process trees."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

SETTLE_S = 3  # sealing and tidying that the work caused belong to its cost


def _tree(pid: int) -> list[psutil.Process]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


def cpu_s(pid: int) -> float:
    total = 0.0
    for process in _tree(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # its own, and that of children who have ended
    return total


def memory_mb(pid: int) -> float:
    return sum(process.memory_info().rss for process in _tree(pid)) / 2**20


@contextmanager
def cpu_ms_each(pids: dict[str, int], count: int) -> Iterator[dict[str, float]]:
    """Fills the yielded dict, once the block ends, with each tree's CPU for one of `count`."""
    spent: dict[str, float] = {}
    before = {name: cpu_s(pid) for name, pid in pids.items()}
    yield spent
    time.sleep(SETTLE_S)
    for name, pid in pids.items():
        spent[name] = round(1000 * (cpu_s(pid) - before[name]) / count, 2)
