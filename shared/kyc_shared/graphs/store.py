"""What LangGraph's own Postgres store and saver need. They use psycopg, unlike the platform."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from kyc_shared.errors import Unavailable
from kyc_shared.settings import Settings


def store_pool(settings: Settings, service: str, size: int) -> AsyncConnectionPool[Any]:
    """A pool that is not yet open. It replaces a connection that a restart has broken."""
    return AsyncConnectionPool(
        settings.database_url.get_secret_value(),
        min_size=1,
        max_size=size,
        open=False,
        timeout=10,
        kwargs={"autocommit": True, "row_factory": dict_row, "application_name": f"kyc-{service}"},
        check=AsyncConnectionPool.check_connection,
    )


def namespace(kind: str, tenant: str, *labels: str) -> tuple[str, ...]:
    # The store forbids dots in a label, and no tenant's name has a colon.
    return kind, tenant.replace(".", ":"), *labels


@contextmanager
def outages() -> Iterator[None]:
    try:
        yield
    except psycopg.OperationalError:
        raise Unavailable("The database is away.") from None
