import json
import subprocess
from itertools import product

import pytest

from kyc_cli.samples import passport
from kyc_shared.application import Applicant
from tests.support.stack import KYC, application


def kyc(*arguments):
    output = subprocess.check_output([*KYC, *map(str, arguments), "--json"])
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("samples") / "new"
    kyc("samples", path)
    return path


def test_files_are_named_after_their_parts(folder):
    parts = {path.stem for path in (folder / "clean").iterdir()}
    assert parts == {"application", "identity_document", "selfie", "proof_of_address"}
    entries = (folder / "demo-list.csv").read_text().splitlines()[1:]
    assert entries and all(entry.endswith(",KYCFLOW-DEMO") for entry in entries)


def test_each_passport_is_valid_and_has_its_own_number(folder):
    files = [
        path for path in folder.glob("*/identity_document.jpg") if "blurred" not in path.parent.name
    ]
    rows = kyc("read-document", *files)
    assert all(row["check_digits_valid"] for row in rows)
    assert len({row["mrz"][1][:9] for row in rows}) == len(files) == 6


def test_a_selfie_matches_its_own_passport_and_no_other(folder):
    names = ["clean", "sanctions-hit", "pep", "old-bill", "expired-passport"]
    pairs = list(product(names, names))
    lines = (f"{one}/identity_document.jpg,{other}/selfie.jpg\n" for one, other in pairs)
    (folder / "pairs.csv").write_text("document,selfie\n" + "".join(lines))
    for (one, other), row in zip(pairs, kyc("compare-faces", folder / "pairs.csv"), strict=True):
        assert (row["status"] == "pass") == (one == other), row
        assert one != other or row["score"] > 0.65


def test_a_passport_can_be_drawn_for_any_name(tmp_path):
    names = {"given_names": "Мария José", "family_name": "O'Neil-Featherstonehaugh von Über"}
    holder = Applicant(**application(**names, nationality="DE")["applicant"])
    (tmp_path / "p.jpg").write_bytes(passport(holder, number="AB123"))
    (row,) = kyc("read-document", tmp_path / "p.jpg")
    assert row["mrz"][0] == "P<UTOONEIL<FEATHERSTONEHAUGH<VON<UBER<<MARIY"
    assert row["mrz"][1].startswith("AB123<<<<") and row["check_digits_valid"]
