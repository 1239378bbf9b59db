"""The stack's data folder: its lock, its secrets and the files by which commands find it."""

import fcntl
import json
import os
import secrets
from pathlib import Path
from typing import IO

from kyc_shared.errors import Conflict, Invalid

SECRETS = ("database_password", "master_key", "hash_key", "signing_key")


def lock(folder: Path) -> IO[bytes]:
    """Create the folder, and hold it until the returned file is closed."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (folder / "lock").open("wb")
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Conflict(f"A stack is already running in {folder}.") from None
    except OSError as error:
        raise Invalid(f"{folder}: {error.strerror}. Set KYC_DATA_DIR to another folder.") from None
    return file


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    draft = path.with_suffix(".part")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def secrets_of(folder: Path) -> dict[str, str]:
    path = folder / "secrets.json"
    if not path.exists():
        if (folder / "postgres").exists():
            raise Invalid(f"{path} is missing, and the data beside it cannot be read without it.")
        write_private(path, json.dumps({name: secrets.token_hex(32) for name in SECRETS}, indent=2))
    stored: dict[str, str] = json.loads(path.read_text())
    return stored
