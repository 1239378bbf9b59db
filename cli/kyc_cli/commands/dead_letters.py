"""`kyc dead-letters`."""

from typing import Annotated

import typer

from kyc_cli.connected import fetch_rows, operator, with_platform
from kyc_cli.output import Json, new_app, print_rows
from kyc_shared import operations
from kyc_shared.errors import Invalid
from kyc_shared.platform import Platform

app = new_app()

OPEN = """
SELECT id, tenant, subject, detail ->> 'consumer' AS consumer, detail ->> 'type' AS type,
       detail ->> 'error' AS error, detail ->> 'where' AS "where",
       date_trunc('second', opened_at) AS since
FROM operations WHERE kind = 'dead_letter' AND resolved_at IS NULL ORDER BY opened_at
"""


@app.command("list")
def list_open(as_json: Json = False) -> None:
    """List the events that a consumer kept failing on."""
    rows = fetch_rows(OPEN)
    print_rows(rows, as_json, empty="No dead letters.")


@app.command()
def redrive(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every open dead letter.")] = False,
    as_json: Json = False,
) -> None:
    """Publish dead letters again, each under its own event ID."""
    if bool(ids) == everything:
        raise Invalid("Give either IDs from `kyc dead-letters list`, or --all.")

    async def work(platform: Platform) -> list[str]:
        async with platform.transaction() as tx:
            chosen = list(dict.fromkeys(ids or (row["id"] for row in await tx.db.fetch(OPEN))))
            for item in chosen:
                await operations.redrive(tx, await operations.take_item(tx, item, None), operator())
        return chosen

    rows = [{"id": item, "status": "redriven"} for item in with_platform(work)]
    print_rows(rows, as_json, empty="No dead letters.")
