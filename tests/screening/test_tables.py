"""Tables as people save them, and the two commands that read them."""

import csv
import json
from datetime import date, datetime

import openpyxl
import pytest
from typer.testing import CliRunner

from kyc_cli.commands import screen, screening_report
from kyc_monitoring.book_file import read_book
from kyc_screening import BadInput, Birth, Subject, read_list
from kyc_screening.batch import open_subjects
from kyc_screening.dates import parse_birth
from kyc_screening.subjects import read_subject

ADA = Subject("Ada Müller", date_of_birth=date(1990, 4, 23))


def subjects(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [read_subject(row) for row in open_subjects(path, **options).rows]


@pytest.mark.parametrize(
    "text",
    [
        "name,date_of_birth\nAda Müller,1990-04-23",
        "\ufeffFull Name;DOB (dd.mm.yyyy)\r\n Ada Müller ;23.04.1990\r\n;\r\n\r\n",
        'Customers, March\n\nNAME\tBirth date\n"Ada Müller"\t23rd April 1990\n',
        "sep=|\nSurname|First name|Born\rMüller|Ada|4/23/1990 00:00\r",
        "Name,Surname,dob,gender,nationality\nAda,Müller,19900423,x,Atlantean\n",
        "Client name:,Acme Bank,\n,,\nref,Full name,dob\nC1,Ada Müller,1990-04-23\n",
        "Names,,\nNo,Full name,dob\n1,Ada Müller,1990-04-23\nNo,Full name,dob\n",
        "Name (all customers at 31 Dec)\n\nNo;Full name;dob\n1;Ada Müller;1990-04-23\n",
        "First name,Name,dob\nAda,Müller,1990-04-23\n",
        "First name,Name,dob\nAda,Ada Müller,1990-04-23\n",
        "FName,Last Name,dob\nAda,Müller,1990-04-23\n",
        'Name, DOB, Address\nAda Müller, "Apr 23, 1990", "1 High St;\nLeeds"\n',
    ],
)
def test_csv_in_its_usual_shapes(tmp_path, text):
    assert subjects(tmp_path / "t.csv", text) == [(ADA, [])]


def test_a_workbook_with_a_title_real_dates_and_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("People")
    for row in (["Export"], [], [None, "Name", "DOB", "Passport no", "Citizenship"]):
        sheet.append(row)
    sheet.append([None, ADA.name, datetime(1990, 4, 23), 5892464.0, "British; FRA"])  # noqa: DTZ001
    book.save(tmp_path / "t.xlsx")
    (row,) = open_subjects(tmp_path / "t.xlsx").rows
    expected = ADA._replace(nationalities=("GB", "FR"), identifiers=("5892464",))
    assert (row.number, read_subject(row)) == (4, (expected, []))
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(BadInput, match="several sheets"):
        open_subjects(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("colour\nred\n", "no header row"),
        ("Names,,\nRef,Holder,dob\n1,Ada,1990\n", "no header row"),
        ("Names,,\nNo,Holder,Town\n1,Ada,Leeds\n", "row 1 looks like a title"),
        ("Client name:,Acme\nNo,Holder\n1,Ada\n", "row 1 looks like a title"),
        ("Client name,Acme\nNo,Full name\n1,Ada\n", "rows 1 and 2 could each be the header"),
        ("Name\nAda\n\nCompany name,Reg no\nAcme,1\n", "rows 1 and 4 could each be the header"),
        ("Vorname,Surname\nAda,Müller\n", "'Surname' is only a part of a name"),
        ("name,full name\nAda,Bo\n", "both mean name"),
        ('name\n"Ada\nBo\n', "row 2: a quote is out of place"),
        ("name\nMüller\n".encode("cp1252"), "row 2: the text is not UTF-8"),
        (b"PK\x03\x04 and no more", "not a workbook"),
    ],
)
def test_an_unreadable_table_names_its_cause(tmp_path, content, cause):
    with pytest.raises(BadInput, match=cause):
        subjects(tmp_path / "t.csv", content)


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("Ada,03/04/1980,", "is ambiguous: day or month first"),
        ("Ada,23/04/80,", "its year needs four digits"),
        ("Ada,1990-02-30,", "is not a date"),
        ("Ada,32986,", "is not a date"),
        ("Ada,2990-01-01,", "in the future"),
        (" - ,1990-01-01,", "the name is empty"),
        ("\x1b[32mAda,,", "may be garbled"),
        ("Ivan ???????,,", "may be garbled"),
        ("???? ???????,,", "may be garbled"),
        ("Ada,,robot", "neither person nor organisation"),
        ("Specimen,Ada,,person", "more cells than the header"),
        ("A" * 501 + ",,", "longer than 500"),
    ],
)
def test_a_faulty_row_names_its_cause(tmp_path, row, fault):
    ((_, faults),) = subjects(tmp_path / "t.csv", f"name,dob,type\n{row}\n")
    assert fault in faults[0]


def test_an_order_settles_a_date_and_a_part_of_one_is_a_range():
    assert parse_birth("03/04/1980", "dmy") == Birth.of(1980, 4, 3)
    assert parse_birth("03/04/1980", "mdy") == Birth.of(1980, 3, 4)
    assert parse_birth("04/04/1980") == Birth.of(1980, 4, 4)
    assert str(parse_birth("circa 1970-1972")) == "about 1970 to 1972"
    assert parse_birth("1980-04") == parse_birth("Apr 1980") == Birth.of(1980, 4)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for call in ("gc.disable", "gc.freeze"):  # the commands expect a process of their own
        monkeypatch.setattr(call, lambda: None)
    (tmp_path / "own.csv").write_text(
        "id,name,aliases,id_number\n1,Dorian Kestrelmore,Dorian Kestrelmoor,5892464\n"
    )

    def invoke(command, table, *arguments):
        (tmp_path / "in.csv").write_text(table, "utf-8")
        return CliRunner().invoke(command.app, ["--list", "own.csv", *arguments])

    return invoke


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_screen_prints_one_line_a_row_with_the_versions(run):
    result = run(
        screen, "name,id_number\nAda Specimen,\nD. Kestrelmore,\n,5892464\n", "in.csv", "--json"
    )
    clear, named, numbered = lines(result)
    assert result.exit_code == 0
    assert (clear["name"], clear["status"], clear["hits"]) == ("Ada Specimen", "clear", [])
    assert clear["policy_version"].startswith("default@")
    for line in (named, numbered):
        (hit,) = line["hits"]
        assert (hit["list"], hit["entry_id"], hit["list_version"]) == (
            "own",
            "1",
            clear["lists"]["own"],
        )


def test_a_faulty_row_is_never_passed_and_does_not_hide_the_others(run):
    table = "name,dob\n,1990-01-01\nAda Specimen,03/04/1980\nDorian Kestrelmore,03/04/1980\n"
    result = run(screen, table, "in.csv", "--json")
    assert [line["status"] for line in lines(result)] == ["error", "error", "hit"]
    assert lines(result)[0]["hits"] is None
    assert str(result.exception).startswith(
        "in.csv: row 2: the name is empty; row 3: date of birth"
    )


@pytest.mark.parametrize(
    "table",
    [
        "Names,\nNo,Full name\n1,Dorian Kestrelmore",
        "First name,Last name,Company name,Type\nDorian,Kestrelmore,Acme Ltd,organisation",
        "First name,Last name,Company name,Type\nAda,Specimen,Quillon Barges Ltd,organisation",
        "Name,Company name\nAda Specimen,Quillon Barges Ltd",
        "Name,First name,Last name\nAda Specimen,Dorian,Kestrelmore",
        "Name,AKA\nAda Specimen,Bo Sample; Dorian Kestrelmore",
    ],
)
def test_every_name_in_a_row_is_screened(run, tmp_path, table):
    (tmp_path / "firms.csv").write_text("company name\nQuillon Barges Ltd\n")
    (line,) = lines(run(screen, table, "in.csv", "--list", "firms.csv", "--json"))
    assert (line["status"], len(line["hits"])) == ("hit", 1)


def test_a_banks_own_list_loses_no_part_of_a_name(tmp_path):
    def names(text):
        (tmp_path / "own.csv").write_text(text)
        return [name.text for name in read_list(tmp_path / "own.csv").entries[0].names]

    assert names("First name,Name\nAda,Specimen\n") == ["Ada Specimen"]
    assert names("First,Last,Company name,Type\nAda,Specimen,Acme,company\n") == ["Acme"]
    for text, cause in [
        ("Name,Company name\nAda Specimen,Acme\n", "a person and a company"),
        ("Vorname,Surname\nAda,Specimen\n", "only a part of a name"),
        ("Name,Aliases\nAda Specimen,??? ????\n", "may be garbled"),
    ]:
        with pytest.raises(BadInput, match=cause):
            names(text)


def test_results_are_written_beside_each_row_and_text_stays_text(run, tmp_path):
    table = "name,note\nDorian Kestrelmore,=1+1\nAda Specimen,\n"
    assert run(screen, table, "in.csv", "-o", "out.xlsx").exit_code == 0
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [row[2] for row in book["Results"].values][1:] == ["Possible match", "Clear"]
    assert (book["Results"]["B2"].value, book["Results"]["B2"].data_type) == ("=1+1", "s")
    assert book["Hits"]["F2"].value == "1"
    run(screen, table, "in.csv", "-o", "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1][:3] == ["Dorian Kestrelmore", "'=1+1", "Possible match"]
    assert "overwrite an input" in str(run(screen, table, "in.csv", "-o", "in.csv").exception)


def test_the_report_counts_finds_and_false_alerts_under_the_given_policy(run, tmp_path):
    table = "name\nAda Specimen\nBo Sample\nCy Example\nDorian Kestrelmora\n"
    arguments = ["--unlisted", "in.csv", "--json", "-o", "report.md"]
    percents = {
        line["trial"]: line["percent"] for line in lines(run(screening_report, table, *arguments))
    }
    assert percents["People: one typo"] == 100
    assert percents["Unlisted, by name alone: alerted"] == 25
    report = (tmp_path / "report.md").read_text("utf-8")
    assert "| Unlisted, by name alone: alerted | 4 | 25% | 4.56 to 69.94% |" in report
    assert "Kestrelmora" not in report
    (tmp_path / "strict.toml").write_text("[sanctions]\nthreshold = 0.95\n")
    strict = lines(run(screening_report, table, *arguments, "--policy", "strict.toml"))
    assert (strict[0]["percent"], strict[-1]["percent"]) == (100, 0)


def test_a_customer_book_keeps_every_name_in_a_row(tmp_path):
    path = tmp_path / "book.csv"
    path.write_text("Ref,First,Last,Company name,Type\nC1,Ada,Specimen,Acme Ltd,company\n")
    parties = read_book(path, None, "utf-8", print).customers["C1"].parties
    assert [party.subject for party in parties] == [
        Subject("Acme Ltd", "organisation"),
        Subject("Ada Specimen"),
    ]
    path.write_text("Ref,Vorname,Surname\nC1,Ada,Specimen\n")
    with pytest.raises(BadInput, match="only a part of a name"):
        read_book(path, None, "utf-8", print)
