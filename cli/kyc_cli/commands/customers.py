"""`kyc customers`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from kyc_cli.connected import Tenant, operator, with_platform
from kyc_cli.output import Json, new_app, plain, print_json, print_rows
from kyc_screening import BadInput
from kyc_shared.auth import DEFAULT_TENANT, valid_tenant
from kyc_shared.errors import Invalid
from kyc_shared.monitoring import coverage, customers, runs
from kyc_shared.platform import Platform

app = new_app()

FAULTS_SHOWN = 50
SUMMARY = ("id", "reference", "status", "kind", "source", "risk_tier", "verified_on")

Key = Annotated[str, typer.Argument(metavar="CUSTOMER", help="A reference or an ID.")]


@app.command("import")
def import_book(
    file: Annotated[Path, typer.Argument(help="CSV or xlsx, with `reference` and `name`.")],
    tenant: Tenant = DEFAULT_TENANT,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, and change nothing.")] = False,
    reinstate: Annotated[
        bool, typer.Option("--reinstate", help="Monitor offboarded customers in the file again.")
    ] = False,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How the file writes 01/02/1970.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of a CSV file.")] = "utf-8-sig",
    as_json: Json = False,
) -> None:
    """Add or update customers. Faulty rows are named and left out, and the command then fails."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from kyc_monitoring.book_file import read_book
    from kyc_monitoring.book_import import Import

    valid_tenant(tenant)
    console, columns = Console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Reading", total=None)
        try:
            found = read_book(file, date_order, encoding, lambda rows: bar.advance(task, rows))
        except BadInput as fault:
            raise Invalid(str(fault)) from None
        if not found.customers and not found.faults:
            raise Invalid(f"{file}: there are no customers below the header")
        rows = list(found.customers.values())
        bar.reset(task, total=len(rows), description="Checking" if dry_run else "Importing")
        counts = with_platform(
            lambda platform: Import(platform, tenant, operator(), dry_run, reinstate).run(
                rows, lambda done: bar.advance(task, done)
            )
        )
    if as_json:
        errors = [{"row": number, "cause": cause} for number, cause in found.faults]
        unused = found.unused_headings
        print_json([{**counts, "dry_run": dry_run, "errors": errors, "unused_columns": unused}])
    else:
        _explain_import(counts, found.faults, found.unused_headings, dry_run)
    if found.faults:
        (number, cause), others = found.faults[0], len(found.faults) - 1
        more = f" ({others:,} more rows have faults)" if others else ""
        raise Invalid(plain(f"{file}: row {number}: {cause}{more}"))


def _explain_import(
    counts: dict[str, int], faults: list[tuple[int, str]], unused: list[str], dry_run: bool
) -> None:
    done = ", ".join(f"{counts[name]:,} {name}" for name in ("added", "changed", "unchanged"))
    print(f"Dry run, so nothing was saved: {done}." if dry_run else f"Customers: {done}.")
    if counts["offboarded"]:
        print(f"{counts['offboarded']:,} are offboarded, and stay so without --reinstate.")
    if counts["renewals_due"]:
        print(f"{counts['renewals_due']:,} are due for re-KYC: each gets a case and an invitation.")
    if unused:
        print(plain(f"Columns not used: {', '.join(unused)}."))
    if faults:
        print(f"Customers were left out for faults in {len(faults):,} rows. --json lists them all.")
        print_rows([{"row": n, "fault": cause} for n, cause in faults[:FAULTS_SHOWN]], False)


@app.command("list")
def list_customers(
    tenant: Tenant = DEFAULT_TENANT,
    view: Annotated[customers.View, typer.Option("--only")] = "all",
    prefix: Annotated[str, typer.Option(help="The start of the reference.")] = "",
    limit: Annotated[int, typer.Option(min=1)] = 100,
    as_json: Json = False,
) -> None:
    """List customers by reference, without their personal data."""
    rows = with_platform(lambda each: customers.page(each.pool, tenant, view, prefix, "", limit))
    print_rows([{name: row[name] for name in SUMMARY} for row in rows], as_json)


@app.command()
def show(key: Key, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Show a customer's subjects, hits, cases and restrictions. The reading is audited."""
    found = with_platform(lambda platform: customers.details(platform, tenant, key, operator()))
    if as_json:
        return print_json([found])
    sections = {
        "subjects": ("role", "name", "type", "date_of_birth"),
        "hits": ("list", "entry_id", "matched_name", "score", "status", "delisted"),
        "cases": ("id", "kind", "status", "outcome"),
        "restrictions": ("action", "requested_at", "applied_at"),
    }
    print_rows([{name: found[name] for name in SUMMARY}], False)
    for section, names in sections.items():
        rows = [{name: row[name] for name in names} for row in found[section]]
        print_rows(rows, False, empty=f"No {section}.")
    return None


@app.command()
def offboard(
    keys: Annotated[list[str], typer.Argument(metavar="CUSTOMER...", help="References or IDs.")],
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Stop monitoring customers who have left."""

    async def work(platform: Platform) -> list[dict[str, Any]]:
        async with platform.transaction() as tx:
            return [await customers.offboard(tx, tenant, key, operator()) for key in keys]

    print_rows([{name: row[name] for name in SUMMARY[:3]} for row in with_platform(work)], as_json)


@app.command("coverage")
def show_coverage(
    tenant: Tenant = DEFAULT_TENANT,
    name: Annotated[str | None, typer.Option("--list", help="[default: all in force]")] = None,
    version: Annotated[str | None, typer.Option(help="Its hash, or the start of it.")] = None,
    who: Annotated[
        Literal["missing", "everyone"] | None,
        typer.Option(help="List customers in place of totals: the uncovered, or all."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show who was screened against a list version, when, and who was not."""

    async def work(platform: Platform) -> None:
        pool, totals = platform.pool, []
        versions = await coverage.versions(pool, tenant, name, version)
        if not versions:
            raise Invalid("No list is in force, so nobody is covered.")
        for each in versions:
            if who:
                async for page in coverage.customers(pool, tenant, each, everyone=who != "missing"):
                    print_rows(page, as_json)
            else:
                totals.append((await coverage.coverage_of(pool, tenant, each)).model_dump())
        for row in () if as_json else totals:
            gaps = (f"{count:,} {gap}" for gap, count in row["not_covered"].items())
            row["not_covered"] = ", ".join(gaps) or "nobody"
        if totals:
            print_rows(totals, as_json)

    with_platform(work)


@app.command()
def rescreen(
    tenant: Tenant = DEFAULT_TENANT,
    preview: Annotated[
        bool, typer.Option("--preview", help="Count the cases, and open none until released.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Start screening everyone against every list in full."""
    valid_tenant(tenant)
    number = with_platform(lambda each: runs.request(each, tenant, operator(), preview=preview))
    print_rows([{"number": number, "status": "screening"}], as_json)
    print("`kyc customers rescreens` shows its progress and its count.", file=sys.stderr)


@app.command()
def rescreens(tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Show the latest rescreens of the whole book, and how many cases each opens."""
    print_rows(with_platform(lambda platform: runs.recent(platform.pool, tenant)), as_json)


@app.command()
def release_rescreen(number: int, tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Open the cases that a held rescreen counted."""

    async def work(platform: Platform) -> None:
        async with platform.transaction() as tx:
            await runs.release(tx, tenant, number, operator())

    with_platform(work)
    print_rows([{"number": number, "status": "done"}], as_json)
