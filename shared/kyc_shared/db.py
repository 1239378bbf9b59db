"""The connection pool, and which faults mean that the database is away."""

from typing import TYPE_CHECKING, Any

import asyncpg
import orjson

from kyc_shared.errors import Unavailable
from kyc_shared.settings import Settings

if TYPE_CHECKING:
    from asyncpg.pool import PoolConnectionProxy

type Connection = asyncpg.Connection[asyncpg.Record] | PoolConnectionProxy[asyncpg.Record]
type Pool = asyncpg.Pool[asyncpg.Record]

# These say nothing about the work in hand, so they never make an event a dead letter.
OUTAGES = (
    OSError,
    Unavailable,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.InvalidTransactionStateError,
    asyncpg.LockNotAvailableError,
)

# A frozen worker holds nothing for longer than this.
_SERVER_SETTINGS = {
    "lock_timeout": "10s",
    "idle_in_transaction_session_timeout": "20s",
    "jit": "off",
}
COMMAND_TIMEOUT_S = 60


def is_outage(error: BaseException) -> bool:
    # asyncpg reports a lost connection and a bad argument with one class; only the second is
    # also a ValueError.
    lost = isinstance(error, asyncpg.InterfaceError) and not isinstance(error, ValueError)
    return lost or isinstance(error, OUTAGES)


async def _use_json(connection: Any) -> None:
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        format="binary",
        encoder=lambda value: b"\x01" + orjson.dumps(value),
        decoder=lambda data: orjson.loads(data[1:]),
    )


async def _keep(connection: Any) -> None:
    """Skip the pool's reset query: nothing here changes a session's state."""


async def connect(settings: Settings, name: str) -> Pool:
    return await asyncpg.create_pool(
        settings.database_url.get_secret_value(),
        min_size=1,
        max_size=settings.database_pool_size,
        init=_use_json,
        reset=_keep,
        timeout=10,
        command_timeout=COMMAND_TIMEOUT_S,
        server_settings={**_SERVER_SETTINGS, "application_name": f"kyc-{name}"},
    )
