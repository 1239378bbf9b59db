"""`kyc customers import`."""

import json
from datetime import date

import openpyxl
import pytest

from kyc_monitoring.book_file import read_book

CLEAN = """reference,name,date_of_birth,risk_tier,document_expires_on
007,Ada Specimen,1990-04-23,low,2031-12-31
b-2,Björn Exempel,,high,
"""
AS_SAVED = """\ufeffCustomer book;;;;;

Customer ID;First name;Surname;DOB;Risk rating;ID expiry
007;Ada;Specimen;23/04/1990;Low Risk;31 Dec 2031
;;;;;
 b-2 ;Björn;Exempel;n/a;H;31/12/9999
"""


def read(tmp_path, text, order=None):
    (path := tmp_path / "book.csv").write_text(text, encoding="utf-8")
    return read_book(path, order, "utf-8-sig", int)


def test_a_book_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean = read(tmp_path, CLEAN)
    assert clean.customers["007"].document_expires_on == date(2031, 12, 31)
    assert read(tmp_path, AS_SAVED) == clean
    assert read(tmp_path, CLEAN.replace("Björn ", "Bjo\u0308rn\xa0")) == clean
    workbook = openpyxl.Workbook()
    workbook.active.append(["Reference", "Name", "Date of birth", "Risk", "Document expiry"])
    workbook.active.append(["007", "Ada Specimen", date(1990, 4, 23), "low", date(2031, 12, 31)])
    workbook.active.append(["b-2", "Björn Exempel", None, "High"])
    workbook.save(tmp_path / "book.xlsx")
    assert read_book(tmp_path / "book.xlsx", None, "utf-8", int) == clean


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",No Reference,,,,", "reference is empty"),
        ("c,,,,,", "name is empty"),
        ("c,Cy Doe,01/02/1990,,,", "ambiguous"),
        ("c,Cy Doe,,purple,,", "not low, medium or high"),
        ("c,Cy Doe,,,2999-01-01,", "in the future"),
        ("1.23457E+15,Cy Doe,,,,", "rounded by a spreadsheet"),
        (",Cy Doe,,,,nobody", "related_to is not the reference"),
    ],
)
def test_a_faulty_row_is_named_and_the_rest_are_read(tmp_path, row, cause):
    found = read(tmp_path, f"reference,name,dob,risk,verified_on,related_to\na,Ada Roe\n{row}\n")
    ((number, fault),) = found.faults
    assert (number, list(found.customers)) == (3, ["a"])
    assert cause in fault


def test_a_customer_is_left_out_whole_if_their_rows_disagree_or_a_party_is_faulty(tmp_path):
    rows = "a,Ada Roe,\na,Ada Roe,\nb,Bo Roe,\nb,Bo Doe,\nc,Cy Ltd,\n,,c\n"
    found = read(tmp_path, "reference,name,related_to\n" + rows)
    assert (list(found.customers), [number for number, _ in found.faults]) == (["a"], [5, 7])


def test_the_command_has_a_dry_run_repeats_safely_and_keeps_names_in_the_vault(bank):
    path = bank.write("book.csv", CLEAN + "c-3,,,,\n")

    def run(*options):
        done = bank.stack.run("customers", "import", path, "--tenant", bank.tenant, *options)
        assert (done.returncode, done.stderr) == (1, f"kyc: {path}: row 4: the name is empty\n")
        return done.stdout

    assert "2 added" in run("--dry-run")
    assert bank.get("/v1/customers")["items"] == []
    assert json.loads(run("--json"))["added"] == 2
    assert json.loads(run("--json"))["unchanged"] == 2
    page = bank.get("/v1/customers", limit=1)
    rest = bank.get("/v1/customers", cursor=page["next_cursor"])
    assert [each["reference"] for each in page["items"] + rest["items"]] == ["007", "b-2"]

    bank.publish("SECRET-ENTRY,Ada Specimen,,,,")
    bank.case("007")
    for table in bank.stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        query = f"SELECT 1 FROM {table['tablename']} t WHERE t::text ~* %s"
        words = ("Specimen", "1990-04-23", "SECRET-ENTRY")
        pattern = "|".join([*words, *(word.encode().hex() for word in words)])
        assert bank.stack.sql(query, pattern) == [], table
