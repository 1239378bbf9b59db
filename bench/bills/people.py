"""Fictional customers in six countries: what each declares, and how a biller would print it."""

import re
from dataclasses import dataclass, replace
from datetime import date
from random import Random

from kyc_documents.address.components import Address
from kyc_documents.address.names import Name


def _split(text: str) -> list[str]:
    return text.split("|")


@dataclass(frozen=True)
class Country:
    women: list[str]
    men: list[str]
    families: list[str]
    streets: list[str]
    towns: list[tuple[str, ...]]  # city, its other name, region, its other name, postcode with #s
    issuers: list[str]
    date_forms: list[str]
    language: str = "en"
    titles: tuple[str, str] = ("Ms", "Mr")


_WOMEN = _split("Imogen|Harriet Rose|Niamh|Olivia Mae|Joanna|Tamsin|Mary-Ann|Danielle")
_MEN = _split("Callum|Theodore James|Owen|Daniel|Rhys Alan|Marcus|Ian|Elliot")
_FAMILIES = _split(
    "Thistlewood|O'Farrell|McAllery|Penhale-Ross|Okonjo|Lindqvist|Nguyen|Hale|Ibbott"
)
_WORDS = ["%d %B %Y", "%d %b %Y"]
COUNTRIES = {
    "IN": Country(
        _split("Anika|Meera Lakshmi|Priya|Fatima|Harleen|Divya"),
        _split("Arjun|Rohit Kumar|Imran|Venkatesh|Siddharth|Gurpreet Singh"),
        _split("Vellore|Deshpande|Iyer|Chatterjee|Qureshi|Nair|Reddy"),
        _split("MG Road|Nehru Marg|5th Cross Road|Temple Street|Lake View Road|SV Road"),
        [
            ("Bengaluru", "Bangalore", "Karnataka", "Karnataka", "5600##"),
            ("Mumbai", "Bombay", "Maharashtra", "MH", "4000##"),
            ("Gurugram", "Gurgaon", "Haryana", "Haryana", "1220##"),
            ("New Delhi", "New Delhi", "Delhi", "Delhi", "1100##"),
            ("Chennai", "Chennai", "Tamil Nadu", "Tamilnadu", "6000##"),
        ],
        _split("Deccan Power Supply Co Ltd|Saffron Broadband Pvt Ltd|Nilgiri Gas"),
        ["%d-%b-%Y", "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d-%b-%y", *_WORDS],
        titles=("Smt.", "Shri"),
    ),
    "GB": Country(
        *(_WOMEN, _MEN, _FAMILIES),
        _split("Lantern Lane|St Mary's Road|High Street|London Road|Orchard Close|Queens Gardens"),
        [
            ("Leeds", "Leeds", "", "West Yorkshire", "LS# #QT"),
            ("London", "London", "", "", "SW1# #AB"),
            ("Newcastle upon Tyne", "Newcastle Upon Tyne", "", "", "NE# #DL"),
            ("St Albans", "St. Albans", "", "Herts", "AL# #RJ"),
        ],
        _split("Brightwater Energy plc|Fenland Water|Larkfield"),
        ["%d/%m/%Y", "%d/%m/%y", *_WORDS, "%dth %B %Y"],
    ),
    "US": Country(
        *(_WOMEN, _MEN, _FAMILIES),
        _split("Alder Hollow Drive|North Main Street|West 42nd Street|Sunset Boulevard|Elm Court"),
        [
            ("Portland", "Portland", "Oregon", "OR", "972##"),
            ("New York", "New York", "NY", "NY", "100##"),
            ("Saint Louis", "St. Louis", "MO", "MO", "631##"),
            ("Cambridge", "Cambridge", "MA", "Massachusetts", "021##"),
        ],
        _split("Cascade Gas & Electric|Tri-County Utilities Inc.|Bluejay Wireless"),
        ["%m/%d/%Y", "%B %d, %Y", "%b %d, %Y", "%m/%d/%y", "%b. %d, %Y"],
    ),
    "AU": Country(
        *(_WOMEN, _MEN, _FAMILIES),
        _split("Wattlebird Street|Banksia Crescent|Ocean Parade|Gumtree Avenue"),
        [
            ("Carlton", "Carlton", "Victoria", "VIC", "30##"),
            ("North Sydney", "North Sydney", "NSW", "NSW", "20##"),
        ],
        _split("Southern Cross Energy Pty Ltd|Kookaburra Water"),
        ["%d/%m/%Y", *_WORDS, "%d %b %y"],
    ),
    "DE": Country(
        _split("Käthe|Anna Lena|Sabine|Ulrike"),
        _split("Jürgen|Jonas|Hans-Peter|Matthias"),
        _split("Eichenbrück|Müllerhoff|Weißgerber|von Ahlden|Schröter"),
        _split("Amselgrundstraße|Lindenweg|Am Mühlbach|Karl-Albers-Straße|Berliner Straße"),
        [
            ("München", "Muenchen", "", "", "803##"),
            ("Berlin", "Berlin", "", "", "101##"),
            ("Frankfurt am Main", "Frankfurt", "", "", "603##"),
        ],
        _split("Stadtwerke Auental GmbH|Nordlicht Strom AG"),
        ["%d.%m.%Y", "%d. %B %Y", "%Y-%m-%d"],
        "de",
        ("Frau", "Herrn"),
    ),
    "FR": Country(
        _split("Hélène|Marie-Claire|Inès|Camille"),
        _split("Émile|Jean-Luc|François|Mathis"),
        _split("Beauverger|Le Guennec|D'Aubrac|Lefèvre"),
        _split(
            "rue des Alouettes|avenue du Général Morel|boulevard Saint-Rémy|impasse de l'Église"
        ),
        [("Lyon", "Lyon", "", "", "690##"), ("Saint-Étienne", "St Etienne", "", "", "421##")],
        _split("Lumière Énergie SAS|Eaux du Val"),
        ["%d/%m/%Y", "%d %B %Y"],
        "fr",
        ("Mme", "M."),
    ),
}
MONTHS = {
    "de": _split(
        "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
    ),
    "fr": _split(
        "janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre"
    ),
}
SHORT = {
    "Road": "Rd", "Street": "St", "Lane": "Ln", "Drive": "Dr", "Boulevard": "Blvd", "Court": "Ct",
    "Crescent": "Cres", "Avenue": "Ave", "Gardens": "Gdns", "North": "N", "West": "W",
    "MG": "M.G.", "SV": "S. V.", "straße": "str.", "Straße": "Str.", "avenue": "av.",
    "boulevard": "bd", "Mary's": "Marys", "Parade": "Pde",
}  # fmt: skip


@dataclass(frozen=True)
class Home:
    country: str
    flat: str | None
    building: str | None
    house: str
    street: str
    locality: str | None
    town: tuple[str, ...]
    postcode: str

    def lines(self, chance: Random, printed: bool) -> list[str]:
        """The lines before the city. Applicant and biller each have habits of their own."""
        street = self.street
        if chance.random() < (0.6 if printed else 0.2):
            street = re.sub("|".join(SHORT), lambda found: SHORT[found[0]], street)
        comma = "," if self.country in ("IN", "FR") and chance.random() < 0.4 else ""
        line = f"{street} {self.house}" if self.country == "DE" else f"{self.house}{comma} {street}"
        locality = [self.locality] if self.locality and chance.random() < 0.8 else []
        if not self.flat:
            return [line, *locality]
        word = chance.choice(
            {
                "US": ["Apt", "Unit", "Apt.", "#"],
                "AU": ["Unit", "/"],
                "IN": ["Flat", "Flat No."],
                "DE": ["Whg.", "Wohnung"],
                "FR": ["Appt", "Appartement"],
            }.get(self.country, ["Flat", "Apartment"])
        )
        if word == "/":
            return [f"{self.flat}/{line}", *locality]
        flat = f"{word} {self.flat}" + (f", {self.building}" if self.building else "")
        parts = [line, flat] if self.country in ("US", "DE") else [flat, line]
        return [*(parts if chance.random() < 0.5 else [", ".join(parts)]), *locality]

    def declared(self, chance: Random) -> Address:
        lines = tuple(self.lines(chance, False))
        return Address(lines, self.town[0], self.town[2] or None, self.postcode, self.country)

    def printed(self, chance: Random) -> list[str]:
        city, region, code = chance.choice(self.town[:2]), self.town[3], self.postcode
        endings = {
            "IN": [
                [f"{city} {code[:3]} {code[3:]}"],
                [f"{city} - {code}", region],
                [f"{city}, {region} {code}"],
                [city, f"{region}, India", f"PIN: {code}"],
            ],
            "GB": [[city, code], [city, region, code], [f"{city}  {code}", "United Kingdom"]],
            "US": [[f"{city}, {region} {code}"], [f"{city} {region}  {code}-4417"]],
            "AU": [[f"{city} {region} {code}"], [f"{city}  {region}  {code}", "Australia"]],
        }.get(self.country, [[f"{code} {city}"]])
        return [*self.lines(chance, True), *filter(None, chance.choice(endings))]


def new_home(chance: Random, country: str) -> Home:
    place = COUNTRIES[country]
    town = chance.choice(place.towns)
    flat = (
        f"{chance.randint(1, 30)}{chance.choice(['', '', 'B'])}" if chance.random() < 0.5 else None
    )
    has_names = country in ("IN", "GB") and chance.random() < 0.5
    house = str(chance.randint(31, 19999 if country == "US" else 240))
    return Home(
        country,
        flat,
        chance.choice(["Juniper Court", "Shanti Apartments"]) if has_names else None,
        house + (chance.choice(["", "", "", "A"]) if country != "US" else ""),
        chance.choice(place.streets),
        {"IN": "Indira Nagar", "GB": "Westfield"}[country] if has_names else None,
        town,
        re.sub("#", lambda _: str(chance.randint(1, 9)), town[4]),
    )


def new_name(chance: Random, country: str) -> Name:
    place, gender = COUNTRIES[country], chance.choice(["female", "male"])
    given = chance.choice(place.women if gender == "female" else place.men)
    return Name(given, chance.choice(place.families), gender)


def printed_name(chance: Random, name: Name, country: str) -> str:
    title = COUNTRIES[country].titles[name.gender == "male"]
    first, *middle = name.given.split()
    forms = [
        *[f"{name.given} {name.family}"] * 3,
        *[f"{title} {name.given} {name.family}"] * 2,
        " ".join([first, *(f"{each[0]}." for each in middle), name.family]),
        f"{name.family}, {name.given}",
    ]
    if country in ("GB", "AU"):
        forms += [f"{title} {first[0]} {name.family}", f"{name} & Sam Partridge"]
    return chance.choice(forms)


def printed_date(day: date, form: str, language: str) -> str:
    if language in MONTHS:
        form = form.replace("%B", MONTHS[language][day.month - 1])
    ending = (
        "th" if day.day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    )
    return day.strftime(form.replace("%dth", f"{day.day}{ending}"))


def moved(chance: Random, home: Home, part: str) -> Home:
    """The nearest other address: one digit, letter or word away."""

    def next_digit(text: str) -> str:
        return re.sub(r"\d(?=\D*$)", lambda found: str(int(found[0]) % 9 + 1), text)

    if part == "house":
        lettered = home.house[:-1] if home.house.endswith("A") else f"{home.house}A"
        return replace(home, house=chance.choice([next_digit(home.house), lettered]))
    if part == "flat":
        return replace(
            home, flat=chance.choice([next_digit(home.flat), None]) if home.flat else "7"
        )
    if part == "postcode":
        return replace(home, postcode=next_digit(home.postcode))
    return replace(
        home, street=chance.choice([s for s in COUNTRIES[home.country].streets if s != home.street])
    )
