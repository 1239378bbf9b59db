"""API keys, and who a caller is."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from typing import Literal, get_args

from kyc_shared.db import Pool
from kyc_shared.errors import Invalid, NotFound, Unauthenticated
from kyc_shared.ids import new_id
from kyc_shared.messaging.batcher import Batcher
from kyc_shared.messaging.transaction import Transaction

Role = Literal["client", "bank", "analyst", "senior", "auditor", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
DEFAULT_TENANT = "default"


@dataclass(frozen=True, slots=True)
class Caller:
    """Two-person rules compare `person`, so one person with two keys is still one person."""

    tenant: str
    person: str
    role: Role
    key_id: str | None = None
    seen_by: tuple[str, ...] = ()  # others who were shown this key or link

    @property
    def people(self) -> list[str]:
        """Everyone who could be making this call."""
        return sorted({self.person, *self.seen_by})


def valid_tenant(tenant: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", tenant):
        raise Invalid("A tenant's name has up to 63 letters, digits, dots, dashes or underscores.")
    return tenant


def person_name(name: str) -> str:
    """One spelling for a person, whatever the letter case or spacing."""
    person = " ".join(name.split()).casefold()
    if not person or not person.isprintable() or len(person) > 200:
        raise Invalid("A person's name has 1 to 200 printable characters.")
    return person


def hash_secret(secret: str) -> bytes:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).digest()


async def create_key(tx: Transaction, name: str, holder: Caller, actor: str) -> tuple[str, str]:
    """Return the key's ID and its secret, which is stored only as a hash."""
    key_id, secret = new_id("key"), f"kyc_{secrets.token_urlsafe(32)}"
    tenant, person = valid_tenant(holder.tenant), person_name(holder.person)
    await tx.db.execute(
        "INSERT INTO api_keys (id, tenant, name, person, role, secret_hash, seen_by) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7)",
        *(key_id, tenant, name, person, holder.role, hash_secret(secret), holder.seen_by),
    )
    tx.audit(tenant, key_id, actor, "key.created", role=holder.role, person=person)
    return key_id, secret


async def revoke_key(tx: Transaction, key_id: str, actor: str, tenant: str | None = None) -> None:
    owner = await tx.db.fetchval(
        "UPDATE api_keys SET revoked_at = coalesce(revoked_at, now()) "
        "WHERE id = $1 AND tenant = coalesce($2, tenant) RETURNING tenant",
        key_id,
        tenant,
    )
    if owner is None:
        raise NotFound(f"There is no key {key_id}.")
    tx.audit(owner, key_id, actor, "key.revoked")


class Keys:
    """Nothing is cached, so revoking is instant. Requests that overlap share one query."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._finder = pool, Batcher(self._find, limit=500)

    async def caller(self, secret: str) -> Caller:
        if found := await self._finder.submit(hash_secret(secret)):
            return found
        raise Unauthenticated("This key is unknown or revoked.")

    async def _find(self, hashes: list[bytes]) -> list[Caller | None]:
        rows = await self._pool.fetch(
            "SELECT secret_hash, tenant, person, role, id, seen_by FROM api_keys "
            "WHERE secret_hash = ANY($1) AND revoked_at IS NULL",
            hashes,
        )
        found = {
            hashed: Caller(tenant, person, role, key_id, tuple(seen_by))
            for hashed, tenant, person, role, key_id, seen_by in rows
        }
        return [found.get(hashed) for hashed in hashes]
