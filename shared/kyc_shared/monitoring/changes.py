"""What differs between two versions of a list."""

import asyncio
import zlib
from typing import NamedTuple

import orjson

from kyc_screening import Entry, Watchlist
from kyc_shared.errors import NotFound
from kyc_shared.lists import ListVersion, read_entries
from kyc_shared.objects import Objects


class Changes(NamedTuple):
    added: list[Entry]
    changed: list[Entry]  # as they now are
    removed: list[Entry]  # as they were

    def counts(self) -> dict[str, int]:
        return {name: len(entries) for name, entries in self._asdict().items()}

    def listed_ids(self) -> set[str]:
        return ids_of([*self.added, *self.changed])

    def delisted_ids(self) -> set[str]:
        """An entry that was merged into another has left the file, but is still listed."""
        merged = self.listed_ids()
        return ids_of([entry for entry in self.removed if entry.id not in merged]) - merged


def ids_of(entries: list[Entry] | tuple[Entry, ...]) -> set[str]:
    return {id_ for entry in entries for id_ in (entry.id, *entry.former_ids)}


def compare_versions(before: Watchlist | None, after: Watchlist) -> Changes:
    old = {entry.id: entry for entry in before.entries} if before else {}
    added, changed = [], []
    for entry in after.entries:
        was = old.pop(entry.id, None)
        if was is None:
            added.append(entry)
        elif was != entry:
            changed.append(entry)
    return Changes(added, changed, list(old.values()))


def changes_path(after: ListVersion, previous: str) -> str:
    return f"lists/{after.name}/changes/{previous}-{after.version}.json.z"


async def store_changes(
    objects: Objects, after: ListVersion, previous: str, changes: Changes
) -> None:
    packed = orjson.dumps([[entry.pack().decode() for entry in part] for part in changes])
    await objects.put({changes_path(after, previous): zlib.compress(packed, 1)})


async def read_changes(objects: Objects, after: ListVersion, previous: str) -> Changes:
    """From their own small object, so that a rescreen need not wait for a whole list to load."""
    try:
        parts = orjson.loads(zlib.decompress(await objects.get(changes_path(after, previous))))
    except NotFound, zlib.error:
        before = await read_entries(objects, after._replace(version=previous))
        return await asyncio.to_thread(compare_versions, before, await read_entries(objects, after))
    return Changes(*([Entry.unpack(line.encode()) for line in part] for part in parts))
