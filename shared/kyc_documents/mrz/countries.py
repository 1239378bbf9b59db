"""The codes of states and nationalities in a zone: ISO 3166's three letters, and ICAO's own."""

from functools import cache

import pycountry

SPECIMEN_STATE = "UTO"  # Utopia
_OWN_CODES = {
    "D": "DE",
    "RKS": "XK",
    **dict.fromkeys(("GBD", "GBN", "GBO", "GBP", "GBS"), "GB"),
    # The European Union, the United Nations, stateless people and refugees, and specimens.
    **dict.fromkeys(("EUE", "UNA", "UNK", "UNO", "XXA", "XXB", "XXC", "XXX", SPECIMEN_STATE)),
}


@cache
def codes() -> dict[str, str | None]:
    """Each code, with its country's two-letter code if it has one."""
    return {country.alpha_3: country.alpha_2 for country in pycountry.countries} | _OWN_CODES


def alpha_3(country: str) -> str:
    """A country's three letters: ISO's, or else ICAO's, as for Kosovo."""
    return next(code for code, alpha_2 in codes().items() if alpha_2 == country)
