"""FollowTheMoney entities, one JSON object a line, and OpenSanctions' deltas of them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from kyc_screening.errors import BadInput
from kyc_screening.model import Entry, Kind, PartyType, Strength
from kyc_screening.readers.draft import Draft
from kyc_screening.readers.files import opened
from kyc_screening.readers.own_table import list_name
from kyc_screening.subjects import gender_of
from kyc_screening.watchlist import Watchlist

MAX_LINE_BYTES = 16 * 1024**2
_TYPES: dict[str, PartyType] = {
    **dict.fromkeys(("Organization", "Company", "PublicBody"), "organisation"),
    "Person": "person",
    "LegalEntity": "unknown",
    "Vessel": "vessel",
    "Airplane": "aircraft",
}
_NAMES: dict[str, Strength] = {
    **dict.fromkeys(("name", "alias", "previousName"), "strong"),
    **dict.fromkeys(("weakAlias", "abbreviation"), "weak"),
}
_NUMBERS = {
    "passportNumber": "Passport",
    "idNumber": "ID number",
    "taxNumber": "Tax number",
    "innCode": "INN",
    "ogrnCode": "OGRN",
    "vatCode": "VAT number",
    "leiCode": "LEI",
    "swiftBic": "SWIFT/BIC",
    "registrationNumber": "Registration number",
    "imoNumber": "IMO number",
    "mmsi": "MMSI",
}
_RESTRICTIONS = ("sanction", "export.control", "debarment", "crime.terror", "asset.frozen")


def read(path: Path) -> Watchlist:
    return Watchlist(list_name(path), _apply(path, None))


def read_delta(path: Path, base: Watchlist) -> Watchlist:
    """The list that results from applying a delta file to `base`."""
    return Watchlist(base.name, _apply(path, base))


def _apply(path: Path, base: Watchlist | None) -> list[Entry]:
    entries = {entry.id: entry for entry in base.entries} if base else {}
    # Passports and listings are entities of their own, before or after the party that they name.
    linked: dict[str, Draft] = defaultdict(lambda: Draft("", "unknown"))
    for number, line in _lines(path):
        try:
            record = orjson.loads(line)
            entity = record["entity"] if "op" in record else record
            if "op" in record and base is None:
                raise BadInput("this is a delta, which needs the list that it changes")
            for id_ in (entity["id"], *entity.get("referents", ())):
                entries.pop(id_, None)
            if record.get("op") != "DEL" and (entry := _read_entity(entity, linked)):
                entries[entry.id] = entry
        except BadInput as error:
            raise BadInput(f"{path}: row {number}: {error}") from None
        except orjson.JSONDecodeError:
            raise BadInput(f"{path}: row {number}: the JSON is truncated or damaged") from None
        except KeyError, TypeError, AttributeError:
            raise BadInput(f"{path}: row {number}: not a FollowTheMoney entity") from None
    return [_with_links(entry, linked) for entry in entries.values()]


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    with opened(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
            if line.strip():
                yield number, line.removeprefix(b"\xef\xbb\xbf")


def _read_entity(entity: dict[str, Any], linked: dict[str, Draft]) -> Entry | None:
    schema, properties = entity["schema"], entity["properties"]

    def values(*names: str) -> list[str]:
        found = [properties[name] for name in names if name in properties]
        if not all(isinstance(each, list) for each in found):
            raise TypeError
        # Sorted, because the publisher's order changes from one export to the next.
        return [value.strip() for each in found for value in sorted(each)]

    if schema in ("Passport", "Identification"):
        for holder in values("holder"):
            for number in values("number", "passportNumber"):
                linked[holder].add_identifier(number, schema, "".join(values("country")[:1]))
    elif schema == "Sanction":
        for party in values("entity"):
            linked[party].programs += values("programId") or values("program")
    kind = _kind(entity, values("topics")) if schema in _TYPES else None
    if kind is None:
        return None
    draft = Draft(entity["id"].strip(), _TYPES[schema], kind)
    draft.former_ids += sorted(entity.get("referents", ()))
    draft.programs += values("programId", "program")
    draft.remarks += values("topics", "position")[:10]
    draft.gender = gender_of("".join(values("gender")))
    for field, strength in _NAMES.items():
        for name in values(field):
            draft.add_name(name, "primary" if name == entity.get("caption") else strength)
    if not draft.names:
        draft.add_name(" ".join(values("firstName")[:1] + values("lastName")[:1]), "primary")
        draft.add_name(entity.get("caption") or draft.id, "weak")
    for text in values("birthDate"):
        draft.add_birth(text[:10])
    for country in values("nationality", "citizenship"):
        draft.add_nationality(country)
    for field, label in _NUMBERS.items():
        for number in values(field) if field in properties else ():
            draft.add_identifier(number, label)
    return draft.entry()


def _kind(entity: dict[str, Any], topics: list[str]) -> Kind | None:
    """None for a party that is in the file only as someone's owner, relative or employer."""
    if any(topic.startswith(_RESTRICTIONS) for topic in topics):
        return "sanction"
    if any(topic in ("role.pep", "role.rca") for topic in topics):
        return "pep"
    return "sanction" if entity.get("target", True) else None


def _with_links(entry: Entry, linked: dict[str, Draft]) -> Entry:
    for id_ in (entry.id, *entry.former_ids):
        if more := linked.get(id_):
            entry = entry._replace(
                identifiers=tuple(sorted({*entry.identifiers, *more.identifiers})),
                programs=tuple(sorted({*entry.programs, *more.programs})),
            )
    return entry
