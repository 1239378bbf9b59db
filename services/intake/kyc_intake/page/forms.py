"""Turns what an applicant typed and chose into an upload, or into faults that they can act on."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from anyascii import anyascii
from pydantic import ValidationError

from kyc_intake.uploads import checked_document
from kyc_shared.application import Application, countries
from kyc_shared.errors import KycError
from kyc_shared.events.applications import PARTS, Part

NAME = ("given_names", "family_name")
BIRTH = ("birth_year", "birth_month", "birth_day")
SINGLE = ("nationality", "email", "phone")
LINES = ("line_1", "line_2")
PLACE = ("city", "region", "postal_code", "country")
FIELDS = (*NAME, *BIRTH, *SINGLE, *LINES, *PLACE)

ASK = {
    "family_name": "Enter your family name as it is on your identity document.",
    "date_of_birth": "Enter a real date of birth, with four digits for the year.",
    "nationality": "Choose your nationality.",
    "line_1": "Enter the first line of your address.",
    "city": "Enter your town or city.",
    "country": "Choose the country that you live in.",
    "identity_document": "Add a photo of your identity document.",
    "selfie": "Add a photo of your face.",
    "proof_of_address": "Add a bill or statement that shows your address.",
    "consent": "Tick the box to agree. Without that we cannot check your documents.",
}
_PLAIN_TEXT = "Use up to 200 ordinary characters."


@cache
def countries_by_name() -> dict[str, str]:
    return dict(sorted(countries().items(), key=lambda item: anyascii(item[1])))


class Form:
    """One submitted form. Reading from it collects `faults`, by field."""

    def __init__(self, parts: Mapping[str, bytes]) -> None:
        self._parts = parts
        # Pasted text brings tabs and doubled spaces.
        self.typed = {
            name: " ".join(parts.get(name, b"")[:4000].decode(errors="replace").split())
            for name in FIELDS
        }
        self.faults: dict[str, str] = {}

    def documents(self, required: tuple[Part, ...] = ()) -> dict[Part, bytes]:
        documents = {}
        for part in PARTS:
            # A browser sends an empty part for a file that was not chosen.
            if content := self._parts.get(part):
                try:
                    documents[part] = checked_document(part, content)
                except KycError as error:
                    advice = str(error).removeprefix(f"{part}: ")
                    self.faults[part] = advice[0].upper() + advice[1:]
            elif part in required:
                self.faults[part] = ASK[part]
        return documents

    def require_consent(self, version: str) -> None:
        given = self._parts.get("consent")
        if not given:
            self.faults["consent"] = ASK["consent"]
        elif given != version.encode():
            self.faults["consent"] = "These words have just changed. Reload the page to read them."

    def application(self, known: Mapping[str, Any]) -> Application | None:
        """`known` with the typed details laid over it. An address is replaced whole."""
        typed, applicant = self.typed, {"given_names": "", **known.get("applicant", {})}
        applicant |= {name: typed[name] for name in (*NAME, *SINGLE) if typed[name]}
        if any(typed[name] for name in BIRTH):
            applicant["date_of_birth"] = "-".join(_number(typed[name]) for name in BIRTH)
        if "address" not in applicant or any(typed[name] for name in (*LINES, *PLACE)):
            place = {name: typed[name] for name in PLACE if typed[name]}
            applicant["address"] = {"lines": [typed[n] for n in LINES if typed[n]], **place}
        try:
            return Application.model_validate({**known, "applicant": applicant})
        except ValidationError as error:
            for fault in error.errors():
                name = "line_1" if "lines" in fault["loc"] else str(fault["loc"][-1])
                too_long = fault["type"] in ("string_too_long", "too_long")
                self.faults[name] = _PLAIN_TEXT if too_long else ASK.get(name, _PLAIN_TEXT)
            return None


def _number(text: str) -> str:
    """A phone's keypad may type another script's digits."""
    return f"{int(text):02}" if text.isdecimal() and len(text) <= 4 else "?"
