"""OFAC's XML files, plain and advanced. Namespaces have changed, so only local names count."""

from collections import defaultdict
from datetime import date
from pathlib import Path

from kyc_screening.errors import BadInput
from kyc_screening.model import Birth
from kyc_screening.readers.draft import Draft
from kyc_screening.readers.files import Element, elements, fields, published, texts, within
from kyc_screening.readers.ofac_csv import TYPES, add_detail, list_name
from kyc_screening.watchlist import Watchlist

_FAMILY_PARTS = ("Last Name", "Matronymic")


def read_plain(path: Path) -> Watchlist:
    entries, heading = [], {}
    for tag, element in elements(path, "publshInformation", "sdnEntry"):
        if tag == "sdnEntry":
            entries.append(_plain_entry(element).entry())
        else:
            heading = fields(element)
    if (stated := heading.get("Record_Count")) and stated != str(len(entries)):
        cause = f"it says that it has {stated} entries, and has {len(entries)}"
        raise BadInput(f"{path}: the file is incomplete: {cause}")
    return Watchlist(list_name(path), entries, published(heading.get("Publish_Date"), "mdy"))


def _plain_entry(element: Element) -> Draft:
    own = fields(element)
    draft = Draft(own.get("uid", ""), TYPES.get(own.get("sdnType", "").lower(), "organisation"))
    draft.add_name(own.get("firstName", ""), "primary", own.get("lastName", ""))
    draft.programs += texts(element, "program")
    draft.remarks += [own.get("title", ""), own.get("remarks", "")]
    for alias in map(fields, within(element, "aka")):
        weak = alias.get("category") == "weak"
        given, family = alias.get("firstName", ""), alias.get("lastName", "")
        draft.add_name(given, "weak" if weak else "strong", family)
    for text in texts(element, "dateOfBirth"):
        draft.add_birth(text)
    for country in map(fields, within(element, "nationality", "citizenship")):
        draft.add_nationality(country.get("country", ""))
    for each in map(fields, within(element, "id")):
        add_detail(draft, *(each.get(key, "") for key in ("idType", "idNumber", "idCountry")))
    for call_sign in texts(element, "callSign"):
        draft.add_identifier(call_sign, "Call sign")
    return draft


class _Advanced:
    """The advanced file gives its codes, places and documents before the parties that use them."""

    def __init__(self) -> None:
        self.codes: dict[tuple[str, str | None], str] = {}
        self.places: dict[str | None, str] = {}
        self.documents: dict[str | None, list[tuple[str, str, str]]] = defaultdict(list)
        self.parties: dict[str | None, Draft] = {}
        self.lists: dict[str | None, set[str]] = defaultdict(set)
        self.issued: date | None = None

    def code(self, kind: str, element: Element, attribute: str | None = None) -> str:
        return self.codes.get((kind, element.get(attribute or f"{kind}ID")), "")

    def read_codes(self, element: Element) -> None:
        for each in element.iterfind("*/*"):
            self.codes[each.tag.rpartition("}")[2], each.get("ID")] = (each.text or "").strip()
        for each in within(element, "PartySubType"):
            if self.code("PartyType", each) != "Transport":
                self.codes["PartySubType", each.get("ID")] = self.code("PartyType", each)

    def read_place(self, element: Element) -> None:
        countries = [self.code("Country", each) for each in within(element, "LocationCountry")]
        self.places[element.get("ID")] = next(iter(countries + texts(element, "Value")), "")

    def read_document(self, element: Element) -> None:
        label = self.code("IDRegDocType", element)
        country = self.code("Country", element, "IssuedBy-CountryID")
        for number in texts(element, "IDRegistrationNo"):
            self.documents[element.get("IdentityID")].append((number, label, country))

    def read_party(self, element: Element) -> None:
        for profile in within(element, "Profile"):
            type_ = TYPES.get(self.code("PartySubType", profile).lower(), "organisation")
            draft = self.parties[profile.get("ID")] = Draft(element.get("FixedRef", ""), type_)
            draft.remarks.append(fields(element).get("Comment", ""))
            for identity in within(profile, "Identity"):
                self._read_names(draft, identity)
                for document in self.documents.pop(identity.get("ID"), ()):
                    draft.add_identifier(*document)
            for feature in within(profile, "Feature"):
                self._read_feature(draft, feature)

    def _read_names(self, draft: Draft, identity: Element) -> None:
        is_family = {
            group.get("ID"): self.code("NamePartType", group) in _FAMILY_PARTS
            for group in within(identity, "NamePartGroup")
        }
        for alias in within(identity, "Alias"):
            for name in within(alias, "DocumentedName"):
                parts: tuple[list[str], list[str]] = [], []
                for part in within(name, "NamePartValue"):
                    parts[is_family.get(part.get("NamePartGroupID"), False)].append(part.text or "")
                given, family = map(" ".join, parts)
                if self.code("DocNameStatus", name) == "Primary Latin":
                    draft.add_name(given, "primary", family)
                else:
                    weak = alias.get("LowQuality") == "true"
                    draft.add_name(given, "weak" if weak else "strong", family)

    def _read_feature(self, draft: Draft, feature: Element) -> None:
        label = self.code("FeatureType", feature)
        if label == "Birthdate":
            for period in within(feature, "DatePeriod"):
                about = any(end.get("Approximate") == "true" for end in period)
                if days := list(filter(None, map(_day, within(period, "From", "To")))):
                    draft.births.append(Birth(min(days), max(days), about))
        elif label in ("Nationality Country", "Citizenship Country"):
            for place in within(feature, "VersionLocation"):
                draft.add_nationality(self.places.get(place.get("LocationID"), ""))
        else:
            for detail in within(feature, "VersionDetail"):
                add_detail(draft, label, detail.text or self.code("DetailReference", detail))

    def read_listing(self, element: Element) -> None:
        party = element.get("ProfileID")
        self.lists[party].add(self.code("List", element))
        for measure in within(element, "SanctionsMeasure"):
            if party in self.parties and self.code("SanctionsType", measure) == "Program":
                self.parties[party].programs += texts(measure, "Comment")

    def read_date(self, element: Element) -> None:
        self.issued = _day(element)


def _day(element: Element) -> date | None:
    return published("-".join(texts(element, "Year", "Month", "Day")))


def read_advanced(path: Path) -> Watchlist:
    file = _Advanced()
    readers = {
        "DateOfIssue": file.read_date,
        "ReferenceValueSets": file.read_codes,
        "Location": file.read_place,
        "IDRegDocument": file.read_document,
        "DistinctParty": file.read_party,
        "SanctionsEntry": file.read_listing,
    }
    for tag, element in elements(path, *readers):
        readers[tag](element)
    is_sdn = all("SDN List" in lists for lists in file.lists.values())
    entries = (draft.entry() for draft in file.parties.values())
    return Watchlist("ofac_sdn" if is_sdn else "ofac_non_sdn", entries, file.issued)
