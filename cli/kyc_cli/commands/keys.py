"""`kyc keys`."""

import sys
from typing import Annotated

import typer

from kyc_cli.connected import Tenant, fetch_rows, operator, with_platform
from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_shared import auth
from kyc_shared.platform import Platform

app = new_app()


@app.command()
def create(
    name: str,
    role: Annotated[auth.Role, typer.Option()],
    tenant: Tenant = auth.DEFAULT_TENANT,
    person: Annotated[
        str | None, typer.Option(help="Who holds it, for two-person rules. [default: NAME]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Create a key. It is shown once, and stored only as a hash."""

    async def work(platform: Platform) -> tuple[str, str]:
        async with platform.transaction() as tx:
            holder = auth.Caller(tenant, person or name, role)
            return await auth.create_key(tx, name, holder, operator())

    key_id, secret = with_platform(work)
    if as_json:
        print_json([{"key": secret, "id": key_id, "role": role, "tenant": tenant}])
    else:
        print(f"Created {key_id}. Keep this key; it is not shown again.", file=sys.stderr)
        print(secret)


@app.command("list")
def list_keys(as_json: Json = False) -> None:
    """List keys, without their secrets."""
    rows = fetch_rows(
        "SELECT id, name, person, role, tenant, revoked_at FROM api_keys ORDER BY created_at"
    )
    print_rows(rows, as_json)


@app.command()
def revoke(key_id: Annotated[str, typer.Argument(metavar="ID")], as_json: Json = False) -> None:
    """Revoke a key, with effect from the next request."""

    async def work(platform: Platform) -> None:
        async with platform.transaction() as tx:
            await auth.revoke_key(tx, key_id, operator())

    with_platform(work)
    print_rows([{"id": key_id, "status": "revoked"}], as_json)
