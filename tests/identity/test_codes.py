"""Licence barcodes, Aadhaar QR codes and their trust store, and the face models' files."""

import shutil
from datetime import date

import pytest
from cryptography.hazmat.primitives.serialization import Encoding

from kyc_documents.identity import aadhaar, licence
from kyc_documents.identity.names import compare_names
from kyc_shared.aadhaar_keys import trusted_keys
from kyc_shared.errors import Invalid, Unavailable
from kyc_shared.face_models import ensure_face_models
from tests.identity.specimens import AADHAAR, Authority, licence_data, portrait

BORN, EXPIRES = date(1974, 8, 12), date(2040, 4, 15)


@pytest.mark.parametrize(
    ("changes", "issuer"),
    [
        ({}, "USA-VA"),
        ({"DBB": "19740812", "DBA": "20400415", "DCG": "CAN", "DAJ": "ON"}, "CAN-ON"),
        ({"DAC": "", "DAD": "NONE", "DCT": "ANNA,MARIA"}, "USA-VA"),
        ({"DCS": "", "DAC": "", "DAD": "", "DCG": "", "DAA": "ERIKSSON,ANNA,MARIA"}, "USA-VA"),
    ],
)
def test_each_generation_of_licence(changes, issuer):
    read = licence.identity_in(licence_data(**changes))
    assert (read.name, read.date_of_birth, read.expires_on) == (
        "ANNA MARIA ERIKSSON",
        BORN,
        EXPIRES,
    )
    assert (read.document_type, read.document_number) == ("driving_licence", "T64235789")
    assert read.issuer == issuer


def test_other_barcodes_are_not_documents():
    for content in (b"", b"M1ERIKSSON/ANNA EABC123", b"1234567890", b"9" * 7000):
        assert licence.identity_in(content) is None
        assert aadhaar.read_code(content, []) is None


@pytest.mark.parametrize("version", ["V2", None])
def test_a_signed_code_is_verified(authority, version):
    content = authority.code(portrait(), version=version).encode()
    code = aadhaar.read_code(content, [Authority().public, authority.public])
    assert (code.identity.name, code.identity.date_of_birth) == ("Anna Maria Eriksson", BORN)
    assert (code.identity.document_number, code.identity.doubts) == ("XXXX XXXX 7058", ())
    assert code.photo


def test_a_code_that_is_altered_or_unchecked_is_doubted(authority):
    altered = authority.code(portrait(), alter=(b"1974", b"1964")).encode()
    code = aadhaar.read_code(altered, [authority.public])
    assert (code.identity.doubts, code.photo) == (("aadhaar_signature_invalid",), None)
    code = aadhaar.read_code(authority.code(portrait()).encode(), [])
    assert code.identity.doubts == ("aadhaar_signature_unchecked",)


@pytest.mark.parametrize(
    ("flags", "given", "family", "same"),
    [
        ("DDG", "Dan Christopher", "Martin", True),
        ("DDG", "Daniela Christophine", "Martinez", False),
        ("DDG", "Daniela Christoph", "Martin", False),
        ("DDE", "Dan Christoph", "Martinez", True),
        ("DDE", "Dan Christophine", "Martinez", False),
        ("DDF", "Daniela Christoph", "Martin", True),
        ("DDE DDF DDG", "Daniela Christophine", "Martinez", True),
    ],
)
def test_only_the_field_that_a_licence_flags_is_taken_as_shortened(flags, given, family, same):
    flagged = dict.fromkeys(flags.split(), "T")
    read = licence.identity_in(licence_data(DCS="MARTIN", DAC="DAN", DAD="CHRISTOPH", **flagged))
    assert (compare_names(given, family, read) == "same") == same


def test_an_old_code_is_masked_and_doubted():
    number = AADHAAR.replace(" ", "")
    content = f'<?xml version="1.0"?><PrintLetterBarcodeData uid="{number}" name="A B" yob="1974"/>'
    read = aadhaar.read_code(content.encode(), []).identity
    assert (read.year_of_birth, read.doubts) == (1974, ("aadhaar_unsigned",))
    assert number[:8] not in repr(read)


def test_the_trust_store_takes_pem_and_der_and_names_a_bad_file(authority, tmp_path):
    with pytest.raises(Invalid, match="holds no certificate"):
        trusted_keys(tmp_path)
    (tmp_path / "a.cer").write_bytes(authority.certificate.public_bytes(Encoding.DER))
    (tmp_path / "b.PEM").write_bytes(authority.certificate.public_bytes(Encoding.PEM))
    assert trusted_keys(tmp_path) == [authority.public] * 2
    (tmp_path / "c.crt").write_text("not one")
    with pytest.raises(Invalid, match=r"c\.crt: not an X\.509"):
        trusted_keys(tmp_path)


def test_a_folder_of_models_is_verified_by_hash(models, tmp_path, monkeypatch):
    monkeypatch.setenv("KYC_MODELS_DIR", str(tmp_path))
    with pytest.raises(Unavailable, match="yunet"):
        ensure_face_models()
    copies = [shutil.copy(each, tmp_path) for each in (models.detector, models.recogniser)]
    assert list(map(str, ensure_face_models())) == copies
    (tmp_path / models.recogniser.name).write_bytes(b"another model")
    with pytest.raises(Unavailable, match="sface"):
        ensure_face_models()
