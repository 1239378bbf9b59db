"""`kyc records`."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

import typer

from kyc_cli.connected import Tenant, operator, with_platform
from kyc_cli.output import Json, new_app, print_rows
from kyc_shared.auth import DEFAULT_TENANT
from kyc_shared.errors import Invalid
from kyc_shared.platform import Platform
from kyc_shared.records import requests, retention

app = new_app()

Who = Annotated[
    str,
    typer.Argument(
        metavar="WHO",
        help="An application's or customer's ID or reference, or a brief's or report's ID.",
    ),
]
Change = Callable[[Platform, requests.Owner], Awaitable[None]]

EXPLANATIONS = {
    "held": "Nothing is deleted until the hold is lifted.",
    "erasure_scheduled": "Erasure follows by itself once the relationship has ended, its cases are "
    "closed and the statutory period has run.",
}


@app.command()
def show(who: Who, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Show whether someone's data is kept, held or erased, and from when it may be erased."""
    _run(who, tenant, as_json, None)


@app.command()
def erase(who: Who, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Erase someone now if the law and any hold allow it, and otherwise as soon as they do."""
    _run(who, tenant, as_json, partial(requests.request_erasure, actor=operator()))


@app.command()
def hold(
    who: Who,
    matter: Annotated[str, typer.Option(help="Your reference for the matter. No personal data.")],
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Place a legal hold, which stops retention and erasure."""
    if not matter.strip():
        raise Invalid("--matter must not be empty.")
    _run(who, tenant, as_json, partial(requests.set_hold, matter=matter, actor=operator()))


@app.command()
def release(who: Who, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Lift a legal hold. An erasure that it delayed goes ahead."""
    _run(who, tenant, as_json, partial(requests.set_hold, matter=None, actor=operator()))


@app.command()
def apply(as_json: Json = False) -> None:
    """Do now what retention would do at its next turn."""
    from kyc_orchestrator.pruning import prune

    async def work(platform: Platform) -> dict[str, int]:
        return {**await retention.apply_retention(platform), "pruned": await prune(platform)}

    print_rows([with_platform(work)], as_json)


def _run(who: str, tenant: str, as_json: bool, change: Change | None) -> None:
    async def work(platform: Platform) -> requests.Standing:
        owner = await requests.find_owner(platform.pool, who, tenant)
        if change:
            await change(platform, owner)
            await retention.apply_retention(platform, owner.id)
        return await requests.standing(platform, owner)

    standing = with_platform(work)
    day = standing.erasable_from and standing.erasable_from.date()
    print_rows([vars(standing) | {"erasable_from": day}], as_json)
    if not as_json and standing.status in EXPLANATIONS:
        print(EXPLANATIONS[standing.status])
