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
    read_subject,
)
from kyc_screening.tables import NoHeader, Row, Table, read_table

_COLUMNS = {**SUBJECT_COLUMNS, "reference": ()}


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
        return read_table(path, _COLUMNS, NAME_COLUMNS, encoding)
    except NoHeader as no_names:
        try:
            return read_table(path, _COLUMNS, [(column,) for column in ID_COLUMNS], encoding)
        except NoHeader:
            raise no_names from None


def screen_table(
    screener: Screener, table: Table, date_order: DateOrder | None = None
) -> Iterator[Result]:
    """A row with a fault is screened on what can be read of it, but is never called clear."""
    row = None
    for row in table.rows:
        subject, faults = read_subject(row, date_order)
        hits = screener.screen(subject) if subject.name or subject.identifiers else []
        if hits and faults == [EMPTY_NAME]:
            faults = []  # found by its number alone
        yield Result(row, subject, hits, "; ".join(faults) or None)
    if row is None:
        raise BadInput(f"{table.path}: the table has no rows")
