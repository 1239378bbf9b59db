"""`kyc senders`."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from kyc_cli.connected import Tenant, fetch_rows, operator, with_platform
from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_shared.auth import DEFAULT_TENANT
from kyc_shared.errors import Conflict, Invalid, NotFound
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.signing import Signer
from kyc_shared.platform import Platform
from kyc_shared.settings import Settings

app = new_app()


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="What the sender puts in its `keyid` header.")],
    public_key: Annotated[Path, typer.Argument(help="Its Ed25519 public key, as PEM.")],
    topic: Annotated[Literal["kyc.bank-replies", "kyc.list-feed"], typer.Option()],
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Let an outside system publish on an inbound topic. Tenant `*` lets it speak for all."""
    if not re.fullmatch(r"(?!kycflow-|evt_)[\w.-]{1,64}", name, re.ASCII):
        raise Invalid("A sender's name has letters, digits and dashes, and is not kycflow's own.")
    try:
        key = serialization.load_pem_public_key(public_key.read_bytes())
    except OSError, ValueError:
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise Invalid(f"{public_key}: not an Ed25519 public key in PEM form.")

    async def work(platform: Platform) -> None:
        async with platform.transaction() as tx:
            if not await tx.db.fetchval(
                "INSERT INTO senders (name, tenant, topic, public_key) VALUES ($1, $2, $3, $4) "
                "ON CONFLICT DO NOTHING RETURNING true",
                *(name, tenant, topic, key.public_bytes_raw()),
            ):
                raise Conflict(f"The name {name} is taken. A new key needs a new name.")
            tx.audit(tenant, name, operator(), "sender.added", topic=topic)

    with_platform(work)
    print_rows([{"name": name, "topic": topic, "tenant": tenant}], as_json)


@app.command("list")
def list_senders(as_json: Json = False) -> None:
    """List the registered senders."""
    rows = fetch_rows("SELECT name, topic, tenant, revoked_at FROM senders")
    print_rows(rows, as_json)


@app.command()
def revoke(name: str, as_json: Json = False) -> None:
    """Refuse a sender's events from now on."""

    async def work(platform: Platform) -> None:
        async with platform.transaction() as tx:
            tenant = await tx.db.fetchval(
                "UPDATE senders SET revoked_at = now() WHERE name = $1 RETURNING tenant", name
            )
            if tenant is None:
                raise NotFound(f"There is no sender {name}.")
            tx.audit(tenant, name, operator(), "sender.revoked")

    with_platform(work)
    print_rows([{"name": name, "status": "revoked"}], as_json)


@app.command()
def our_key(as_json: Json = False) -> None:
    """Print the public key with which a bank verifies events on kyc.accounts."""
    settings = Settings.load()
    keyring = Keyring(settings)
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    pem = keyring.public_key.public_bytes(*form).decode()
    if as_json:
        print_json([{"keyid": Signer(keyring, settings.environment).key_id, "public_key": pem}])
    else:
        print(pem, end="")
