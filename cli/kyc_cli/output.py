"""Output for people by default, and one JSON object a line with `--json`."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import orjson
import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)


def print_json(rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        sys.stdout.buffer.write(orjson.dumps(row, default=str, option=orjson.OPT_APPEND_NEWLINE))
    sys.stdout.buffer.flush()


def plain(value: object) -> str:
    """A value as text that cannot drive the terminal."""
    text = "" if value is None else str(value)
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def print_rows(
    rows: Sequence[Mapping[str, Any]], as_json: bool, *, empty: str = "There are none."
) -> None:
    """Print rows as JSON lines, or as a table whose headings are their keys."""
    if as_json:
        print_json(rows)
    elif not rows:
        print(empty)
    else:
        from rich import box
        from rich.console import Console
        from rich.table import Column, Table
        from rich.text import Text

        headings = (key.replace("_", " ").capitalize() for key in rows[0])
        table = Table(*(Column(each, overflow="fold") for each in headings), box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*(Text(plain(value)) for value in row.values()))
        Console(width=None if sys.stdout.isatty() else 200).print(table)
