"""Countries and nationalities, however written, as ISO 3166 alpha-2 codes."""

import re
from functools import cache, lru_cache

import pycountry
from anyascii import anyascii

from kyc_screening.reference import rows

_NOISE = {"the", "of", "and", "republic", "citizen", "national", "possibly", "s"}


def _key(text: str) -> str:
    words = re.findall("[a-z]+", anyascii(text).lower().replace(".", ""))
    return " ".join(sorted(set(words) - _NOISE))


@cache
def _codes() -> dict[str, str]:
    fields = ("official_name", "common_name", "name", "alpha_3", "alpha_2")
    codes = {
        _key(text): country.alpha_2
        for country in pycountry.countries
        for field in fields
        if (text := getattr(country, field, None))
    }
    for code, *names in rows("countries.txt", ","):
        codes |= {_key(name): code for name in (code, *names)}
    return codes


@lru_cache(maxsize=4096)
def country_code(text: str) -> str | None:
    """The code for a code, a country's name or a nationality; None if it is not known."""
    return _codes().get(_key(text) or "?")
