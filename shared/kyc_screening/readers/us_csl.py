"""The US Consolidated Screening List, in CSV. Each row is an entry."""

import hashlib
import re
from collections import Counter
from pathlib import Path

from kyc_screening.readers.draft import Draft
from kyc_screening.readers.files import lines, records
from kyc_screening.readers.ofac_csv import TYPES, add_detail
from kyc_screening.subjects import split
from kyc_screening.watchlist import Watchlist

# Starts an entry's first program, which names the sub-list that the entry is on.
SUBLIST = "CSL:"
_DATE_FIELD = re.compile(r"\b\d{4}-\d\d-\d\d, ")


def read(path: Path) -> Watchlist:
    drafts = list(map(_draft, records(path, lines(path, "utf-8-sig"))))
    # A party on several sub-lists has one ID on all. Its SDN row, or else its first, keeps that.
    drafts.sort(key=lambda draft: (draft.programs[0] != f"{SUBLIST}SDN", draft.programs[0]))
    seen: Counter[str] = Counter()
    for draft in drafts:
        seen[draft.id] += 1
        if seen[draft.id] > 1:
            draft.id += f"-{seen[draft.id]}"
    return Watchlist("us_csl", (draft.entry() for draft in drafts))


def _draft(row: dict[str, str]) -> Draft:
    def several(column: str) -> list[str]:
        return split(row[column]) if row.get(column) else []

    source, type_ = row["source"], row.get("type", "").lower()
    id_ = row.get("_id") or row.get("entity_number")
    draft = Draft(
        id_ or hashlib.sha256(f"{source}/{row['name']}".encode()).hexdigest()[:16],
        TYPES.get(type_, "organisation") if type_ else "unknown",
    )
    code = re.search(r"\((.+?)\)", source)
    draft.programs += [SUBLIST + (code[1] if code else source), *several("programs")]
    # An ended row stays, so that the same file always gives the same hits. The analyst is told.
    ends = f"Listed until {row['end_date']}" if row.get("end_date") else ""
    draft.remarks += [ends, source, row.get("title", ""), row.get("remarks", "")]
    draft.add_name(row["name"], "primary")
    for alias in several("alt_names"):
        # The file drops OFAC's mark of a weak alias. For a person, a lone word is one.
        draft.add_name(alias, "weak" if type_ == "individual" and " " not in alias else "strong")
    for text in several("dates_of_birth"):
        draft.add_birth(text)
    for country in several("nationalities") + several("citizenships"):
        draft.add_nationality(country)
    for document in several("ids"):
        *rest, label = _DATE_FIELD.sub("", document).split(", ")
        if rest:
            add_detail(draft, label, rest[-1], rest[0] if len(rest) > 1 else "")
    return draft
