"""Reads any supported list into the one entry model. The content decides the format."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from kyc_screening.dates import DateOrder
from kyc_screening.errors import BadInput
from kyc_screening.readers import ofac_csv, own_table
from kyc_screening.tables import file_faults
from kyc_screening.watchlist import Watchlist


def read_list(
    path: str | Path,
    name: str | None = None,
    *,
    date_order: DateOrder | None = None,
    encoding: str = "utf-8-sig",
) -> Watchlist:
    """Read a list file, or a folder of OFAC's CSV files. Raises `BadInput` with the cause.

    `name` replaces the list's usual name. `date_order` and `encoding` are for a bank's own table.
    """
    path = Path(path)
    meant = name
    try:
        with file_faults(path):
            usual_name, read = _recognise(path, date_order, encoding)
            meant = name or usual_name
            watchlist = read()
        _check(path, watchlist)
    except BadInput as error:
        error.list_name = meant
        raise
    watchlist.name = name or watchlist.name
    return watchlist


def _check(path: Path, watchlist: Watchlist) -> None:
    if not watchlist.entries:
        raise BadInput(f"{path}: the list has no entries")
    id_, times = Counter(entry.id for entry in watchlist.entries).most_common(1)[0]
    if times > 1:
        raise BadInput(f"{path}: {times} entries have the ID {id_}")


def _recognise(
    path: Path, date_order: DateOrder | None, encoding: str
) -> tuple[str | None, Callable[[], Watchlist]]:
    """The list's name, if it is clear before reading, and the function that reads it."""
    if path.is_dir():
        path = ofac_csv.primary_in(path)
    with path.open("rb") as file:
        start = file.read(4096)
    if ofac_csv.is_primary(path, start):
        return ofac_csv.list_name(path), lambda: ofac_csv.read(path)
    return None, lambda: own_table.read(path, date_order, encoding)
