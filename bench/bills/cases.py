"""Bills with the claim that each is checked against, and photographs of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

import cv2
import numpy as np

from bench.bills import people
from bench.bills.layouts import HELD_OUT, TUNED, Content, Layout, draw
from kyc_documents.address.verdict import Claim
from kyc_documents.images import corners
from kyc_documents.pages import Document

MAX_AGE_DAYS = 92
FAULTS = (
    "given_name", "family_name", "staff_name", "house", "flat", "postcode", "street",
    "issuers_address", "old", "due_date_only", "ambiguous_date",
)  # fmt: skip
TRUE_SHARE = 0.6


@dataclass(frozen=True)
class Case:
    number: int
    layout: str
    fault: str | None
    claim: Claim
    content: Content
    pdf: bytes


def cases(count: int, seed: int, layouts: Sequence[Layout] = (*TUNED, *HELD_OUT)) -> list[Case]:
    return [_case(n, Random(f"{seed}/{n}"), layouts[n % len(layouts)]) for n in range(count)]


def _case(number: int, chance: Random, layout: Layout) -> Case:
    code = chance.choice(list(people.COUNTRIES))
    country = people.COUNTRIES[code]
    fault = None if chance.random() < TRUE_SHARE else chance.choice(FAULTS)
    today = date(2026, 1, 1) + timedelta(chance.randrange(365))
    name, home = people.new_name(chance, code), people.new_home(chance, code)
    addressee, contact = name, people.new_name(chance, code)
    at, office = home, replace(people.new_home(chance, code), flat=None, house="1", town=home.town)
    while contact.given[0] == name.given[0] or contact.family == name.family:
        contact = people.new_name(chance, code)
    if fault == "given_name":
        addressee = replace(contact, family=name.family)
    elif fault == "family_name":
        addressee = replace(name, family=contact.family)
    elif fault == "staff_name":
        addressee, contact = contact, name
    elif fault == "issuers_address":
        at, office = office, home
    elif fault in ("house", "flat", "postcode", "street"):
        at = people.moved(chance, home, fault)

    form = chance.choice(country.date_forms)
    issued = today - timedelta(chance.randrange(MAX_AGE_DAYS))
    # A true bill's date has one reading, since one with two is meant to go to an analyst.
    while "%m" in form and form[:2] != "%Y" and issued.day <= 12:
        issued = today - timedelta(chance.randrange(MAX_AGE_DAYS))
    if fault == "old":
        issued = today - timedelta(MAX_AGE_DAYS + chance.choice([1, 10, 20, 365]))
    elif fault == "ambiguous_date":
        today, issued, form = date(2026, 11, 20), date(2026, 11, 3), "%d/%m/%Y"
    due = min(issued + timedelta(25), today) if fault != "old" else today - timedelta(60)

    def shown(day: date) -> str:
        return people.printed_date(day, form, country.language)

    dated = fault != "due_date_only"
    content = Content(
        people.printed_name(chance, addressee, code),
        at.printed(chance),
        chance.choice(country.issuers),
        office.printed(chance),
        str(contact),
        shown(issued) if dated else None,
        shown(due),
        shown(issued + timedelta(30)),
        (shown(issued - timedelta(32)), shown(issued - timedelta(2))) if dated else None,
        country.language,
    )
    claim = Claim(name, home.declared(chance), today, today - timedelta(MAX_AGE_DAYS))
    return Case(number, layout.__name__, fault, claim, content, draw(layout, chance, content))


def photograph(pdf: bytes, seed: int) -> bytes:
    """The page on a table: tilted, in perspective, unevenly lit, soft, noisy, perhaps sideways."""
    chance = np.random.default_rng(seed)
    page = Document(pdf).image(1, 1900)
    width, height = 1650, 2200
    placed = (corners(width, height) - (width / 2, height / 2)) * (0.8, 0.85)
    turn = cv2.getRotationMatrix2D((0, 0), chance.uniform(-6, 6), 1)[:, :2]
    placed = placed @ turn.T + (width / 2, height / 2) + chance.uniform(-45, 45, (4, 2))
    matrix = cv2.getPerspectiveTransform(corners(*page.shape[1::-1]), placed.astype(np.float32))
    table = chance.uniform(40, 150, 3).tolist()
    photo = cv2.warpPerspective(page, matrix, (width, height), borderValue=table)
    light = cv2.resize(chance.uniform(0.6, 1, (3, 3)).astype(np.float32), (width, height))
    noise = chance.standard_normal((height, width, 1), np.float32) * 4
    photo = cv2.GaussianBlur(photo, (0, 0), chance.uniform(0.5, 1.1)) * light[..., None] + noise
    photo = np.rot90(photo.clip(0, 255).astype(np.uint8), chance.choice([0, 0, 0, 1, 2, 3]))
    return cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()
