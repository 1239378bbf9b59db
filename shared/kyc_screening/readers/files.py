"""Opens publishers' files, which may be gzipped, and says so when one is cut short."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from kyc_screening.dates import DateOrder, parse_date
from kyc_screening.errors import BadInput
from kyc_screening.tables import MAX_TABLE_BYTES, csv_rows, decode

if TYPE_CHECKING:
    from lxml.etree import _Element

type Element = _Element


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        try:
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if zipped else file
        except EOFError, zlib.error:
            raise BadInput(f"{path}: the compressed file is truncated or damaged") from None


def lines(path: Path, encoding: str) -> io.StringIO:
    with opened(path) as file:
        data = file.read(MAX_TABLE_BYTES + 1)
    if len(data) > MAX_TABLE_BYTES:
        raise BadInput(f"{path}: the file is larger than {MAX_TABLE_BYTES // 1024**2:,} MB")
    return io.StringIO(decode(path, data, encoding), newline="")


def records(
    path: Path, text: Iterable[str], separator: str = ",", *, slack: int = 0
) -> Iterator[dict[str, str]]:
    """The rows of a publisher's CSV file, by lower-case heading.

    `slack` is how many more cells than headings a row may have.
    """
    rows = csv_rows(path, text, separator)
    headings = [heading.strip().lower() for heading in next(rows, (0, []))[1]]
    for number, cells in rows:
        if len(headings) <= len(cells) <= len(headings) + slack:
            yield dict(zip(headings, map(str.strip, cells), strict=False))
        elif any(cells):
            cause = f"{len(cells)} fields under {len(headings)} headings"
            raise BadInput(f"{path}: row {number}: {cause}; the file is truncated or damaged")


def elements(path: Path, *names: str) -> Iterator[tuple[str, Element]]:
    """Each element with one of these local names, freed once the next is asked for."""
    from lxml import etree  # only XML lists pay for loading it

    with opened(path) as file:
        tags = [f"{{*}}{name}" for name in names]
        try:
            for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
                yield element.tag.rpartition("}")[2], element
                element.clear()
        except etree.XMLSyntaxError as error:
            raise BadInput(f"{path}: the XML is truncated or damaged: {error.msg}") from None


def within(element: Element, *names: str) -> Iterator[Element]:
    return element.iterdescendants(*(f"{{*}}{name}" for name in names))


def texts(element: Element, *names: str) -> list[str]:
    return [text for each in within(element, *names) if (text := (each.text or "").strip())]


def fields(element: Element) -> dict[str, str]:
    """The text of each child, by its local name."""
    return {
        child.tag.rpartition("}")[2]: (child.text or "").strip()
        for child in element.iterchildren("*")
    }


def published(text: str | None, order: DateOrder | None = None) -> date | None:
    try:
        return parse_date(text or "", order)
    except BadInput:
        return None
