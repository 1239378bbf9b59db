"""What the graph needs from its surroundings, and the version of it that lives in memory.

The graph's state holds only references and codes. All text is read and written through a desk.
"""

import asyncio
import hashlib
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from kyc_briefing.ledger.build import read_report
from kyc_briefing.ledger.figure import Report
from kyc_briefing.reading.formats import MAX_BYTES
from kyc_documents.decoders import Decoders
from kyc_documents.errors import DecoderFault, Unreadable

# Enough to recognise the most scanned pages that a PDF may have.
READING_CPU_S = 1800


@dataclass(frozen=True)
class Loaded:
    name: str
    content_hash: str | None = None
    report: Report | None = None
    problem: str | None = None


class Desk(Protocol):
    async def load(self, report_id: str) -> Loaded:
        """Authorise, fetch and read one document. A refusal or a bad file is a result."""

    async def get(self, names: list[str]) -> list[Any]:
        """This brief's saved work, with None for what has not been done."""

    async def put(self, name: str, value: Any) -> None: ...

    async def cached(self, report_id: str, key: str) -> Any:
        """A summary that any brief of this tenant has made of the same content, or None."""

    async def cache(self, report_id: str, key: str, summary: Any) -> None: ...

    async def spend(self, purpose: str, input_tokens: int, output_tokens: int) -> None: ...

    async def turn(self, model: str, cost_s: float) -> float:
        """Book `cost_s` of a model's allowance, and return how long to wait for it."""


def draft_name(run: int) -> str:
    return f"draft_{run}"


def focus_name(run: int) -> str:
    return f"focus_{run}"


def new_decoders() -> Decoders:
    return Decoders(cpu_s=READING_CPU_S, wall_s=2 * READING_CPU_S, memory_bytes=4 * 2**30)


async def read_safely(
    decoders: Decoders, content: bytes, name: str
) -> tuple[Report | None, str | None]:
    """A report, or the reason why there is none. No file can take the others down with it."""
    try:
        return await decoders.run(read_report, content, name), None
    except Unreadable as error:
        return None, error.reason_code
    except DecoderFault:
        return None, "reader_failed"


class LocalDesk:
    """For the command line: files by their position, and nothing kept afterwards."""

    def __init__(self, files: list[Path], decoders: Decoders) -> None:
        self.tokens: dict[str, Counter[str]] = {}
        self._files, self._decoders = files, decoders
        self._saved: dict[str, Any] = {}
        self._readings: dict[str, asyncio.Future[tuple[Report | None, str | None]]] = {}
        self._free_at: dict[str, float] = {}

    async def load(self, report_id: str) -> Loaded:
        path = self._files[int(report_id)]
        name = path.name.encode(errors="replace").decode()
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError:
            return Loaded(name, problem="report_missing")
        content_hash = hashlib.sha256(content).hexdigest()
        if content_hash not in self._readings:
            reading = read_safely(self._decoders, content, name)
            self._readings[content_hash] = asyncio.ensure_future(reading)
        return Loaded(name, content_hash, *await self._readings[content_hash])

    async def get(self, names: list[str]) -> list[Any]:
        return [self._saved.get(name) for name in names]

    async def put(self, name: str, value: Any) -> None:
        self._saved[name] = value

    async def cached(self, report_id: str, key: str) -> Any:
        return None

    async def cache(self, report_id: str, key: str, summary: Any) -> None:
        return None

    async def spend(self, purpose: str, input_tokens: int, output_tokens: int) -> None:
        used = self.tokens.setdefault(purpose, Counter())
        used.update(calls=1, input=input_tokens, output=output_tokens)

    async def turn(self, model: str, cost_s: float) -> float:
        now = time.monotonic()
        start = max(self._free_at.get(model, now), now)
        self._free_at[model] = start + cost_s
        return start - now
