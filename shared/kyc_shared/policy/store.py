"""Immutable policy versions in the database, and which one is in force for a tenant."""

import time

from kyc_shared.db import Connection, Pool
from kyc_shared.errors import NotFound, Unavailable
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.policy import Policy

CACHE_S = 1.0

IN_FORCE = """
SELECT version FROM policies_in_force WHERE tenant IN ($1, '*') ORDER BY tenant = '*' LIMIT 1
"""


class Policies:
    """Inside a transaction pass its `db`, so as not to wait for a second connection."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._versions: dict[str, Policy] = {}
        self._in_force: dict[str, tuple[float, str]] = {}

    async def in_force(self, tenant: str, db: Connection | None = None) -> Policy:
        read_at, version = self._in_force.get(tenant, (float("-inf"), ""))
        if time.monotonic() - read_at > CACHE_S:
            version = await (db or self._pool).fetchval(IN_FORCE, tenant)
            if version is None:
                raise Unavailable("No policy is in force. Run `kyc migrate`.")
            self._in_force[tenant] = time.monotonic(), version
        return await self.version(version, db)

    async def version(self, version: str, db: Connection | None = None) -> Policy:
        if version not in self._versions:
            body = await (db or self._pool).fetchval(
                "SELECT body FROM policy_versions WHERE version = $1 LIMIT 1", version
            )
            if body is None:
                raise NotFound(f"There is no policy version {version}.")
            self._versions[version] = Policy.over_default({**body, "stored_as": version})
        return self._versions[version]


async def add_version(tx: Transaction, tenant: str, policy: Policy) -> None:
    await tx.db.execute(
        "INSERT INTO policy_versions (version, tenant, body) VALUES ($1, $2, $3) "
        "ON CONFLICT DO NOTHING",
        *(policy.version, tenant, policy.model_dump(mode="json")),
    )


async def put_in_force(tx: Transaction, tenant: str, policy: Policy, actor: str) -> None:
    await add_version(tx, tenant, policy)
    changed = await tx.db.fetchval(
        "INSERT INTO policies_in_force AS p (tenant, version) VALUES ($1, $2) "
        "ON CONFLICT (tenant) DO UPDATE SET version = $2, since = now() WHERE p.version <> $2 "
        "RETURNING true",
        tenant,
        policy.version,
    )
    if changed:
        tx.audit(tenant, "policy", actor, "policy.in_force", version=policy.version)
