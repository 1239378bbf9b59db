"""`kyc backup`."""

from pathlib import Path
from typing import Annotated

import typer

from kyc_cli import backups
from kyc_cli.output import Json, new_app, print_rows
from kyc_cli.stack import postgres
from kyc_shared.settings import Settings

app = new_app()

Folder = Annotated[Path, typer.Argument(metavar="DIR")]
PgBin = Annotated[
    Path | None,
    typer.Option(help="The folder of your server's pg_dump and pg_restore. [default: ours, 18]"),
]


@app.command()
def create(folder: Folder, pg_bin: PgBin = None, as_json: Json = False) -> None:
    """Copy the database and the object store into a new folder. Keep the secrets apart from it."""
    print_rows([backups.create(Settings.load(), folder, pg_bin or postgres.programs())], as_json)


@app.command()
def restore(folder: Folder, pg_bin: PgBin = None, as_json: Json = False) -> None:
    """Restore into an empty database. For the local stack, use `kyc up --restore DIR`."""
    print_rows([backups.restore(Settings.load(), folder, pg_bin or postgres.programs())], as_json)


@app.command()
def settle(as_json: Json = False) -> None:
    """After restoring with your own tools: erase again, and put the restore on the audit trail."""
    print_rows([backups.settle(Settings.load())], as_json)
