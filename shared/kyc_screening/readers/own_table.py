"""A bank's own list, as a CSV or Excel table."""

import hashlib
import re
from pathlib import Path

from kyc_screening import subjects
from kyc_screening.dates import DateOrder, parse_birth
from kyc_screening.errors import BadInput
from kyc_screening.model import Entry
from kyc_screening.readers.draft import Draft
from kyc_screening.tables import NoHeader, Row, read_table
from kyc_screening.watchlist import Watchlist

COLUMNS = {
    **subjects.SUBJECT_COLUMNS,
    "id": ("entry id", "uid", "reference", "ref"),
    "kind": ("category", "list type"),
    "weak_aliases": ("weak alias",),
    "programs": ("program", "programme", "programmes", "regime"),
    "remarks": ("remark", "notes", "note", "reason", "comments", "comment"),
}


def read(path: Path, date_order: DateOrder | None, encoding: str) -> Watchlist:
    try:
        table = read_table(path, COLUMNS, subjects.NAME_COLUMNS, encoding)
    except NoHeader:
        cause = "not a recognised list: no publisher's format, and no table with a name column"
        raise BadInput(f"{path}: {cause}") from None
    subjects.check_name_columns(table)
    entries: dict[str, Entry] = {}
    for row in table.rows:
        try:
            entry = _entry(row, date_order)
            if entries.setdefault(entry.id, entry) != entry and "id" in row.values:
                raise BadInput(f"the ID {entry.id!r} is also on an earlier row")
        except BadInput as error:
            raise BadInput(f"{table.place(row)}: {error}") from None
    return Watchlist(list_name(path), entries.values())


def list_name(path: Path) -> str:
    return re.sub("[^a-z0-9]+", "_", path.name.partition(".")[0].lower()).strip("_")[:64] or "own"


def _entry(row: Row, date_order: DateOrder | None) -> Entry:
    values = row.values
    own, *others = names = subjects.names_of(values)
    name = own.name
    name_faults = (subjects.name_fault(each.name) for each in names)
    if fault := next(filter(None, (row.fault, *name_faults, subjects.type_fault(values))), None):
        raise BadInput(fault)

    def several(column: str) -> list[str]:
        return subjects.split(values[column]) if column in values else []

    draft = Draft(values.get("id", "?"), own.type, programs=several("programs"))
    # Any other category counts as a sanction, which is the stricter kind.
    if values.get("kind", "").lower() in ("pep", "politically exposed person"):
        draft.kind = "pep"
    family = values.get("family_name", "")
    if draft.type == "person" and family and name.endswith(f" {family}"):
        draft.add_name(name.removesuffix(family), "primary", family)
    else:
        draft.add_name(name, "primary")
    for other in others:
        if other.type == own.type or "unknown" in (other.type, own.type):
            draft.add_name(other.name, "strong")
        elif "type" in values:
            draft.remarks.append(f"Named with {other.name}.")
        else:
            raise BadInput("it names a person and a company; say in a type column which is listed")
    for alias in several("weak_aliases"):
        draft.add_name(alias, "weak")
    draft.births += [parse_birth(text, date_order) for text in several("date_of_birth")]
    draft.nationalities += subjects.countries_of(values.get("nationality", ""))
    draft.gender = subjects.gender_of(values.get("gender", ""))
    for column in subjects.ID_COLUMNS:
        for number in several(column):
            draft.add_identifier(number, column.replace("_", " ").capitalize().replace("Id", "ID"))
    draft.remarks.append(values.get("remarks", ""))
    entry = draft.entry()
    if "id" in values:
        return entry
    # Not the row's number, which would change when a row is added above it.
    return entry._replace(id=hashlib.sha256(entry.identity_digest().encode()).hexdigest()[:12])
