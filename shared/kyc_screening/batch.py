"""Screens every row of a user's table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from kyc_screening.dates import DateOrder
from kyc_screening.errors import BadInput
from kyc_screening.matching.screener import Screener
from kyc_screening.model import Hit, Subject
from kyc_screening.subjects import (
    EMPTY_NAME,
    ID_COLUMNS,
    NAME_COLUMNS,
    SUBJECT_COLUMNS,
    check_name_columns,
    other_subjects,
    read_subject,
)
from kyc_screening.tables import NoHeader, Row, Table, read_table

_COLUMNS = {**SUBJECT_COLUMNS, "reference": ("ref",)}


class Result(NamedTuple):
    row: Row
    subject: Subject
    hits: list[Hit]
    fault: str | None

    @property
    def status(self) -> Literal["hit", "clear", "error"]:
        return "hit" if self.hits else "error" if self.fault else "clear"


def open_subjects(path: Path, encoding: str = "utf-8-sig") -> Table:
    try:
        table = read_table(path, _COLUMNS, NAME_COLUMNS, encoding)
    except NoHeader as no_names:
        try:
            table = read_table(path, _COLUMNS, [(column,) for column in ID_COLUMNS], encoding)
        except NoHeader:
            raise no_names from None
    return check_name_columns(table)


def screen_table(
    screener: Screener, table: Table, date_order: DateOrder | None = None
) -> Iterator[Result]:
    """A row with a fault is screened on what can be read of it, but is never called clear."""
    row = None
    for row in table.rows:
        subject, faults = read_subject(row, date_order)
        hits = screener.screen(subject) if subject.name or subject.identifiers else []
        if others := other_subjects(row):
            hits = _best([*hits, *(hit for other in others for hit in screener.screen(other))])
        if hits and faults == [EMPTY_NAME]:
            faults = []  # found by its number alone
        yield Result(row, subject, hits, "; ".join(faults) or None)
    if row is None:
        raise BadInput(f"{table.path}: the table has no rows")


def _best(hits: list[Hit]) -> list[Hit]:
    """One hit for each entry, best first."""
    best: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        best.setdefault((hit.list, hit.entry.id), hit)
    return list(best.values())
