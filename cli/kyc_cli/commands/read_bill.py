"""`kyc read-bill`."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kyc_cli.output import Json, new_app, print_rows
from kyc_shared.errors import Invalid

if TYPE_CHECKING:
    from kyc_documents.address.verdict import Claim
    from kyc_documents.decoders import Decoders

app = new_app()

SHOWN = ("file", "name", "address", "issued_on", "status", "reason_codes")


@app.command()
def read_bill(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    application: Annotated[
        Path | None, typer.Option(help="An application's JSON, to check each file against.")
    ] = None,
    policy: Annotated[
        str, typer.Option(help="With --application: a policy file, or a shipped one's name.")
    ] = "default",
    as_json: Json = False,
) -> None:
    """Read the addressee, the address and the day of issue from bills and statements."""
    claim = _claim(application, policy) if application else None
    rows = asyncio.run(_read_all(files, claim))
    read = [
        {key: _shown(key, row[key]) for key in SHOWN if key in row} for row in rows if "name" in row
    ]
    if as_json or read:
        print_rows(rows if as_json else read, as_json)
    if faults := [f"{row['file']}: {row['error']}" for row in rows if "error" in row]:
        raise Invalid(" ".join(faults))


def _claim(path: Path, policy: str) -> "Claim":
    from pydantic import ValidationError

    from kyc_checks.address.claims import claim_of
    from kyc_shared.application import Application
    from kyc_shared.policy import read_policy

    try:
        application = Application.model_validate_json(path.read_text("utf-8-sig"))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "application"
        raise Invalid(f"{path}: {where}: {fault['msg']}") from None
    except (OSError, ValueError) as error:
        raise Invalid(f"{path}: {error}") from None
    claim = claim_of(application, read_policy(policy).address, datetime.now(UTC).date())
    if claim is None:
        raise Invalid(f"{path}: the application declares no address")
    return claim


async def _read_all(files: list[Path], claim: "Claim | None") -> list[dict[str, Any]]:
    from rich.console import Console
    from rich.progress import track

    from kyc_documents.decoders import Decoders
    from kyc_documents.errors import Unreadable
    from kyc_documents.pages import MAX_BYTES
    from kyc_shared.reasons import meaning

    console, rows = Console(stderr=True), []
    async with Decoders(1) as decoders:
        for path in track(
            files, "Reading", console=console, transient=True, disable=not console.is_terminal
        ):
            try:
                with path.open("rb") as file:
                    row = await _read(decoders, file.read(MAX_BYTES + 1), claim)
            except OSError as error:
                row = {"error": f"{error.strerror}."}
            except Unreadable as fault:
                row = {"error": meaning(fault.reason_code), "reason_codes": [fault.reason_code]}
            rows.append({"file": str(path), **row})
    return rows


async def _read(decoders: "Decoders", content: bytes, claim: "Claim | None") -> dict[str, Any]:
    from kyc_checks.address.local import conclude
    from kyc_documents.address import reader

    outcome: dict[str, Any] = {}
    if claim:
        examined = await decoders.run(reader.examine, content, claim)
        bill, block, report = examined.bill, examined.verdict.block, conclude(examined, claim)
        components = [vars(each) for each in examined.verdict.components]
        outcome = {
            "status": report.status,
            "reason_codes": report.reason_codes,
            "components": components,
        }
    else:
        bill = await decoders.run(reader.read_bill, content)
        block = bill.blocks[0] if bill.blocks else None
    return {
        "name": block and block.name.text.strip(" ,"),
        "address": block and [line.text.strip(" ,") for line in block.address],
        "issued_on": bill.issued_on,
        "document_type": bill.document_type,
        "issuer": bill.issuer,
        "page": bill.page,
        "source": bill.source,
        **outcome,
    }


def _shown(key: str, value: object) -> object:
    if isinstance(value, list):
        return (" or " if key == "issued_on" else ", ").join(map(str, value))
    return value
