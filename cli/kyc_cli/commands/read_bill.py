"""`kyc read-bill`."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kyc_cli.output import Json, new_app, print_rows
from kyc_shared.errors import Invalid

if TYPE_CHECKING:
    from kyc_documents.address.bill import Bill
    from kyc_documents.address.blocks import Block
    from kyc_documents.address.reader import Examined, Reading
    from kyc_documents.address.verdict import Claim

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
    from kyc_cli.decoding import decode_files, refuse_bad_files
    from kyc_documents.address import reader
    from kyc_documents.errors import Unreadable

    claim = _claim(application, policy) if application else None
    work: tuple[Any, ...] = (reader.examine, claim) if claim else (reader.read_bill,)
    results = asyncio.run(decode_files("Reading", files, *work))
    rows = []
    for path in files:
        result = results[path]
        row: dict[str, Any] = {"file": str(path), "name": None, "address": None, "issued_on": []}
        if claim:
            row["status"] = "inconclusive"
        if isinstance(result, Unreadable):
            row["reason_codes"] = [result.reason_code]
        else:
            row |= _checked(result, claim) if claim else _read(result)
        rows.append(row if as_json else {key: _shown(key, row[key]) for key in SHOWN if key in row})
    print_rows(rows, as_json)
    refuse_bad_files(results)


def _claim(path: Path, policy: str) -> Claim:
    from pydantic import ValidationError

    from kyc_checks.address.claims import claim_of
    from kyc_screening.tables import decode, file_faults
    from kyc_shared.application import Application
    from kyc_shared.policy import read_policy

    try:
        with file_faults(path):
            text = decode(path, path.read_bytes(), "utf-8-sig")
        application = Application.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "application"
        raise Invalid(f"{path}: {where}: {fault['msg']}") from None
    claim = claim_of(application, read_policy(policy).address, datetime.now(UTC).date())
    if claim is None:
        raise Invalid(f"{path}: the application declares no address")
    return claim


def _read(reading: Reading) -> dict[str, Any]:
    block = next(iter(reading.bill.blocks), None)
    return _fields(reading.bill, block) | {"reason_codes": [reading.fault] if reading.fault else []}


def _checked(examined: Examined, claim: Claim) -> dict[str, Any]:
    from kyc_checks.address.local import conclude

    report = conclude(examined, claim)
    return _fields(examined.bill, examined.verdict.block) | {
        "status": report.status,
        "reason_codes": report.reason_codes,
        "components": [vars(each) for each in examined.verdict.components],
    }


def _fields(bill: Bill, block: Block | None) -> dict[str, Any]:
    return {
        "name": block and block.name.text.strip(" ,"),
        "address": block and [line.text.strip(" ,") for line in block.address],
        "issued_on": bill.issued_on,
        "document_type": bill.document_type,
        "issuer": bill.issuer,
        "page": bill.page,
        "source": bill.source,
    }


def _shown(key: str, value: object) -> object:
    if isinstance(value, list):
        return (" or " if key == "issued_on" else ", ").join(map(str, value))
    return value
