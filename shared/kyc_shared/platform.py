"""Wires a process to the database, Kafka, the vault and the policy."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import asyncpg

from kyc_shared import db, loops
from kyc_shared.auth import Keys
from kyc_shared.errors import Invalid, Unavailable
from kyc_shared.health import Health
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.publisher import Publisher
from kyc_shared.messaging.signing import Signer
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.objects import Objects
from kyc_shared.policy.store import Policies
from kyc_shared.settings import Settings
from kyc_shared.vault import Vault

CONNECTION_WAIT_S = 15


class Platform:
    def __init__(self, settings: Settings, service: str, pool: db.Pool) -> None:
        self.settings, self.service, self.pool = settings, service, pool
        self.keyring = Keyring(settings)
        self.objects = Objects(settings)
        self.vault = Vault(pool, self.objects, self.keyring)
        self.signer = Signer(self.keyring, settings.environment)
        self.publisher = Publisher(settings, self.signer, pool)
        self.policies, self.keys = Policies(pool), Keys(pool)
        self.health = Health()
        self.stopping = asyncio.Event()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        """Commit the block's writes together, then publish its events."""
        async with self.pool.acquire(timeout=CONNECTION_WAIT_S) as connection:
            async with connection.transaction():
                tx = Transaction(connection, self.service, self.settings.environment)
                yield tx
                await tx.flush()
            self.publisher.offer(tx.outgoing)

    async def keep_doing(
        self, name: str, chore: Callable[[], Awaitable[object]], every_s: float
    ) -> None:
        """Repeat a chore until the service stops. If it keeps failing, so does liveness."""

        async def turn() -> None:
            await chore()
            self.health.beat(name)

        self.health.beat(name)
        await loops.repeat(turn, every_s, self.stopping)

    async def pause(self, seconds: float) -> None:
        """Sleep, but not past the moment when the service is told to stop."""
        await loops.pause(self.stopping, seconds)


@asynccontextmanager
async def open_platform(settings: Settings, service: str) -> AsyncIterator[Platform]:
    try:
        pool = await db.connect(settings, service)
    except (OSError, asyncpg.PostgresError) as error:
        raise Unavailable(f"Cannot reach the database ({error}). Is the stack running?") from None
    try:
        platform = Platform(settings, service, pool)
        await _check_install(platform)
        publishing = asyncio.create_task(platform.publisher.run())
        try:
            yield platform
        finally:
            publishing.cancel()
            await asyncio.wait([publishing])
            await platform.publisher.close()
    finally:
        with suppress(TimeoutError):
            await asyncio.wait_for(pool.close(), 2)


async def _check_install(platform: Platform) -> None:
    """Refuse settings that belong to another install, before they can do any harm."""
    try:
        row = await platform.pool.fetchrow("SELECT environment, hash_key_check FROM install")
    except asyncpg.UndefinedTableError:
        row = None
    if row is None:
        raise Invalid("The database has no schema yet. Run `kyc migrate`.")
    if row["environment"] != platform.settings.environment:
        raise Invalid(f"This is a {row['environment']} database, and KYC_ENVIRONMENT is not.")
    if row["hash_key_check"] != platform.keyring.hash("install"):
        raise Invalid("KYC_HASH_KEY is not the one that this database was created with.")
    used = {id_ for (id_,) in await platform.pool.fetch("SELECT id FROM master_keys")}
    if lacking := ", ".join(sorted(used - {*platform.keyring.master_ids})):
        raise Invalid(
            f"This database uses the master key {lacking}, which is neither KYC_MASTER_KEY nor "
            "among KYC_PREVIOUS_MASTER_KEYS."
        )
    if platform.keyring.master_id not in used:
        register = "INSERT INTO master_keys VALUES ($1) ON CONFLICT DO NOTHING"
        await platform.pool.execute(register, platform.keyring.master_id)
