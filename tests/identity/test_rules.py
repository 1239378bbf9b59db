"""Names, dates and thresholds, judged with no image."""

from dataclasses import replace
from datetime import date

import pytest

from kyc_checks.identity.rules import judge
from kyc_documents.identity.model import Facts, Identity
from kyc_documents.identity.names import compare_names, print_confirms
from kyc_shared.errors import Invalid
from kyc_shared.policy import read_policy
from kyc_shared.reasons import catalogue
from tests.identity.specimens import applicant

TODAY = date(2027, 1, 2)
ANNA = Identity(
    "mrz",
    "passport",
    "SWE",
    "ERIKSSON",
    "ANNA MARIA",
    date_of_birth=date(1974, 8, 12),
    document_number="L898902C3",
    expires_on=date(2030, 1, 1),
)


def verdict(person=None, policy="default", live=True, facts=None, **read):
    facts = replace(Facts(replace(ANNA, **read), face_similarity=0.7), **facts or {})
    result = judge(facts, person or applicant(), read_policy(policy).identity, TODAY, live=live)
    assert set(result.reason_codes) <= catalogue().keys()
    return result.status, *result.reason_codes


@pytest.mark.parametrize(
    ("declared", "read", "match"),
    [
        ("Jürgen/Müller", "JUERGEN/MUELLER", "same"),
        ("Jürgen/Müller", "JURGEN/MUXXLLER", "same"),
        ("Þuríður Ösp/Ævarsdóttir", "THURIDUR OESP/AEVARSDOTTIR", "same"),
        ("José/Cañón-Straße", "JOSE/CANXXON STRASSE", "same"),
        ("Seán/O’Brien", "SEAN/OBRIEN", "same"),
        ("Юлия/Цветкова", "IULIIA/TSVETKOVA", "same"),
        ("Meihua/Lin", "MEI HUA/LIN", "same"),
        ("Lin/Mei Hua", "MEI HUA/LIN", "same"),
        ("/Suharto", "/SUHARTO", "same"),
        ("Sumit/Kumar", "/Sumit Kumar", "same"),
        ("John/Smith Jr.", "JOHN/SMITH", "same"),
        ("Anna/Eriksson", "ANNA MARIA/ERIKSSON", "partial"),
        ("Anna M./Eriksson", "ANNA MARIA/ERIKSSON", "partial"),
        ("Maria/Eriksson", "ANNA MARIA/ERIKSSON", "close"),
        ("Anna Lena/Eriksson", "ANNA MARIA/ERIKSSON", "close"),
        ("Anna Maria/Eriksson", "ANNA/ERIKSSON", "close"),
        ("Mario/Rossi", "MARIA/ROSSI", "close"),
        ("Ann/Lee", "ANNA/LEE", "close"),
        ("/Eriksson", "ANNA/ERIKSSON", "close"),
        ("Kofi/Mensah", "ANNA/ERIKSSON", "different"),
        ("Anna/Eriksson", "/", "different"),
    ],
)
def test_names(declared, read, match):
    given, family = read.split("/")
    holder = replace(ANNA, given_names=given, family_name=family)
    assert compare_names(*declared.split("/"), holder) == match


@pytest.mark.parametrize("given", ["CHAYAPA DEJTHAM", "CHAYAPA D K"])
def test_a_name_is_taken_as_shortened_only_if_it_fills_its_field(given):
    declared = "Chayapa Dejthamrong Krasuang", "Nilavadhanananda"
    holder = replace(ANNA, given_names=given, family_name="NILAVADHANANANDA")
    assert compare_names(*declared, replace(holder, name_truncated=True)) == "same"
    assert compare_names(*declared, holder) == "close"


def test_print_settles_a_spelling_but_cannot_name_another_person():
    holder = replace(ANNA, given_names="JUERGEN", family_name="MUELLER")
    page = ["MÜLLER", "JÜRGEN", "Father: KLAUS MÜLLER"]
    assert print_confirms("Jurgen", "Muller", holder, page)
    assert not print_confirms("Klaus", "Muller", holder, page)
    assert not print_confirms("Jurgen", "Miller", holder, page)


def test_all_in_order_passes():
    assert verdict() == verdict(expires_on=TODAY) == verdict(applicant("Anna")) == ("pass",)


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        ({"expires_on": date(2027, 1, 1)}, ("fail", "document_expired")),
        ({"expires_on": None}, ("inconclusive", "expiry_not_read")),
        ({"date_of_birth": date(1974, 12, 8)}, ("fail", "birth_date_mismatch")),
        ({"date_of_birth": None, "year_of_birth": 1974}, ("inconclusive", "birth_date_not_read")),
        ({"family_name": "OKONKWO", "given_names": "KOFI"}, ("fail", "name_mismatch")),
        ({"family_name": "ERIKSON"}, ("inconclusive", "name_differs")),
        ({"document_type": "visa"}, ("fail", "document_type_not_accepted")),
        ({"document_number": None}, ("inconclusive", "document_number_not_read")),
        ({"issuer": "UTO"}, ("inconclusive", "document_issuer_unknown")),
        (
            {"doubts": ("mrz_check_failed",), "expires_on": date(2020, 1, 1)},
            ("inconclusive", "mrz_check_failed", "document_expired"),
        ),
    ],
)
def test_objections(read, expected):
    assert verdict(**read) == expected


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"face_similarity": 0.5}, ("pass",)),
        ({"face_similarity": 0.499}, ("inconclusive", "face_uncertain")),
        ({"face_similarity": 0.249}, ("fail", "face_mismatch")),
        ({"face_similarity": None}, ("inconclusive", "face_not_compared")),
        ({"identity": None}, ("inconclusive", "document_not_found")),
    ],
)
def test_a_pass_needs_a_document_and_a_face(facts, expected):
    assert verdict(facts=facts) == expected


def test_an_applicant_comes_of_age_on_their_birthday():
    for day, expected in ((2, ("pass",)), (3, ("fail", "under_minimum_age"))):
        born = date(2009, 1, day)
        assert verdict(applicant(born=str(born)), date_of_birth=born) == expected


def test_a_child_cannot_pass_as_a_centenarian():
    result = verdict(applicant(born="1916-05-05"), date_of_birth=date(2016, 5, 5))
    assert result == ("inconclusive", "birth_century_unclear")


def test_only_a_sandbox_takes_a_specimen():
    assert verdict(issuer="UTO", live=False) == ("pass",)


def test_india_takes_aadhaar_and_not_pan():
    assert verdict(policy="india", document_type="aadhaar") == ("pass",)
    assert verdict(policy="india", document_type="pan_card")[1] == "document_type_not_accepted"


def test_thresholds_out_of_order_are_refused(tmp_path):
    (tmp_path / "p.toml").write_text("[identity]\nface_fail = 0.9")
    with pytest.raises(Invalid, match="face_fail"):
        read_policy(tmp_path / "p.toml")
