"""`kyc read-document` and `kyc compare-faces`."""

import json
import subprocess

import pytest

from kyc_cli.samples import FACES, passport, selfie
from tests.identity.specimens import applicant
from tests.support.stack import KYC


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "passport.jpg").write_bytes(passport(applicant(), number="X12345678"))
    (folder / "me.jpg").write_bytes(selfie())
    (folder / "other.jpg").write_bytes(selfie(FACES[1]))
    (folder / "notes.txt").write_text("not a document")
    return folder


def kyc(*arguments):
    done = subprocess.run([*KYC, *map(str, arguments), "--json"], capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()], done.returncode, done.stderr


def test_a_bad_file_is_named_and_the_others_are_still_read(folder):
    (bad, good), code, error = kyc("read-document", folder / "notes.txt", folder / "passport.jpg")
    assert (bad["mrz"], bad["reason_codes"]) == (None, ["file_type_unsupported"])
    assert good["mrz"][0] == "P<UTOERIKSSON<<ANNA<MARIA".ljust(44, "<")
    assert (good["check_digits_valid"], good["fields"]["date_of_birth"]) == (True, "1974-08-12")
    assert (code, error.count("\n")) == (1, 1)
    assert "notes.txt" in error


def test_pairs_are_compared_in_order(folder):
    rows = [f"{name};passport.jpg" for name in ("me.jpg", "other.jpg", "passport.jpg", "notes.txt")]
    (folder / "pairs.csv").write_text("\n".join(["Pairs", "Selfie;Document", *rows]))
    results, code, _ = kyc("compare-faces", folder / "pairs.csv")
    assert code == 0
    assert [(each["status"], *each["reason_codes"]) for each in results] == [
        ("pass",),
        ("fail", "face_mismatch"),
        ("inconclusive", "selfie_is_document"),
        ("inconclusive", "file_type_unsupported"),
    ]


def test_a_missing_file_is_named_with_its_row(folder):
    (folder / "wrong.csv").write_text("document,selfie\npassport.jpg,gone.jpg\n")
    results, code, error = kyc("compare-faces", folder / "wrong.csv")
    assert (results, code) == ([], 1)
    assert error.endswith("wrong.csv: row 2: selfie: there is no file 'gone.jpg'\n")
