"""`kyc read-document`: reads identity documents, with no stack."""

import asyncio
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from kyc_cli.output import Json, new_app, print_rows

app = new_app()


@app.command()
def read_document(
    files: Annotated[list[Path], typer.Argument(help="JPEG, PNG, WebP, HEIC or PDF files.")],
    aadhaar_certificates: Annotated[
        Path | None,
        typer.Option(
            help="UIDAI's certificate, or a folder of them. Default: KYC_AADHAAR_CERTIFICATES."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Read each document's machine-readable zone, barcode or signed QR code, or else its print."""
    from kyc_cli.decoding import decode_files, refuse_bad_files
    from kyc_documents.errors import Unreadable
    from kyc_documents.identity.reader import Summary, summarise
    from kyc_shared.aadhaar_keys import trusted_keys
    from kyc_shared.reasons import catalogue, meaning

    arguments = trusted_keys(aadhaar_certificates), datetime.now(UTC).date()
    results = asyncio.run(decode_files("Reading", files, summarise, *arguments))
    rows = []
    for path in files:
        result = results[path]
        read = Summary(unreadable=result.reason_code) if isinstance(result, Unreadable) else result
        fields = asdict(read.identity) if read.identity else {}
        codes = [*filter(None, [read.unreadable]), *fields.pop("doubts", ())]
        row = {
            "file": str(path),
            "mrz": read.zone.lines if read.zone else None,
            "check_digits_valid": bool(read.zone and not read.zone.failed_checks),
            "format": read.zone.layout.name if read.zone else None,
            "fields": fields,
            "reason_codes": codes,
            "advice": catalogue()[read.unreadable].advice if read.unreadable else None,
        }
        rows.append(row if as_json else _for_people(row, [meaning(code) for code in codes]))
    print_rows(rows, as_json)
    refuse_bad_files(results)


def _for_people(row: dict[str, Any], remarks: list[str]) -> dict[str, Any]:
    shown = (f"{name.replace('_', ' ')}: {value}" for name, value in row["fields"].items() if value)
    if row["check_digits_valid"]:
        remarks.insert(0, "The check digits are right.")
    result = [*(row["mrz"] or []), *remarks, *filter(None, [row["advice"]])]
    return {"file": row["file"], "fields": "\n".join(shown), "result": "\n".join(result)}
