"""The only home of personal data: AES-GCM, under one key for each owner.

An owner is an application, a customer or a report. Its records (JSON) are sealed into the
database, so that they commit with the work that made them; its files go to the object store.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel

from kyc_shared.db import Connection, Pool
from kyc_shared.errors import NotFound
from kyc_shared.ids import new_id
from kyc_shared.keyring import SEAL_BYTES, Keyring, seal, unseal
from kyc_shared.messaging.batcher import Batcher
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.objects import Objects

ADD_KEY = """
INSERT INTO vault_keys (owner, tenant, master_id, wrapped)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[])
"""

ADD_RECORD = """
INSERT INTO vault_records (owner, ref, tenant, sealed)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[]) ON CONFLICT DO NOTHING
"""

LOAD = """
SELECT k.master_id, k.wrapped, r.sealed
FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS t(tenant, owner, ref, n)
LEFT JOIN vault_keys k ON k.owner = t.owner AND k.tenant = t.tenant
LEFT JOIN vault_records r ON r.owner = k.owner AND r.ref = t.ref
ORDER BY n
"""

Wanted = tuple[str, str, str | None]  # tenant, owner, and the reference of a record to bring


class Erased(NotFound):
    """The owner's key is gone, or was never this tenant's."""


class Box:
    """One owner's part of the vault. What is added to it is kept once `store` commits."""

    def __init__(
        self, vault: Vault, tenant: str, owner: str, key: bytes, *, new: bool = False
    ) -> None:
        self.tenant, self.owner = tenant, owner
        self._vault, self._cipher = vault, AESGCM(key)
        self._new_key = key if new else None
        self._db: Connection | None = None  # the connection that it was opened on, if any
        self._loaded: dict[str, bytes] = {}
        self._added: dict[str, bytes] = {}

    def add(self, kind: str, value: Any, *, ref: str | None = None) -> str:
        """Seal a model or JSON value, and return its reference.

        Give `ref` only if it is derived from the value: a reference never changes its meaning.
        """
        ref = ref or new_id(kind)
        if isinstance(value, BaseModel):
            value = orjson.Fragment(value.model_dump_json())
        self._added[ref] = self.seal(ref, orjson.dumps(value))
        return ref

    def store(self, tx: Transaction) -> None:
        keyring = self._vault.keyring
        if self._new_key:
            wrapped = keyring.wrap(self._new_key, f"{self.tenant}/{self.owner}")
            tx.write(ADD_KEY, self.owner, self.tenant, keyring.master_id, wrapped, key=self.owner)
        for ref, sealed in self._added.items():
            tx.write(ADD_RECORD, self.owner, ref, self.tenant, sealed)

    async def record(self, ref: str) -> Any:
        sealed = self._added.get(ref) or self._loaded.get(ref)
        if sealed is None:
            box = await self._vault.open(self.tenant, self.owner, ref, db=self._db)
            sealed = box._loaded.get(ref)
        if sealed is None:
            raise NotFound(f"The vault has no record {ref}.")
        return orjson.loads(self.unseal(ref, sealed))

    async def put_files[Kind: str](self, files: Mapping[Kind, bytes]) -> dict[Kind, str]:
        """Store files by kind, now, and return their references by kind.

        Each object costs a flush or a request, so the files share one. They are sealed apart, and
        a reference is KIND_ID:START:END.
        """
        batch, refs, pieces, start = new_id(""), {}, [], 0
        for kind, content in files.items():
            end = start + len(content) + SEAL_BYTES
            refs[kind], start = f"{kind}{batch}:{start}:{end}", end
            pieces.append(self.seal(refs[kind], content))
        if refs:
            await self._vault.objects.put({self.path(batch): b"".join(pieces)})
        return refs

    async def file(self, ref: str) -> bytes:
        _, start, end = ref.rsplit(":", 2)
        sealed = await self._vault.objects.get(self.path(ref), (int(start), int(end)))
        return self.unseal(ref, sealed)

    async def delete_files(self, refs: Iterable[str]) -> None:
        """Delete these files, and any that were stored in the same call as one of them."""
        await self._vault.objects.delete(list({self.path(ref) for ref in refs}))

    def path(self, ref: str) -> str:
        return files_prefix(self.owner) + ref.rpartition("_")[2].partition(":")[0]

    def seal(self, ref: str, plain: bytes) -> bytes:
        return seal(self._cipher, plain, f"{self.tenant}/{self.owner}/{ref}")

    def unseal(self, ref: str, sealed: bytes) -> bytes:
        return unseal(self._cipher, sealed, f"{self.tenant}/{self.owner}/{ref}")


def files_prefix(owner: str) -> str:
    """The folder of an owner's files. Its parent is one of 256, so that none grows huge."""
    return f"vault/{owner[-2:]}/{owner}/"


class Vault:
    """Keys are read afresh for each use, so that an erasure takes effect everywhere at once."""

    def __init__(self, pool: Pool, objects: Objects, keyring: Keyring) -> None:
        self.objects, self.keyring, self._pool = objects, keyring, pool
        self._loader = Batcher(self.open_many, limit=500)

    def create(self, tenant: str, owner: str) -> Box:
        return Box(self, tenant, owner, AESGCM.generate_key(256), new=True)

    async def open(
        self, tenant: str, owner: str, ref: str | None = None, *, db: Connection | None = None
    ) -> Box:
        """Open a box, bringing the record `ref` in the same query.

        Inside a transaction pass its `db`, so as not to wait for a second connection; the box then
        reads records through it, and only while that transaction lasts.
        """
        wanted = (tenant, owner, ref)
        box = (await self.open_many([wanted], db))[0] if db else await self._loader.submit(wanted)
        if box is None:
            raise Erased("This personal data has been erased.")
        return box

    async def open_many(
        self, wanted: list[Wanted], db: Connection | None = None
    ) -> list[Box | None]:
        """One box for each item, in order; None where the owner was erased."""
        if not wanted:
            return []
        rows = await (db or self._pool).fetch(LOAD, *map(list, zip(*wanted, strict=True)))
        boxes: list[Box | None] = []
        for (tenant, owner, ref), (master_id, wrapped, sealed) in zip(wanted, rows, strict=True):
            box = None
            if wrapped:
                key = self.keyring.unwrap(wrapped, master_id, f"{tenant}/{owner}")
                box = Box(self, tenant, owner, key)
                box._db = db
                if ref and sealed:
                    box._loaded[ref] = sealed
            boxes.append(box)
        return boxes
