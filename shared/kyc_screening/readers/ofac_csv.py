"""OFAC's CSV files: a primary file, with aliases and overflowing remarks in files beside it."""

import io
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from kyc_screening.errors import BadInput
from kyc_screening.model import PartyType
from kyc_screening.readers.draft import Draft
from kyc_screening.subjects import gender_of
from kyc_screening.tables import MAX_TABLE_BYTES, csv_rows, read_bytes
from kyc_screening.watchlist import Watchlist

# For each list: its primary file, its aliases, and the rest of its long remarks.
FILES = {
    "ofac_sdn": ("sdn.csv", "alt.csv", "sdn_comments.csv"),
    "ofac_non_sdn": ("cons_prim.csv", "cons_alt.csv", "cons_comments.csv"),
}
TYPES: dict[str, PartyType] = {"individual": "person", "vessel": "vessel", "aircraft": "aircraft"}
_FIRST_ROW = re.compile(rb'\d+,"[^\r\n]*",(-0- |"(individual|vessel|aircraft)"),')

_END_MARK = "\x1a"
_WEAK_ALIAS = re.compile(r"[afn]\.k\.a\. '(.+)'")
_NATIONALITY = re.compile(r"(?:nationality|citizen) (.+)", re.IGNORECASE)
_ID_LABEL = re.compile(
    r"passport|\b(id|no|number|licen[cs]e|card|code|imo|mmsi|ssn|rfc|rtn|isin|bik|fein|swift|msn)\b"
    r"|#|\b(\w\.){2,}|digital currency|identi|credencial|cartilla|registration|cedula",
    re.IGNORECASE,
)
_HAS_NUMBER = re.compile(r"\d|^SWIFT")
_NOT_ID_LABEL = re.compile(
    r"phone|fax|date|linked to|sanctions|order|pob|website|email|prohibited|:|commercial code",
    re.IGNORECASE,
)
# A label, then a number that starts with its first word with a digit or with a capital prefix.
_NUMBERED = re.compile(
    r"(SWIFT/BIC|.+? - [A-Z]+|.+?) ((?:(?!ID )[A-Z]{1,3} )?\S*\d[^(,]*?|[A-Z]{8,11})"
    r"(?:$| \(| issued| expires|,)(.*)"
)


def primary_in(folder: Path) -> Path:
    files = _files_in(folder)
    primaries = [files[names[0]] for names in FILES.values() if names[0] in files]
    if len(primaries) != 1:
        raise BadInput(f"{folder}: a folder must hold either OFAC's sdn.csv or its cons_prim.csv")
    return primaries[0]


def is_primary(path: Path, start: bytes) -> bool:
    if not start.strip():
        return any(path.name.lower() == names[0] for names in FILES.values())
    return bool(_FIRST_ROW.match(start))


def list_name(path: Path) -> str:
    """The two lists have one format, so only the file's name tells them apart."""
    return "ofac_non_sdn" if path.name.lower().startswith("cons") else "ofac_sdn"


def read(path: Path) -> Watchlist:
    name = list_name(path)
    primary, aliases, comments = FILES[name]
    # A file under another name may be from another day than the files beside it.
    beside = _files_in(path.parent) if path.name.lower() == primary else {}
    overflow = dict(_rows(beside[comments], 2)) if comments in beside else {}
    drafts = []
    for id_, text, type_, programs, title, call_sign, *_, remarks in _rows(path, 12):
        draft = Draft(id_, TYPES.get(type_, "organisation"), programs=programs.split("] ["))
        remarks += overflow.get(id_, "")
        draft.add_name(text, "primary")
        draft.add_identifier(call_sign, "Call sign")
        draft.remarks += [title] * (title not in remarks) + [remarks]
        _read_remarks(draft, remarks)
        drafts.append(draft)
    by_id = {draft.id: draft for draft in drafts}
    for id_, _, _, text, _ in _rows(beside[aliases], 5) if aliases in beside else ():
        if id_ in by_id:
            by_id[id_].add_name(text, "strong")
    return Watchlist(name, (draft.entry() for draft in drafts))


def _read_remarks(draft: Draft, remarks: str) -> None:
    for written in remarks.removesuffix(".").split("; "):
        remark = written.removeprefix("alt. ")
        if remark.startswith("DOB "):
            draft.add_birth(remark[4:])
        elif remark.startswith("Gender "):
            draft.gender = gender_of(remark[7:])
        elif found := _WEAK_ALIAS.match(remark):
            draft.add_name(found[1], "weak")
        elif found := _NATIONALITY.match(remark):
            draft.add_nationality(found[1])
        elif not remark.startswith(
            ("Linked To", "POB", "Secondary", "Transactions", "Organization")
        ):
            _add_numbered(draft, remark)


def _add_numbered(draft: Draft, remark: str) -> None:
    """Take the number from a remark such as `Passport A123 (Peru) issued 2001`, if it has one."""
    if _HAS_NUMBER.search(remark) and (found := _NUMBERED.match(remark[:300])):
        label, number, rest = found.groups()
        if _is_identifier(label) or number.startswith("IMO"):
            draft.add_identifier(number, label, rest.partition(")")[0])


def add_detail(draft: Draft, label: str, value: str, country: str = "") -> None:
    """OFAC's other formats file all sorts of details among the identity documents."""
    if label == "Gender":
        draft.gender = gender_of(value)
    elif _is_identifier(label):
        draft.add_identifier(value.partition(" (")[0], label, country)


@lru_cache(maxsize=4096)
def _is_identifier(label: str) -> bool:
    return bool(_ID_LABEL.search(label)) and not _NOT_ID_LABEL.search(label)


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.name.lower(): path for path in folder.iterdir()}


def _rows(path: Path, width: int) -> Iterator[list[str]]:
    text = read_bytes(path, MAX_TABLE_BYTES).decode("latin-1").rstrip("\r\n")
    # OFAC's primary and alias files always end with this mark, which is the only sign that one
    # was not cut between two rows.
    if width > 2 and not text.endswith(_END_MARK):
        raise BadInput(f"{path}: the file is truncated: it lacks OFAC's end-of-file mark (0x1A)")
    for number, cells in csv_rows(path, io.StringIO(text.removesuffix(_END_MARK), newline="")):
        if len(cells) == width:
            yield ["" if cell.strip() == "-0-" else cell for cell in cells]
        elif cells:
            raise BadInput(f"{path}: row {number}: {len(cells)} fields, where OFAC has {width}")
