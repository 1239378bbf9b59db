"""`kyc up`."""

from pathlib import Path
from typing import Annotated

import typer

from kyc_cli.output import Json, new_app, print_json
from kyc_cli.policies import read_usable_policy
from kyc_cli.services import LOCAL
from kyc_cli.stack.local import DEFAULT_PORT, LocalStack, StackOptions
from kyc_shared.errors import Invalid
from kyc_shared.settings import data_dir

app = new_app()


@app.command()
def up(
    lists: Annotated[
        list[Path] | None,
        typer.Option("--list", exists=True, help="A list to load; may be repeated."),
    ] = None,
    port: Annotated[
        int,
        typer.Option(min=0, max=65533, help="Intake's port; the next two are used too. 0: any."),
    ] = DEFAULT_PORT,
    sandbox: Annotated[
        bool, typer.Option("--sandbox", help="Use instant, scripted providers: no real checks.")
    ] = False,
    policy: Annotated[
        str | None, typer.Option(help="A policy file, or a shipped one's name, to put in force.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(help="Start this service only, to run the others yourself; may be repeated."),
    ] = None,
    restore: Annotated[
        Path | None,
        typer.Option(
            help="A backup to start from, in a new data folder with the old secrets.json."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Start Kafka, Postgres, every service and the sandbox bank, until Ctrl-C."""
    if unknown := set(only or ()) - set(LOCAL):
        raise Invalid(f"There is no service {min(unknown)!r}. Choose from {', '.join(LOCAL)}.")
    options = StackOptions(
        port=port,
        sandbox=sandbox,
        lists=tuple(lists or ()),
        policy=read_usable_policy(policy) if policy else None,
        restore=restore,
        services=tuple(only or LOCAL),
    )
    with LocalStack(data_dir(), options) as stack:
        if as_json:
            print_json([stack.urls()])
        else:
            print(stack.welcome(), flush=True)
        stack.supervise()
