"""Reads any supported list into the one entry model. The content decides the format."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from kyc_screening.dates import DateOrder
from kyc_screening.errors import BadInput
from kyc_screening.memory import bulk_load
from kyc_screening.readers import eu, ftm, ofac_csv, ofac_xml, own_table, uk, un, us_csl
from kyc_screening.readers.files import opened
from kyc_screening.tables import file_faults
from kyc_screening.watchlist import Watchlist

_Reading = tuple[str | None, Callable[[], Watchlist]]
_XML_ROOT = re.compile(rb"<(?:\w+:)?(\w+)[\s>]")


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
        with file_faults(path), bulk_load():
            usual_name, read = _recognise(path, date_order, encoding)
            meant = name or usual_name
            watchlist = read()
        _check(watchlist)
    except BadInput as error:
        if path.name not in str(error):
            error.args = (f"{path}: {error}",)
        error.list_name = meant
        raise
    watchlist.name = name or watchlist.name
    return watchlist


def _check(watchlist: Watchlist) -> None:
    if not watchlist.entries:
        raise BadInput("the list has no entries")
    id_, times = Counter(entry.id for entry in watchlist.entries).most_common(1)[0]
    if times > 1:
        raise BadInput(f"{times} entries have the ID {id_}")


def _recognise(path: Path, date_order: DateOrder | None, encoding: str) -> _Reading:
    """The list's name, if it is clear before reading, and the function that reads it."""
    if path.is_dir():
        path = ofac_csv.primary_in(path)
    with opened(path) as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()
    if ofac_csv.is_primary(path, start):
        return ofac_csv.list_name(path), partial(ofac_csv.read, path)
    if start.startswith(b"<"):
        return _recognise_xml(path, start)
    if start.startswith(b"{"):
        return own_table.list_name(path), partial(ftm.read, path)
    first, second, *_ = *start.lower().splitlines(), b"", b""
    if re.fullmatch(rb'"[^"]*;entity_logical_id;[^"]*"', first):
        return "eu", partial(eu.read_quoted_csv, path)
    if re.search(rb"entity_logical_?id\"?;", first):
        return "eu", partial(eu.read_csv, path)
    if second.startswith(b"name 6,") and b",passport details,ni number," in second:
        return "uk", partial(uk.read_ofsi_csv, path)
    if re.search(rb"name 6\"?,", second):
        return "uk", partial(uk.read_csv, path)
    if all(word in first.split(b",") for word in (b"source", b"entity_number", b"name")):
        return "us_csl", partial(us_csl.read, path)
    return None, partial(own_table.read, path, date_order, encoding)


def _recognise_xml(path: Path, start: bytes) -> _Reading:
    root = _XML_ROOT.search(start)
    readings: dict[bytes, _Reading] = {
        b"sdnList": (ofac_csv.list_name(path), partial(ofac_xml.read_plain, path)),
        b"Sanctions": (ofac_csv.list_name(path), partial(ofac_xml.read_advanced, path)),
        b"CONSOLIDATED_LIST": ("un", partial(un.read, path)),
        b"export": ("eu", partial(eu.read_xml, path)),
        b"Designations": ("uk", partial(uk.read_xml, path)),
    }
    if not root or root[1] not in readings:
        raise BadInput("not a recognised list: it is a web page, or XML of another kind")
    return readings[root[1]]
