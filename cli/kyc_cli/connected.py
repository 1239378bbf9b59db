"""Runs a command against the install that the settings name."""

import asyncio
import getpass
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

import typer

from kyc_shared.auth import DEFAULT_TENANT
from kyc_shared.platform import Platform, open_platform
from kyc_shared.settings import Settings
from kyc_shared.telemetry import configure_logs

Tenant = Annotated[str, typer.Option(help=f"The tenant; `{DEFAULT_TENANT}` if you have only one.")]


def operator() -> str:
    """Who the audit trail names for a command."""
    return f"cli:{getpass.getuser()}"


def with_platform[Result](
    work: Callable[[Platform], Awaitable[Result]], settings: Settings | None = None
) -> Result:
    """Events that the command leaves unpublished are sent by the orchestrator's sweep."""

    async def run() -> Result:
        async with open_platform(settings or Settings.load(), "cli") as platform:
            return await work(platform)

    configure_logs("cli")
    return asyncio.run(run())


def fetch_rows(query: str, *arguments: Any) -> list[dict[str, Any]]:
    async def work(platform: Platform) -> list[dict[str, Any]]:
        return [dict(row) for row in await platform.pool.fetch(query, *arguments)]

    return with_platform(work)
