"""`kyc screen`: screen a table of names against list files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from kyc_cli import screening_options as options
from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_screening import BadInput, matcher_version
from kyc_screening.batch import Result, open_subjects, screen_table
from kyc_screening.spreadsheet import write_results

app = new_app()
MAX_FAULTS_SHOWN = 10


@app.command()
def screen(
    file: Annotated[Path, typer.Argument(help="A CSV or xlsx table with a name column.")],
    lists: options.Lists,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the results to an .xlsx or .csv.")
    ] = None,
    policy_file: options.PolicyFile = "default",
    date_order: options.Order = None,
    encoding: options.Encoding = "utf-8-sig",
    as_json: Json = False,
) -> None:
    """Screen every row of a table. A hit is not an error; a row that cannot be read is."""
    options.check_output(output, (".xlsx", ".csv"), [file, *lists])
    table = open_subjects(file, encoding)
    screener, policy = options.load(lists, policy_file, date_order, encoding)
    versions = {
        "lists": {each.name: each.version for each in screener.lists},
        "policy_version": policy.version,
        "matcher_version": matcher_version(),
    }
    faults: list[str] = []
    screened = options.with_progress(screen_table(screener, table, date_order), "Screening")
    results: Iterable[Result] = _noting_faults(screened, faults)
    if output:
        results = list(results)
        write_results(output, table.headings, results, versions)
    if as_json:
        print_json(_line(result, versions) for result in results)
    else:
        _print_for_people(results, versions, show_hits=not output)
    if faults:
        shown = "; ".join(faults[:MAX_FAULTS_SHOWN])
        more = len(faults) - MAX_FAULTS_SHOWN
        raise BadInput(f"{file}: {shown}" + f"; and {more:,} more rows" * (more > 0))


def _noting_faults(results: Iterable[Result], faults: list[str]) -> Iterator[Result]:
    for result in results:
        if result.fault:
            faults.append(f"row {result.row.number}: {result.fault}")
        yield result


def _line(result: Result, versions: dict[str, Any]) -> dict[str, Any]:
    status = result.status
    line = {
        "row": result.row.number,
        "name": result.subject.name,
        "status": status,
        # Null, so that a row that was not screened properly never looks like a clear one.
        "hits": None if status == "error" else [hit.describe() for hit in result.hits],
        **versions,
    }
    if reference := result.row.values.get("reference"):
        line["reference"] = reference
    if result.fault:
        line["error"] = result.fault
    return line


def _print_for_people(results: Iterable[Result], versions: dict[str, Any], show_hits: bool) -> None:
    counts = {"hit": 0, "clear": 0, "error": 0}
    rows = []
    for result in results:
        counts[result.status] += 1
        rows += [
            {
                "row": result.row.number,
                "name": result.subject.name,
                "score": f"{hit.score:.2f}",
                "entry": f"{hit.list} {hit.entry.id}" + " (PEP)" * (hit.entry.kind == "pep"),
                "why": hit.why,
            }
            for hit in result.hits
        ]
    if rows and show_hits:
        print_rows(rows, as_json=False)
    print("Rows with a hit: {hit:,}. Clear: {clear:,}. Not screened: {error:,}.".format(**counts))
    lists = ", ".join(f"{name} {version}" for name, version in versions["lists"].items())
    print(f"Lists: {lists}.")
    print("Policy: {policy_version}. Matcher: {matcher_version}.".format(**versions))
