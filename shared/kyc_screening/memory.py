"""Keeps Python's cycle collector away from lists and indexes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def bulk_load() -> Iterator[None]:
    """Make many long-lived objects without the collector visiting each again and again.

    They hold no cycles, so they are still freed once unused.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # With a million entries, each later full collection would stop the process for seconds.
        if gc.get_count()[0] > 100_000:
            gc.freeze()
        if was_enabled:
            gc.enable()
