"""One version of one list."""

import hashlib
import io
from collections.abc import Iterable
from datetime import date
from functools import cached_property

from kyc_screening.memory import bulk_load
from kyc_screening.model import Entry


class Watchlist:
    """Its version is a hash of its entries: the same content always has the same version."""

    def __init__(self, name: str, entries: Iterable[Entry], published: date | None = None) -> None:
        self.name = name
        self.entries = tuple(sorted(entries, key=lambda entry: entry.id))
        self.published = published  # where the file says

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256()
        for entry in self.entries:
            digest.update(entry.pack())
        return digest.hexdigest()[:32]

    @cached_property
    def has_sanctions(self) -> bool:
        return any(entry.kind == "sanction" for entry in self.entries)

    def pack(self) -> bytes:
        return b"\n".join(entry.pack() for entry in self.entries)

    @classmethod
    def unpack(cls, name: str, packed: bytes) -> Watchlist:
        with bulk_load():
            return cls(name, map(Entry.unpack, io.BytesIO(packed)))
