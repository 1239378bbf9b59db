"""Whole documents and selfies, through the real models."""

import io
import random
from datetime import date

import pytest
from PIL import Image, ImageOps

from kyc_checks.identity.rules import judge
from kyc_cli.samples import FACES, selfie
from kyc_documents.identity.examiner import examine_document, examine_selfie
from kyc_documents.ocr import Scan
from kyc_documents.pages import Document
from kyc_shared.policy import read_policy
from tests.identity.specimens import (
    AADHAAR,
    applicant,
    barcode,
    card,
    licence_data,
    on_a_table,
    portrait,
    saved,
    zone,
)

TODAY = date(2027, 1, 2)
PRINT = ["Surname", "ERIKSSON", "Given names", "ANNA MARIA", "Date of birth 12 AUG 1974"]
AADHAAR_PRINT = ["Government of India", "Anna Maria Eriksson", "DOB: 12/08/1974", AADHAAR]


@pytest.fixture
def check(models, authority):
    def run(front, back=None, person=None):
        person = person or applicant()
        sides = {"identity_document": front, "identity_document_back": back}
        files = {part: saved(side, quality=90) for part, side in sides.items() if side}
        names = person.given_names, person.family_name
        found = examine_document(files, names, models, [authority.public], TODAY)
        found = found.with_selfie(examine_selfie(selfie(), found.portrait, models))
        verdict = judge(found.facts, person, read_policy().identity, TODAY, live=False)
        return found, verdict.reason_codes

    return run


@pytest.fixture(scope="module")
def passport():
    return card(zone(), PRINT, portrait())


@pytest.fixture(scope="module")
def against_passport(passport, models):
    found = examine_document({"identity_document": saved(passport)}, None, models, [], TODAY)
    return lambda content: examine_selfie(content, found.portrait, models).facts


def opened(content):
    return Image.open(io.BytesIO(content))


def test_a_passport_upside_down_on_a_table_passes_with_its_evidence_upright(check, passport):
    found, codes = check(on_a_table(passport, random.Random(1), 195, 0.8))
    assert codes == []
    assert found.crops.keys() == {"portrait", "selfie_face", "mrz"}
    assert found.cleared_parts == {"selfie"}  # the table was not searched for an Aadhaar
    assert check(passport)[0].cleared_parts == {"identity_document", "selfie"}
    zone_box, face_box = found.spots["mrz"].box, found.spots["portrait"].box
    assert zone_box.top > face_box.bottom
    assert zone_box.left < face_box.right < (zone_box.left + zone_box.right) / 2
    assert [each.part for each in found.previews] == ["identity_document", "selfie"]


def test_print_overrules_a_zone_that_spells_the_name_otherwise(check):
    page = card(zone(family="MUELLER", given="ANNA"), ["MÜLLER", "ANNA"], portrait())
    found, codes = check(page, person=applicant("Anna", "Muller"))
    assert (codes, found.facts.printed_name_confirms) == ([], True)


def test_a_licence_passes_by_the_barcode_on_its_back(check):
    back = on_a_table(card(code=barcode(licence_data(), "PDF417", 4)), random.Random(2), 12, 0.9)
    found, codes = check(card(printed=PRINT, portrait=portrait()), back)
    assert (codes, found.facts.identity.source) == ([], "barcode")


def test_the_back_of_another_card_does_not_pass(check):
    front = card(printed=["Surname", "OKONKWO", "Given names", "KOFI"], portrait=portrait())
    assert check(front, card(zone("TD1")))[1] == ["document_sides_differ"]


def stacked(top, bottom):
    page = Image.new("RGB", (top.width, top.height + bottom.height))
    page.paste(top)
    page.paste(bottom, (0, top.height))
    return page


@pytest.mark.parametrize(
    ("printed", "codes"),
    [(PRINT, []), (["Surname", "OKONKWO", "Given names", "KOFI"], ["document_sides_differ"])],
)
def test_both_sides_in_one_picture_must_be_of_one_card(check, printed, codes):
    assert check(stacked(card((), printed, portrait()), card(zone("TD1"))))[1] == codes


def test_a_signed_photo_that_resembles_the_portrait_does_not_excuse_another_name(check, authority):
    code = barcode(authority.code(portrait().crop((0, 60, 414, 474))), "QRCode", 4)
    front = card((), ["Government of India", "Kofi Okonkwo", "DOB: 01/01/1990"], portrait())
    assert check(front, card(code=code))[1] == ["document_sides_differ"]


def test_an_aadhaar_that_shares_a_page_with_a_passport_is_masked(check, passport):
    aadhaar = card(printed=AADHAAR_PRINT)
    assert check(stacked(passport, aadhaar))[0].cleared_parts == {"selfie"}
    found, codes = check(stacked(card(zone(state="IND"), PRINT, portrait()), aadhaar))
    assert (codes, found.masked_parts) == ([], {"identity_document"})
    assert found.cleared_parts == {"selfie"}
    shown = " ".join(line.text for line in Scan(Document(found.previews[0].jpeg).image()).read())
    assert "ERIKSSON" in shown and "4105" not in shown


def test_a_file_with_pages_left_unread_is_not_cleared(models, passport, monkeypatch):
    monkeypatch.setattr("kyc_documents.identity.reader.MAX_PAGES_READ", 1)
    content = saved(passport, "PDF", save_all=True, append_images=[card(printed=AADHAAR_PRINT)])
    found = examine_document({"identity_document": content}, None, models, [], TODAY)
    assert found.facts.identity and not found.cleared_parts


def test_a_card_without_its_front_is_asked_for_again(check):
    found, _ = check(card(zone("TD1")))
    assert found.facts.unreadable == {"identity_document": "portrait_not_found"}


def test_an_aadhaar_passes_and_its_number_is_in_no_evidence(check, authority):
    code = barcode(authority.code(portrait().crop((0, 60, 414, 474))), "QRCode", 4)
    front, back = card((), AADHAAR_PRINT, portrait()), card(printed=[AADHAAR], code=code)
    found, codes = check(front, on_a_table(back, random.Random(3), 5, 0.9))
    assert codes == []
    assert found.masked_parts == {"identity_document", "identity_document_back"}
    shown = [
        line.text for p in found.previews[:2] for line in Scan(Document(p.jpeg).image()).read()
    ]
    assert "Anna Maria Eriksson" in shown
    assert "4105" not in " ".join(shown) + repr(found.facts)


@pytest.mark.parametrize(
    ("printed", "kind", "number"),
    [
        (AADHAAR_PRINT, "aadhaar", "XXXX XXXX 7058"),
        (["DRIVING LICENCE", *PRINT, "Licence No: ER1740812"], "driving_licence", "ER1740812"),
    ],
)
def test_a_document_that_cannot_be_verified_gives_what_was_read(check, printed, kind, number):
    found, codes = check(card((), printed, portrait()))
    read = found.facts.identity
    assert (codes, found.facts.unreadable) == (["document_not_verifiable"], {})
    assert (read.name, read.date_of_birth) == ("ANNA MARIA ERIKSSON", date(1974, 8, 12))
    assert (read.document_type, read.document_number) == (kind, number)


def test_a_selfie_passes_on_its_side_and_a_stranger_does_not(against_passport):
    facts = against_passport(saved(opened(selfie()).rotate(90, expand=True)))
    assert (facts.face_similarity > 0.5, facts.doubts) == (True, ())
    assert against_passport(selfie(FACES[1])).face_similarity < 0.25


def test_a_copy_of_the_portrait_is_no_selfie(against_passport):
    copy = ImageOps.mirror(portrait()).resize((600, 800)).rotate(4).point(lambda v: v * 0.8)
    assert against_passport(saved(copy)).doubts == ("selfie_copies_portrait",)


def test_the_document_is_no_selfie(against_passport, passport):
    for picture in (passport, on_a_table(passport, random.Random(4), 10, 0.9)):
        assert against_passport(saved(picture)).doubts == ("selfie_is_document",)


def test_a_selfie_needs_exactly_one_face(against_passport):
    two = Image.new("RGB", (1440, 960))
    for index in (0, 1):
        two.paste(opened(selfie(FACES[index])), (720 * index, 0))
    for picture, code in ((two, "selfie_several_faces"), (card(printed=PRINT), "selfie_no_face")):
        facts = against_passport(saved(picture))
        assert (facts.face_similarity, facts.unreadable) == (None, {"selfie": code})
