"""Staff sessions and one-time sign-in links. Both live in the database, so any service can tell."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, get_args

from kyc_shared.auth import Caller, Role, hash_secret, person_name, valid_tenant
from kyc_shared.db import Pool
from kyc_shared.errors import Forbidden, Unauthenticated
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.settings import Settings

# Someone with several roles acts in the first of these that a page admits.
StaffRole = Literal["senior", "analyst", "admin", "auditor"]
STAFF: tuple[StaffRole, ...] = get_args(StaffRole)

IDLE = timedelta(minutes=60)
LIFETIME = timedelta(hours=10)
LINK_LIFETIME = timedelta(minutes=15)

# `seen_at` moves at most once a minute, so that most requests write nothing.
FIND = """
WITH found AS (
    SELECT * FROM sessions
    WHERE secret_hash = $1 AND seen_at > now() - $2::interval AND started_at > now() - $3::interval
), seen AS (
    UPDATE sessions s SET seen_at = now() FROM found
    WHERE $4 AND s.secret_hash = found.secret_hash AND s.seen_at < now() - interval '1 minute'
)
SELECT tenant, person, roles FROM found
"""


@dataclass(frozen=True, slots=True)
class Session:
    tenant: str
    person: str
    roles: list[StaffRole]

    def has(self, *roles: Role) -> bool:
        return any(role in self.roles for role in roles)

    def acting_as(self, *roles: Role) -> Caller:
        for role in STAFF:
            if role in roles and role in self.roles:
                return Caller(self.tenant, self.person, role)
        raise Forbidden(f"This needs the role {' or '.join(roles)}.")


def cookie_name(settings: Settings) -> str:
    """Browsers share cookies between a host's ports, so each install has a name of its own."""
    prefix = "__Host-" if is_https(settings) else ""
    return f"{prefix}kyc_{hash_secret(settings.review_url).hex()[:8]}"


def csrf_token(keyring: Keyring, secret: str) -> str:
    return keyring.hash("csrf", secret)


def is_https(settings: Settings) -> bool:
    return settings.review_url.startswith("https:")


async def start(tx: Transaction, who: Session, method: str) -> str:
    """Return the secret for the browser's cookie."""
    secret, tenant, person = _new_secret(who)
    await tx.db.execute(
        "INSERT INTO sessions (secret_hash, tenant, person, roles) VALUES ($1, $2, $3, $4)",
        *(hash_secret(secret), tenant, person, who.roles),
    )
    tx.audit(tenant, "sessions", person, "session.started", roles=who.roles, method=method)
    return secret


async def find(pool: Pool, secret: str, *, active: bool) -> Session | None:
    """A page that only refreshes itself is not `active`, and keeps no session alive."""
    row = await pool.fetchrow(FIND, hash_secret(secret), IDLE, LIFETIME, active)
    return Session(*row) if row else None


async def end(tx: Transaction, secret: str) -> None:
    for tenant, person in await tx.db.fetch(
        "DELETE FROM sessions WHERE secret_hash = $1 RETURNING tenant, person", hash_secret(secret)
    ):
        tx.audit(tenant, "sessions", person, "session.ended")


async def end_all(tx: Transaction, tenant: str, person: str, actor: str) -> None:
    await tx.db.execute("DELETE FROM sessions WHERE tenant = $1 AND person = $2", tenant, person)
    tx.audit(tenant, "sessions", actor, "session.revoked", person=person)


async def prune(pool: Pool) -> None:
    await pool.execute("DELETE FROM sessions WHERE started_at < now() - $1::interval", LIFETIME)
    await pool.execute("DELETE FROM sign_in_links WHERE expires_at < now()")


async def create_link(tx: Transaction, settings: Settings, who: Session, actor: str) -> str:
    _only_in_a_sandbox(settings)
    secret, tenant, person = _new_secret(who)
    await tx.db.execute(
        "INSERT INTO sign_in_links VALUES ($1, $2, $3, $4, $5)",
        *(hash_secret(secret), tenant, person, who.roles, tx.now + LINK_LIFETIME),
    )
    tx.audit(tenant, "sessions", actor, "session.link_created", person=person, roles=who.roles)
    return f"{settings.review_url}/login/link?token={secret}"


async def use_link(tx: Transaction, settings: Settings, secret: str) -> Session:
    _only_in_a_sandbox(settings)
    row = await tx.db.fetchrow(
        "DELETE FROM sign_in_links WHERE secret_hash = $1 AND expires_at > now() "
        "RETURNING tenant, person, roles",
        hash_secret(secret),
    )
    if row is None:
        raise Unauthenticated("This link has been used or has expired. `kyc login` prints another.")
    return Session(*row)


def _new_secret(who: Session) -> tuple[str, str, str]:
    return secrets.token_urlsafe(32), valid_tenant(who.tenant), person_name(who.person)


def _only_in_a_sandbox(settings: Settings) -> None:
    if settings.environment != "sandbox":
        raise Forbidden("Sign-in links are for sandboxes. A live install uses OpenID Connect.")
