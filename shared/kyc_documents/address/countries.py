"""What a country's addresses look like, from the data of Google's libaddressinput."""

import re
from functools import cache, lru_cache

import pycountry
from i18naddress import ValidationRules, get_validation_rules

from kyc_documents.address.words import VOCABULARY, entries, spaced, squeezed


def fault_in(country: str, region: str | None, postal_code: str | None) -> str | None:
    """Why this cannot be an address in the country, as a sentence. The region may be left out."""
    rules, key = _rules(country), region_key(country, region or "")
    is_known = key or squeezed(region or "") in _subdivisions(country)
    is_listed = rules.country_area_choices and "country_area" in rules.required_fields
    if region and is_listed and not is_known:
        return f"The declared {rules.country_area_type} is not one of {country}."
    if not postal_code:
        return "A postcode is needed." if "postal_code" in rules.required_fields else None
    bare = squeezed(postal_code.upper().removeprefix(rules.postal_code_prefix)).upper()
    spellings = [bare[:cut] + mark + bare[cut:] for cut in range(len(bare)) for mark in ("", *" -")]

    def fits(matchers: list[re.Pattern[str]]) -> bool:
        return any(all(each.match(spelling) for each in matchers) for spelling in spellings)

    if not fits(rules.postal_code_matchers):
        return f"The declared postcode does not have the form of one in {country}."
    if key and not fits(_rules(country, key).postal_code_matchers):
        return f"The declared postcode is not in the declared {rules.country_area_type}."
    return None


@cache
def postcode_pattern(country: str) -> re.Pattern[str] | None:
    """Finds any of the country's postcodes in upper-case text."""
    matchers = _rules(country).postal_code_matchers
    if not matchers:
        return None
    form = matchers[0].pattern.strip("^$").replace(r"\d{6}", r"\d{3} ?\d{3}")
    return re.compile(rf"(?<!\d)(?:{form})(?![\dA-Z])")


def region_key(country: str, name: str) -> str | None:
    """One key for all the names and codes of a region."""
    regions = region_names(country)
    return next((regions[each] for each in names_of(country, name) if each in regions), None)


@cache
def region_names(country: str) -> dict[str, str]:
    """Region keys by squeezed name or code."""
    choices = _rules(country).country_area_choices
    keys = {squeezed(name): key for key, label in choices for name in (key, label)}
    for name, full in _subdivisions(country).items():
        if full in keys and not name.isdigit():
            keys.setdefault(name, keys[full])
    return keys


def names_of(country: str, place: str) -> list[str]:
    """A place's names, squeezed: Bengaluru is Bangalore."""
    for group in VOCABULARY["addresses"]["places"].get(country, ()):
        if squeezed(place) in (names := [squeezed(name) for name in entries(group)]):
            return names
    return [spaced(place).replace(" ", "")]


@cache
def _subdivisions(country: str) -> dict[str, str]:
    """The squeezed names of ISO 3166-2, by themselves and by code."""
    found = pycountry.subdivisions.get(country_code=country) or ()  # type: ignore[no-untyped-call]
    return {
        squeezed(key): squeezed(each.name) for each in found for key in (each.name, each.code[3:])
    }


@lru_cache(maxsize=1024)
def _rules(country: str, region: str = "") -> ValidationRules:
    return get_validation_rules({"country_code": country, "country_area": region})
