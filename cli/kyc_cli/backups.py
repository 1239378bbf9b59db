"""A backup is a folder: a dump of the database and a copy of the object store, but no secrets."""

import asyncio
import json
import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from kyc_cli.connected import operator, with_platform
from kyc_shared import audit
from kyc_shared.errors import Conflict, Invalid, Unavailable
from kyc_shared.keyring import Keyring
from kyc_shared.migrate import connect, migrate
from kyc_shared.objects import Objects
from kyc_shared.platform import Platform
from kyc_shared.records.retention import catch_up
from kyc_shared.settings import Settings

MANIFEST, DUMP = "backup.json", "database.dump"
COPIES_AT_ONCE = 16


def create(settings: Settings, folder: Path, pg_bin: Path) -> dict[str, int]:
    """Safe while serving: files are stored before the rows that name them, and are copied after."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Conflict(f"{folder} is not an empty folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _postgres_tool(settings, pg_bin / "pg_dump", "--format=custom", f"--file={folder / DUMP}")
    with connect(settings) as connection:
        masters = [id_ for (id_,) in connection.execute("SELECT id FROM master_keys")]
    objects = asyncio.run(_copy(Objects(settings), _objects_in(folder, settings)))
    manifest = {"at": datetime.now(UTC).isoformat(), "master_keys": masters, **_identity(settings)}
    (folder / MANIFEST).write_text(json.dumps(manifest))  # last, so that it marks a whole backup
    return {"objects": objects, "database_bytes": (folder / DUMP).stat().st_size}


def check(settings: Settings, folder: Path) -> None:
    """Refuse a backup that is not whole, or that these secrets could not read."""
    if not (folder / MANIFEST).is_file():
        raise Invalid(f"{folder} is not a whole backup: it has no {MANIFEST}.")
    manifest = json.loads((folder / MANIFEST).read_text())
    if any(manifest.get(name) != value for name, value in _identity(settings).items()):
        raise Invalid("This backup belongs to an install with other secrets or environment.")
    if not set(manifest["master_keys"]) <= set(Keyring(settings).master_ids):
        raise Invalid("This backup needs the master key of its day in KYC_PREVIOUS_MASTER_KEYS.")


def restore(settings: Settings, folder: Path, pg_bin: Path) -> dict[str, int]:
    """Restore into an empty database, while no service runs."""
    check(settings, folder)
    with connect(settings) as connection:
        if connection.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'").fetchone():
            raise Conflict("The database is not empty. A restore never overwrites one.")
    objects = asyncio.run(_copy(_objects_in(folder, settings), Objects(settings)))
    options = ("--single-transaction", "--no-owner", "--no-privileges", str(folder / DUMP))
    _postgres_tool(settings, pg_bin / "pg_restore", *options)
    return {"objects": objects, **settle(settings)}


def settle(settings: Settings) -> dict[str, int]:
    """What any restore needs afterwards, however it was made."""

    async def work(platform: Platform) -> dict[str, int]:
        lost = await audit.accept_restore(platform, operator())
        return {"audit_records_lost": lost, "erased_again": await catch_up(platform)}

    migrate(settings)
    return with_platform(work, settings)


def _identity(settings: Settings) -> dict[str, str]:
    return {
        "environment": settings.environment,
        "hash_key_check": Keyring(settings).hash("install"),
    }


def _objects_in(folder: Path, settings: Settings) -> Objects:
    url = (folder.absolute() / "objects").as_uri()
    return Objects(settings.model_copy(update={"object_store_url": url}))


async def _copy(source: Objects, target: Objects) -> int:
    """Objects never change, so only the missing ones are copied."""
    missing = sorted(set(await source.names("")) - set(await target.names("")))
    for start in range(0, len(missing), COPIES_AT_ONCE):
        names = missing[start : start + COPIES_AT_ONCE]
        contents = await asyncio.gather(*map(source.get, names))
        await target.put(dict(zip(names, contents, strict=True)))
    return len(missing)


def _postgres_tool(settings: Settings, tool: Path, *arguments: str) -> None:
    # The password goes by the environment, because anyone can read a command line.
    url = urlsplit(settings.database_url.get_secret_value())
    public = url.geturl().replace(f":{url.password}@", "@", 1)
    env = os.environ | ({"PGPASSWORD": unquote(url.password)} if url.password else {})
    try:
        subprocess.run(
            [tool, f"--dbname={public}", *arguments], env=env, check=True, capture_output=True
        )
    except subprocess.CalledProcessError as error:
        raise Unavailable(error.stderr.decode().strip().partition("\n")[0]) from None
    except OSError as error:
        raise Invalid(f"{tool}: {error.strerror}") from None
