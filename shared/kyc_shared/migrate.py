"""Brings a database up to this release's schema."""

from pathlib import Path
from typing import Any

import psycopg
import yoyo
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore

from kyc_shared.errors import Unavailable
from kyc_shared.keyring import Keyring
from kyc_shared.settings import Settings

MIGRATIONS = Path(__file__).parent / "migrations"


def connect(settings: Settings) -> psycopg.Connection[tuple[Any, ...]]:
    try:
        return psycopg.connect(settings.database_url.get_secret_value(), autocommit=True)
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"Cannot reach the database ({cause}).") from None


def migrate(settings: Settings) -> None:
    """Apply what is missing, and stamp a new database with its environment and hash key."""
    url = settings.database_url.get_secret_value()
    with connect(settings) as connection:
        # Unlike yoyo's lock table, this lock does not outlive a killed process.
        connection.execute("SELECT pg_advisory_lock(hashtext('kyc-migrate'))")
        with PostgresSaver.from_conn_string(url) as saver:
            saver.setup()
        with PostgresStore.from_conn_string(url) as store:
            store.setup()
        backend = yoyo.get_backend("postgresql+psycopg://" + url.partition("://")[2])
        with backend:
            backend.apply_migrations(backend.to_apply(yoyo.read_migrations(str(MIGRATIONS))))
        connection.execute(
            "INSERT INTO install (environment, hash_key_check) VALUES (%s, %s) "
            "ON CONFLICT DO NOTHING",
            (settings.environment, Keyring(settings).hash("install")),
        )
