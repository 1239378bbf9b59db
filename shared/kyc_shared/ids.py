"""Identifiers and digests."""

import hashlib
import secrets
import time
from typing import Any

import orjson

ALL_TENANTS = "*"  # owns what every tenant shares, such as the public lists


def new_id(prefix: str) -> str:
    """An unguessable ID that starts with the time, so that new rows share index pages."""
    return f"{prefix}_{time.time_ns() // 1_000_000:011x}{secrets.token_hex(12)}"


def canonical(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def digest(value: Any) -> str:
    """A digest of JSON that holds no personal data. For personal data use `Keyring.hash`."""
    return hashlib.sha256(canonical(value)).hexdigest()[:32]
