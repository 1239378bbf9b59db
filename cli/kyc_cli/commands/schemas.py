"""`kyc schemas`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from kyc_cli.output import Json, new_app, print_json

app = new_app()


@app.command()
def schemas(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False)], as_json: Json = False
) -> None:
    """Write the JSON Schemas, the OpenAPI and AsyncAPI documents and the reason codes."""
    from kyc_cli.schemas import documents

    written = documents()
    for name, document in written.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    if as_json:
        print_json({"file": folder / name} for name in written)
    else:
        print(f"Wrote {len(written)} files to {folder}.")
