"""What an applicant declares. All of it is personal data, and is stored only in the vault."""

import re
from datetime import UTC, date, datetime
from functools import cache
from typing import Annotated, Any, Literal, Self

import pycountry
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

MAX_RELATED_PARTIES = 200
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@cache
def countries() -> dict[str, str]:
    """Names by code: those of ISO 3166, and Kosovo."""
    names = {c.alpha_2: getattr(c, "common_name", c.name) for c in pycountry.countries}
    return names | {"XK": "Kosovo"}


def _printable(text: str) -> str:
    if _CONTROL_CHARACTER.search(text):
        raise ValueError("must not contain control characters")
    return text


def _has_letter(text: str) -> str:
    if not any(character.isalpha() for character in text):
        raise ValueError("must contain a letter")
    return text


def _country(code: str) -> str:
    code = code.strip().upper()
    if code not in countries():
        raise ValueError("must be a two-letter ISO 3166 country code, such as IN or GB")
    return code


def _iso_date(value: object) -> object:
    # Left to itself, pydantic reads a bare number such as 19900412 as a Unix time.
    if not isinstance(value, date) and not (isinstance(value, str) and value[4:5] == "-"):
        raise ValueError("must be a date written as YYYY-MM-DD")
    return value


def _born(day: date) -> date:
    if not date(1900, 1, 1) <= day <= datetime.now(UTC).date():
        raise ValueError("must be between 1900 and today")
    return day


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_printable)
]
Filled = Annotated[Text, StringConstraints(min_length=1)]
Country = Annotated[
    str,
    AfterValidator(_country),
    Field(
        description="ISO 3166-1 alpha-2.",
        examples=["IN"],
        json_schema_extra={"pattern": "^[A-Za-z]{2}$"},
    ),
]
BirthDate = Annotated[date, BeforeValidator(_iso_date), AfterValidator(_born), Field(strict=False)]


class Declared(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Address(Declared):
    lines: list[Filled] = Field(min_length=1, max_length=5)
    city: Filled
    region: Text | None = None
    postal_code: Text | None = None
    country: Country


class Person(Declared):
    given_names: Text = Field(description="Empty for a person who has only one name.")
    family_name: Annotated[Filled, AfterValidator(_has_letter)]
    gender: Literal["female", "male", "other"] | None = None

    @property
    def name(self) -> str:
        return f"{self.given_names} {self.family_name}".strip()


class Applicant(Person):
    date_of_birth: BirthDate
    nationality: Country
    address: Address
    email: Filled | None = None
    phone: Filled | None = None


class Company(Declared):
    name: Filled
    registration_number: Filled | None = None
    country: Country | None = None
    address: Address | None = None


class RelatedParty(Declared):
    """A director or owner: a person, or another company. Give `name`, or `family_name`."""

    role: Filled = "director"
    type: Literal["person", "organisation"] = "person"
    name: Filled | None = None
    given_names: Text | None = None
    family_name: Filled | None = None
    date_of_birth: BirthDate | None = None
    nationality: Country | None = None
    registration_number: Filled | None = None
    ownership_percent: float | None = Field(default=None, ge=0, le=100)

    @property
    def full_name(self) -> str:
        return self.name or f"{self.given_names or ''} {self.family_name}".strip()

    @model_validator(mode="after")
    def _is_named(self) -> Self:
        if bool(self.name) == bool(self.family_name) or (self.name and self.given_names):
            raise ValueError("give either name, or given_names and family_name")
        return self


# `Application._is_for_one_party`, as JSON Schema says it.
_ONE_PARTY: list[Any] = [
    {
        "required": ["applicant"],
        "properties": {
            "applicant": {"type": "object"},
            "company": {"type": "null"},
            "related_parties": {"maxItems": 0},
        },
    },
    {
        "required": ["company", "related_parties"],
        "properties": {
            "applicant": {"type": "null"},
            "company": {"type": "object"},
            "related_parties": {"minItems": 1},
        },
    },
]


class Application(Declared):
    """Either `applicant`, or `company` with `related_parties`."""

    model_config = ConfigDict(json_schema_extra={"oneOf": _ONE_PARTY})

    reference: Filled = Field(description="The client's own ID. It must not be personal data.")
    applicant: Applicant | None = None
    company: Company | None = None
    related_parties: list[RelatedParty] = Field(default=[], max_length=MAX_RELATED_PARTIES)
    device_id: Filled | None = None
    renews: Filled | None = Field(
        default=None,
        description="For re-KYC: the reference of the customer to verify again. No account opens.",
    )

    @property
    def kind(self) -> Literal["person", "company"]:
        return "person" if self.applicant else "company"

    @property
    def name(self) -> str:
        party = self.applicant or self.company
        assert party is not None
        return party.name

    @model_validator(mode="after")
    def _is_for_one_party(self) -> Self:
        if (self.applicant is None) == (self.company is None):
            raise ValueError("give either applicant or company")
        if bool(self.related_parties) != bool(self.company):
            raise ValueError("a company needs related_parties, and only a company has them")
        return self


class DocumentHolder(Declared):
    """Who an identity document says its holder is. Screened beside the declared applicant."""

    name: str
    date_of_birth: date | None = None
    nationality: str | None = None
    document_number: str | None = None
    expires_on: date | None = None
