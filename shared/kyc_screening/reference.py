"""The spelling and frequency tables in data/. Scores depend on them, so they are versioned."""

import hashlib
from functools import cache
from pathlib import Path

_DATA = Path(__file__).parent / "data"
# Raise this with any change to the code that can change a score.
_RULES = 1


def rows(file: str, separator: str | None = None) -> list[list[str]]:
    lines = (_DATA / file).read_text(encoding="utf-8").splitlines()
    return [
        [cell.strip() for cell in line.split(separator)]
        for line in lines
        if line and not line.startswith("#")
    ]


@cache
def matcher_version() -> str:
    """Names the rules and tables. With the list and policy versions, it fixes every score."""
    tables = repr([rows(path.name) for path in sorted(_DATA.glob("*.txt"))])
    return f"{_RULES}.{hashlib.sha256(tables.encode()).hexdigest()[:8]}"
