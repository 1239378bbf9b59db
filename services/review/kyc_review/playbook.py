"""Notes on how to handle each reason code. They hold no personal data, so are outside the vault."""

import tomllib
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from langgraph.store.base import BaseStore, GetOp, Item
from langgraph.store.postgres import AsyncPostgresStore
from pydantic import StringConstraints

from kyc_shared import reasons
from kyc_shared.auth import Caller
from kyc_shared.errors import NotFound
from kyc_shared.graphs.store import namespace, outages, store_pool
from kyc_shared.ids import digest
from kyc_shared.platform import Platform

SHIPPED: dict[str, str] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

NoteText = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00]*$")
]


@dataclass(frozen=True)
class Note:
    text: str
    author: str | None = None  # None for a note that kycflow ships


class Playbook:
    def __init__(self, platform: Platform, store: BaseStore) -> None:
        self._platform, self._store = platform, store

    async def notes(self, tenant: str, codes: Iterable[str]) -> dict[str, Note]:
        """A tenant's own note on a code replaces the shipped one."""
        codes = list(codes)
        with outages():
            place = namespace("playbook", tenant)
            found = await self._store.abatch([GetOp(place, code) for code in codes])
        own = {item.key: Note(**item.value) for item in found if isinstance(item, Item)}
        return {code: Note(SHIPPED[code]) for code in codes if code in SHIPPED} | own

    async def write(self, caller: Caller, code: str, text: str) -> None:
        """An empty text brings the shipped note back."""
        if code not in reasons.catalogue():
            raise NotFound("There is no such reason code.")
        # The store has its own connection. Recording first means that no edit goes unrecorded.
        async with self._platform.transaction() as tx:
            detail = {"code": code, "digest": digest(text)}
            tx.audit(caller.tenant, "playbook", caller.person, "playbook.edited", **detail)
        place = namespace("playbook", caller.tenant)
        with outages():
            if text:
                await self._store.aput(place, code, {"text": text, "author": caller.person})
            else:
                await self._store.adelete(place, code)


@asynccontextmanager
async def open_playbook(platform: Platform) -> AsyncIterator[Playbook]:
    async with store_pool(platform.settings, "review", size=2) as pool:
        yield Playbook(platform, AsyncPostgresStore(pool))
