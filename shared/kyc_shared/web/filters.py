"""How pages write times, codes and numbers."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from kyc_shared import reasons

UNITS = (("d", 86_400), ("h", 3600), ("min", 60))
ACRONYMS = {"pep": "PEP", "kyc": "KYC", "mrz": "MRZ", "id": "ID", "ofac": "OFAC", "sdn": "SDN"}


def when(moment: datetime | None) -> str:
    if moment is None:
        return ""
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


def duration(span: timedelta | float, decimals: int = 0) -> str:
    seconds = abs(span.total_seconds() if isinstance(span, timedelta) else span)
    for unit, size in UNITS:
        if seconds >= size * (1 if unit == "min" else 2):
            return f"{round(seconds / size, decimals):g} {unit}"
    return f"{round(seconds, 1 if seconds < 1 else decimals):g} s"


def ago(moment: datetime) -> str:
    """`5 min ago`, or `in 3 h`."""
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if abs(seconds) < 60:
        return "just now" if seconds >= 0 else "in under a minute"
    return f"{duration(seconds)} ago" if seconds > 0 else f"in {duration(seconds)}"


def words(code: object) -> str:
    """`pep_hit` as `PEP hit`."""
    text = " ".join(ACRONYMS.get(word, word) for word in str(code).replace(".", "_").split("_"))
    return text[:1].upper() + text[1:]


FILTERS: dict[str, Callable[..., Any]] = {
    "when": when,
    "ago": ago,
    "duration": duration,
    "words": words,
    "number": "{:,}".format,
    "meaning": reasons.meaning,
}
