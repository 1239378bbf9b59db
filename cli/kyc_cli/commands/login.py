"""`kyc login`."""

import getpass
import sys
from enum import StrEnum
from typing import Annotated

import typer

from kyc_cli.connected import Tenant, operator, with_platform
from kyc_cli.output import Json, new_app, print_json
from kyc_shared.auth import DEFAULT_TENANT
from kyc_shared.platform import Platform
from kyc_shared.settings import Settings
from kyc_shared.web import sessions

app = new_app()


class RoleOption(StrEnum):
    analyst = "analyst"
    senior = "senior"
    auditor = "auditor"
    admin = "admin"


def sign_in_link(
    person: str | None = None,
    roles: tuple[str, ...] = ("senior", "admin"),
    tenant: str = DEFAULT_TENANT,
    settings: Settings | None = None,
) -> str:
    held = [role for role in sessions.STAFF if role in roles]
    who = sessions.Session(tenant, person or getpass.getuser(), held)

    async def work(platform: Platform) -> str:
        async with platform.transaction() as tx:
            return await sessions.create_link(tx, platform.settings, who, operator())

    return with_platform(work, settings)


@app.command()
def login(
    person: Annotated[
        str | None, typer.Argument(help="Who signs in. [default: your user name]")
    ] = None,
    role: Annotated[
        list[RoleOption] | None, typer.Option(help="May be repeated. [default: senior and admin]")
    ] = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Print a one-time link that signs in to a sandbox's console."""
    url = sign_in_link(person, tuple(role or ("senior", "admin")), tenant)
    if as_json:
        print_json([{"url": url}])
    else:
        minutes = sessions.LINK_LIFETIME.seconds // 60
        print(f"This link works once, within {minutes} minutes.", file=sys.stderr)
        print(url)
