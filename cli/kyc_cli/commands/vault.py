"""`kyc vault`."""

from typing import Any

from kyc_cli.connected import operator, with_platform
from kyc_cli.output import Json, new_app, print_rows
from kyc_shared.platform import Platform
from kyc_shared.records import rotation

app = new_app()


@app.command()
def status(as_json: Json = False) -> None:
    """Count the keys under each master key. One with none left can be retired."""

    async def work(platform: Platform) -> list[Any]:
        return await platform.pool.fetch(
            f"SELECT master_id, master_id = $1 AS current, count(*) AS keys "
            f"FROM ({rotation.IN_USE}) k GROUP BY 1",
            platform.keyring.master_id,
        )

    print_rows([dict(row) for row in with_platform(work)], as_json, empty="The vault is empty.")


@app.command()
def rotate(as_json: Json = False) -> None:
    """Wrap every key under KYC_MASTER_KEY. The old one must be in KYC_PREVIOUS_MASTER_KEYS."""
    count = with_platform(lambda platform: rotation.rewrap(platform, operator()))
    print_rows([{"rewrapped": count}], as_json)
