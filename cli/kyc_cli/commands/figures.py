"""`kyc figures`: a report's ledger."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_shared.errors import Invalid

app = new_app()


@app.command()
def figures(
    file: Annotated[Path, typer.Argument(help="A PDF, HTML, docx, xlsx, CSV or text file.")],
    as_json: Json = False,
) -> None:
    """List the figures in a report, each with its label, unit, period and place."""
    from kyc_briefing.ledger.build import read_report
    from kyc_briefing.problems import in_words
    from kyc_briefing.writing.coverage import unread_pictures
    from kyc_briefing.writing.sources import Document
    from kyc_documents.errors import Unreadable

    gc.set_threshold(200_000)  # reading makes many small objects, and no cycles
    try:
        report = read_report(file.read_bytes(), file.name)
    except OSError as error:
        raise Invalid(f"{file}: {error.strerror}.") from None
    except Unreadable as error:
        raise Invalid(f"{file}: {in_words(error.reason_code)}.") from None
    if report.unread_pages:
        pages = ", ".join(map(str, report.unread_pages))
        print(f"kyc: {file}: these pages could not be read: {pages}.", file=sys.stderr)
    if report.unread_pictures:
        print(f"kyc: {file}: {unread_pictures(report.unread_pictures)}.", file=sys.stderr)
    if not as_json:
        rows = [
            {"label": f.label, "value": f.printed, "period": f.period.name, "location": f.location}
            for f in report.figures
        ]
        print_rows(rows, as_json, empty="The report has no figures.")
        return
    print_json(each.as_json() for each in Document("D1", file.name, report).figures())
