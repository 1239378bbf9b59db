"""What `kyc screen` and `kyc screening-report` share."""

import gc
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from kyc_screening import BadInput, Screener, read_list
from kyc_screening.dates import DateOrder
from kyc_shared.policy import Policy, read_policy

Lists = Annotated[
    list[Path],
    typer.Option("--list", help="A list file, or a folder of OFAC's CSV files. May be repeated."),
]
PolicyFile = Annotated[str, typer.Option("--policy", help="A policy file, for its threshold.")]
Order = Annotated[
    DateOrder | None, typer.Option("--date-order", help="How to read a date such as 03/04/1980.")
]
Encoding = Annotated[str, typer.Option(help="The encoding of your CSV files, such as cp1252.")]


def load(
    paths: list[Path], policy_file: str, date_order: DateOrder | None, encoding: str
) -> tuple[Screener, Policy]:
    gc.disable()  # these commands make no garbage cycles, and the collector's walks are slow
    policy = read_policy(policy_file)
    lists = {}
    for path in paths:
        watchlist = read_list(path, date_order=date_order, encoding=encoding)
        lists[watchlist.name, watchlist.version] = watchlist
        strengths = {name.strength for entry in watchlist.entries for name in entry.names}
        if watchlist.name.startswith("ofac") and "strong" not in strengths:
            print(f"kyc: {path} has no aliases. Is OFAC's alias file beside it?", file=sys.stderr)
    screener = Screener(lists.values(), policy.sanctions.threshold)
    # A frozen cycle is never freed, which spares taking the index apart just before the exit.
    kept: list[object] = [screener]
    kept.append(kept)
    gc.freeze()
    return screener, policy


def with_progress[Item](items: Iterable[Item], label: str) -> Iterator[Item]:
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        yield from progress.track(items, description=label)


def check_output(output: Path | None, suffixes: tuple[str, ...], inputs: list[Path]) -> None:
    if output and output.suffix.lower() not in suffixes:
        raise BadInput(f"{output}: the name must end in {' or '.join(suffixes)}")
    if (
        output
        and output.exists()
        and any(each.exists() and output.samefile(each) for each in inputs)
    ):
        raise BadInput(f"{output}: that would overwrite an input; give another name")
    if output and not output.parent.is_dir():
        raise BadInput(f"{output}: there is no such folder")
