"""An endpoint's secrets, and the headers that they sign."""

import base64
import hmac
import secrets

from kyc_shared.db import Pool
from kyc_shared.ids import new_id
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.transaction import Transaction

MAX_SECRETS = 5  # signing at once, after several rotations in a row


async def add_secret(tx: Transaction, keyring: Keyring, tenant: str, endpoint_id: str) -> str:
    """Store a new secret, and return it in the form that receivers' libraries take."""
    id_, secret = new_id("whs"), secrets.token_bytes(32)
    await tx.db.execute(
        "INSERT INTO webhook_secrets (id, tenant, endpoint_id, master_id, wrapped) "
        "VALUES ($1, $2, $3, $4, $5)",
        *(id_, tenant, endpoint_id, keyring.master_id, keyring.wrap(secret, f"{tenant}/{id_}")),
    )
    return f"whsec_{base64.b64encode(secret).decode()}"


async def secrets_in_use(pool: Pool, keyring: Keyring, endpoint_id: str) -> list[bytes]:
    rows = await pool.fetch(
        "SELECT wrapped, master_id, tenant || '/' || id FROM webhook_secrets "
        "WHERE endpoint_id = $1 AND (expires_at IS NULL OR expires_at > now()) "
        "ORDER BY expires_at DESC NULLS FIRST LIMIT $2",
        endpoint_id,
        MAX_SECRETS,
    )
    return [keyring.unwrap(*row) for row in rows]


def signed_headers(keys: list[bytes], event_id: str, unix_s: int, body: bytes) -> dict[str, str]:
    content = f"{event_id}.{unix_s}.".encode() + body
    signatures = (base64.b64encode(hmac.digest(key, content, "sha256")).decode() for key in keys)
    return {
        "webhook-id": event_id,
        "webhook-timestamp": str(unix_s),
        "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
    }
