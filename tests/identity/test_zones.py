"""Machine-readable zones: as text, as the recogniser's chances, and as photos."""

import random
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageEnhance, ImageFilter

from kyc_documents.identity.reader import summarise
from kyc_documents.identity.zone import identity_in
from kyc_documents.mrz.layouts import CHARACTERS, layout_of
from kyc_documents.mrz.repair import Zone, decode
from tests.identity.specimens import card, on_a_table, random_zone, saved, zone

TODAY = date(2027, 1, 2)
PRINT = ["PASSPORT", "Surname", "ERIKSSON", "Given names", "ANNA MARIA"]


def parsed(lines):
    return Zone(layout_of(len(lines[0]), lines[0][0]), "".join(lines))


def decoded(lines, seen=None):
    """Decode as if the recogniser were sure of each character, but for those in `seen`."""
    text = "".join(lines)
    chances = np.full((len(text), len(CHARACTERS)), 1e-5)
    for position, character in enumerate(text):
        for each, chance in (seen or {}).get(position, {character: 1}).items():
            chances[position, CHARACTERS.index(each)] = chance
    return decode(chances, np.zeros((len(text), len(text))), len(lines[0]))[0]


def read(image, **options):
    return summarise(saved(image, **options), [], TODAY)


def test_the_example_in_the_standard():
    lines = [
        "P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<",
        "L898902C36UTO7408122F1204159ZE184226B<<<<<10",
    ]
    holder = identity_in(parsed(lines), TODAY)
    assert (holder.given_names, holder.family_name) == ("ANNA MARIA", "ERIKSSON")
    assert (holder.date_of_birth, holder.expires_on) == (date(1974, 8, 12), date(2012, 4, 15))
    assert (holder.document_number, holder.doubts) == ("L898902C3", ())


def test_a_long_number_runs_on_into_the_optional_data():
    lines = [
        "I<UTOD23145890<7349<<<<<<<<<<<",
        "3407127M9507122UTO<<<<<<<<<<<2",
        "STEVENSON<<PETER<JOHN<<<<<<<<<",
    ]
    holder = identity_in(parsed(lines), TODAY)
    assert (holder.document_number, holder.doubts) == ("D23145890734", ())
    assert (holder.date_of_birth.year, holder.expires_on.year) == (1934, 1995)


def test_a_birth_date_may_give_only_its_year():
    holder = identity_in(parsed(zone(born="74<<<<")), TODAY)
    assert (holder.date_of_birth, holder.year_of_birth, holder.doubts) == (None, 1974, ())


def test_a_position_turns_a_look_alike_into_what_it_can_hold():
    lines = zone()
    assert decoded(lines, {59: {"O": 1}, 60: {"B": 1}, 11: {"0": 1}}).lines == lines


def test_a_check_digit_chooses_between_two_plausible_readings():
    lines = zone()
    repaired = decoded(lines, {45: {"3": 0.55, "8": 0.45}})
    assert (repaired.lines, repaired.repaired) == (lines, (45,))


def test_a_check_digit_does_not_choose_a_remote_reading():
    assert decoded(zone(), {45: {"3": 0.95, "8": 0.05}}).failed_checks


@given(st.randoms(use_true_random=False), st.integers(1, 9))
def test_no_altered_digit_is_ever_repaired(chance, step):
    valid = parsed(random_zone(chance))
    assert not decoded(valid.lines).failed_checks
    spans = [valid.layout.spans[name] for name in ("number", "birth", "expiry", "birth_check")]
    at = chance.choice([p for span in spans for p in span if valid.text[p].isdigit()])
    text = valid.text[:at] + str((int(valid.text[at]) + step) % 10) + valid.text[at + 1 :]
    altered = decoded(Zone(valid.layout, text).lines)
    assert altered.text == text
    assert altered.failed_checks


@pytest.mark.parametrize(
    ("kind", "degrees", "document_type"),
    [
        ("TD3", 8, "passport"),
        ("TD1", 97, "identity_card"),
        ("TD2", 168, "identity_card"),
        ("MRV-A", 230, "visa"),
        ("MRV-B", 270, "visa"),
    ],
)
def test_each_format_is_read_from_a_photo_on_a_table(kind, degrees, document_type):
    lines = zone(kind, "KOWALSKI", "KAI", "AB0071234")
    found = read(on_a_table(card(lines, PRINT), random.Random(degrees), degrees, 0.8))
    assert (found.zone.lines, found.zone.layout.name) == (lines, kind)
    assert (found.identity.document_type, found.identity.doubts) == (document_type, ())


def test_a_small_scan_is_read():
    assert read(card(zone()).resize((420, 282)), quality=60).zone.lines == zone()


def test_a_photo_of_an_altered_zone_is_read_as_printed():
    lines = [line.replace("740812", "640812") for line in zone()]
    found = read(card(lines))
    assert found.zone.lines == lines
    assert (found.identity.doubts, found.unreadable) == (("mrz_check_failed",), None)


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda page: page.filter(ImageFilter.GaussianBlur(8)), "image_blurred"),
        (lambda page: ImageEnhance.Brightness(page).enhance(0.012), "image_too_dark"),
        (lambda page: page.crop((0, 0, 1130, 940)), "document_cropped"),
        (lambda page: page.crop((0, 0, 1400, 835)), "document_cropped"),
        (lambda page: page.crop((0, 0, 1400, 700)), "mrz_not_found"),
        (lambda page: page.point(lambda _: 255), "image_washed_out"),
    ],
)
def test_a_poor_photo_says_what_is_wrong(spoil, code):
    found = read(spoil(card(zone(), PRINT)))
    assert (found.zone, found.unreadable) == (None, code)
