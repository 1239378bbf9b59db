"""`kyc samples`."""

from pathlib import Path
from typing import Annotated

import typer

from kyc_cli.output import Json, new_app, print_rows
from kyc_shared.errors import Invalid

app = new_app()


@app.command()
def samples(folder: Annotated[Path, typer.Argument(metavar="DIR")], as_json: Json = False) -> None:
    """Write fictional applicants, one folder each, and the fictional list that some are on.

    Their documents are dated from today. Each run gives new references and passport numbers.
    """
    from kyc_cli.samples import write_samples
    from kyc_cli.samples.applicants import DEMO_LIST

    try:
        written = write_samples(folder)
    except OSError as error:
        raise Invalid(f"{error.filename or folder}: {error.strerror}.") from None
    rows = [
        {
            "folder": folder / sample.name,
            "name": sample.application.name,
            "outcome": "in_review" if sample.reason else "approved",
            "shows": sample.shows,
        }
        for sample in written
    ]
    print_rows(rows, as_json)
    if not as_json:
        print(f"Load their list with: kyc up --list {folder / DEMO_LIST.name}")
