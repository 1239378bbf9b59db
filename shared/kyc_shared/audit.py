"""Chains committed audit records, and verifies the chain against its signed heads.

Writers add records with `Transaction.audit`. Heads go to the object store, outside the reach of
someone who controls only the database, so a chain that was rewritten or cut short cannot match.
"""

import base64
import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson
from cryptography.exceptions import InvalidSignature

from kyc_shared.errors import KycError
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.platform import Platform

SEAL_EVERY_S = 1.0
HEAD_EVERY_S = 10.0
PAGE = 5000
HEADS = "audit/heads"
LOST_HEADS = "audit/lost-heads"
FIELDS = ("id", "tenant", "at", "subject", "actor", "action", "detail")

TAKE_UNSEALED = f"""
WITH taken AS (
    DELETE FROM audit_unsealed WHERE id IN (SELECT id FROM audit_unsealed ORDER BY id LIMIT $1)
    RETURNING {", ".join(FIELDS)})
SELECT * FROM taken ORDER BY id
"""
LAST = "SELECT position, hash FROM audit_chain ORDER BY position DESC LIMIT 1"
READ_PAGE = f"""
SELECT position, hash, {", ".join(FIELDS)} FROM audit_chain
WHERE position > $1 ORDER BY position LIMIT $2
"""


class BrokenChain(KycError):
    """A record was changed, removed or cut off."""


def link(previous: bytes, position: int, record: tuple[Any, ...]) -> bytes:
    return hashlib.sha256(previous + orjson.dumps([position, *record])).digest()


def _head_message(position: int, chain_hash: bytes) -> bytes:
    return f"audit-head\n{position}\n{chain_hash.hex()}".encode()


def _head_name(position: int, chain_hash: bytes) -> str:
    """The hash is in the name so that a chain that was cut and regrown cannot replace a head."""
    return f"{HEADS}/{position:015}-{chain_hash.hex()}.json"


class Sealer:
    """`observe` is told each record's action and JSON detail, once, when it is on the chain."""

    def __init__(
        self, platform: Platform, observe: Callable[[str, str], None] = lambda *record: None
    ) -> None:
        self._platform, self._observe = platform, observe
        self._unsigned: tuple[int, bytes] | None = None
        self._signed: tuple[int, bytes] | None = None
        self._signed_at = 0.0

    async def run(self) -> None:
        await self._platform.keep_doing("sealer", self._turn, SEAL_EVERY_S)
        await self.seal()
        await self.sign_head()

    async def _turn(self) -> None:
        await self.seal()
        if time.monotonic() - self._signed_at > HEAD_EVERY_S:
            await self.sign_head()

    async def seal(self) -> None:
        """Move every committed record onto the chain."""
        while await self._platform.pool.fetchval("SELECT EXISTS (SELECT FROM audit_unsealed)"):
            async with self._platform.transaction() as tx:
                await tx.lock(["audit-sealer"])
                position, chain_hash = await tx.db.fetchrow(LAST) or (0, b"")
                chained: list[tuple[Any, ...]] = []
                for record in await tx.db.fetch(TAKE_UNSEALED, PAGE):
                    position += 1
                    chain_hash = link(chain_hash, position, tuple(record))
                    chained.append((position, chain_hash, *record))
                await tx.db.copy_records_to_table(
                    "audit_chain", records=chained, columns=("position", "hash", *FIELDS)
                )
            self._unsigned = position, chain_hash
            for *_, action, detail in chained:
                self._observe(action, detail)
            if len(chained) < PAGE:
                return

    async def sign_head(self) -> None:
        """Sign the end of the chain, also where another sealer died before it could."""
        end = self._unsigned or await self._platform.pool.fetchrow(LAST)
        if end is None or tuple(end) == self._signed:
            return
        position, chain_hash = end
        signature = self._platform.keyring.private_key.sign(_head_message(position, chain_hash))
        head = {
            "position": position,
            "hash": chain_hash.hex(),
            "signature": base64.b64encode(signature).decode(),
        }
        await self._platform.objects.put({_head_name(position, chain_hash): orjson.dumps(head)})
        self._unsigned, self._signed = None, (position, chain_hash)
        self._signed_at = time.monotonic()


@dataclass(frozen=True)
class Verified:
    records: int
    heads: int


async def verify(platform: Platform) -> Verified:
    """Recompute the whole chain, and check it against every signed head.

    The newest head's signature covers all before it. Older heads expose a chain that was rewritten
    and then signed anew, and their names alone do that, so one is fetched only if its name differs.
    """
    heads = (await platform.objects.names(HEADS))[::-1]
    head_count = len(heads)
    position, chain_hash = 0, b""
    while rows := await platform.pool.fetch(READ_PAGE, position, PAGE):
        for stored_position, stored_hash, *record in rows:
            position += 1
            if stored_position != position:
                raise BrokenChain(f"Audit record {position} was removed.")
            chain_hash = link(chain_hash, position, tuple(record))
            if stored_hash != chain_hash:
                raise BrokenChain(f"Audit record {position} was changed.")
            while heads and heads[-1] < f"{HEADS}/{position + 1:015}":
                name = heads.pop()
                if heads and name == _head_name(position, chain_hash):
                    continue
                if await _read_head(platform, name) != (position, chain_hash):
                    raise BrokenChain(f"The chain was rewritten at or before record {position}.")
    if heads:
        signed, _ = await _read_head(platform, heads[0])
        raise BrokenChain(f"The chain ends at {position}, but {signed} records were signed.")
    return Verified(position, head_count)


async def accept_restore(platform: Platform, actor: str) -> int:
    """After a restore, set aside the heads of records that it lost, and put the loss on record.

    Returns how many signed records were lost. Run it before any service starts.
    """
    position, _ = await platform.pool.fetchrow(LAST) or (0, b"")
    heads = await platform.objects.names(HEADS)
    later = [name for name in heads if name > f"{HEADS}/{position + 1:015}"]
    lost = (await _read_head(platform, later[-1]))[0] - position if later else 0
    async with platform.transaction() as tx:
        detail = {"position": position, "signed_records_lost": lost}
        tx.audit(ALL_TENANTS, "install", actor, "install.restored", **detail)
    for name in later:
        head = await platform.objects.get(name)
        await platform.objects.put({name.replace(HEADS, LOST_HEADS): head})
        await platform.objects.delete([name])
    return lost


async def _read_head(platform: Platform, name: str) -> tuple[int, bytes]:
    try:
        head = orjson.loads(await platform.objects.get(name))
        position, chain_hash = head["position"], bytes.fromhex(head["hash"])
        signature = base64.b64decode(head["signature"])
        platform.keyring.public_key.verify(signature, _head_message(position, chain_hash))
    except InvalidSignature, ValueError, KeyError, TypeError:
        raise BrokenChain(f"{name} is not a head that this install signed.") from None
    return position, chain_hash
