from datetime import date

import pytest

from bench.bills.cases import cases
from kyc_documents.address.bill import read_page
from kyc_documents.address.names import Name
from kyc_documents.address.verdict import judge
from kyc_documents.pages import Document
from kyc_shared.policy import read_policy
from tests.address.pages import reasons, typed

ADDRESSED = "Ada Rao\n12 MG Road\nBengaluru 560001\n\n\n"
DATED = "\n\n\nBill date: 15 May 2026"
UNDATED, OLD = ["proof_of_address_undated"], ["proof_of_address_too_old"]
AMBIGUOUS = ["proof_of_address_date_ambiguous"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((f"Bill date: {day}", []) for day in ("15/05/2026", "5/15/26", "2026-05-01", "1-MAY-26")),
        *(
            (f"Issued {day}", [])
            for day in ("May 1st, 2026", "Friday, 1st of May 2026", "1May2026")
        ),
        ("Bill date: 20 March 2026", []),
        ("Bill date: 19 March 2026", OLD),
        ("Bill date: 04/05/2026", []),
        ("Bill date: 02/05/2026", AMBIGUOUS),
        ("Bill date: 05/02/2026    Due date: 25/05/2026", AMBIGUOUS),
        ("Bill date: 02.05.2026", AMBIGUOUS),
        ("Bill date: 05/12/2026", AMBIGUOUS),
        ("Rechnungsdatum: 02.05.2026", []),
        ("Rechnungsdatum: 05.02.2026", OLD),
        ("Berlin, den 2. Mai 2026", []),
        ("Fecha de emisión: 2 de mayo de 2026", []),
        ("Bill date: 15 July 2026", ["proof_of_address_dated_in_future"]),
        ("Bill date: 31/04/2026", UNDATED),
        ("Bill date (DD/MM/YYYY) ....... 15/05/2026", []),
        ("Invoice 4471 Date: 15 May 2026 Due: 5 June 2026", []),
        ("Plan: Basic Date: 15 May 2026", []),
        ("Bill Date & Time: 15/05/2026 10:31", []),
        ("Due date: 5 June 2026 Bill date: 15 May 2026", []),
        ("Payment reference: AB-CD  Bill date: 15 May 2026", []),
        ("Statement period: 1 April - 30 April 2026", []),
        ("Statement period: April 1, 2026 through April 30, 2026", []),
        ("Statement period: 01/04/2026 - 30/04/2026", []),
        ("Bill date: 5 January 2026\nDue date: 5 June 2026", OLD),
        ("Bill date: 5 January 2026\nPrinted on: 5 June 2026", OLD),
        ("Bill date: 5 January 2026\nStatement date: 5 June 2026", AMBIGUOUS),
        *(
            (f"Date: 5 January 2026\n{label} 5 June 2026", OLD)
            for label in (
                *("Refund issued:", "Card issued on", "Card issue date:", "Offer closing date:"),
                *("A new bill will be issued on", "Refund of 20.00 issued on", "Chèque émis le"),
                *("Late fee billed on", "Printed on:"),
            )
        ),
        ("Date: 5 January 2026\nCard 4471 issue date: 5 June 2026", AMBIGUOUS),
        *(
            (f"Date: 5 January 2026\n{label} 5 June 2026", [])
            for label in (
                *("Issued on", "Statement closing date:", "Your bill was issued on"),
                *("Invoice no. 4471 issued on", "Date d'émission / Issue date:"),
            )
        ),
        *(
            (f"Statement period: 1 January 2023 - 31 January 2023\n{label} 15 June 2026", OLD)
            for label in ("Printed on:", "Generated on", "Statement generated on:")
        ),
        ("Printed on: 15 June 2026", []),
        ("Previous bill date: 5 January 2026\nBill date: 5 June 2026", []),
        ("Due date       Bill date\n5 June 2026    5 January 2026", OLD),
        ("Bill date      Due date\n5 May 2026     5 July 2026", []),
        ("Bill date      Due date\n               5 June 2026", UNDATED),
        ("Due\nDate\n5 June 2026", UNDATED),
        ("Date           Details\n5 June 2026    Rent\n6 June 2026    Tea", UNDATED),
        *(
            (f"{label}{space}5 June 2026", UNDATED)
            for label in (
                *("Due date:", "Bill due date", "Pay by", "Next bill date", "Last payment date"),
                *("Date due", "Disconnection date:", "Eräpäivä", "Fällig am"),
                *("Amount due $5.00 by", "Meter read on", "Pay 75.00"),
            )
            for space in (" ", "     ", "\n")
        ),
    ],
)
def test_only_a_recent_day_of_issue_passes(text, expected):
    assert reasons(ADDRESSED + text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Ada Rao, 12 MG Road, Bengaluru 560001",
        "Bill to: Ada Rao, 12 MG Road, Bengaluru 560001",
        "Ada Rao\n12 MG Road\nBengaluru 560001\n\nCustomer Services\nPO Box 4\nPune 411001",
        "Spark Ltd\n\n\nAda Rao\n12 MG Road\nBengaluru 560001\n\n"
        "To:\nSpark Ltd\n1 Way\nPune 411001",
        "Bill to:             Ship to:\nAda Rao              Ada Rao\n"
        "12 MG Road           4 Hill Road\nBengaluru 560001     Pune 411001",
        "Ada Rao | Account 99887766\n12 MG Road\nBengaluru 560001",
        "Attn: Ada Rao\n12 MG Road\nBengaluru 560001",
        "Bill to: Ada Rao\n         12 MG Road\n         Bengaluru 560001",
        "Ada Rao\nSupply address:\n12 MG Road\nBengaluru 560001",
        "Metro Power\n1 Plant Road\nPune 411001\n\nAda Rao\n\n"
        "Service address\n12 MG Road\nBengaluru 560001",
        "Account holder\nAda Rao\n\nAccount number\n99887766\n\n"
        "Address\n12 MG Road, Bengaluru 560001",
        "Account holder    Service address\nAda Rao           12 MG Road\n"
        "                  Bengaluru 560001",
        "Spark Ltd\nAddress: 1 Way, Pune 411001\n\nCustomer: Ada Rao\n"
        "Address: 12 MG Road, Bengaluru 560001",
        "Address: 12 MG Road, Bengaluru 560001\nName: Ada Rao",
        "Ada Rao | 12 MG Road | Bengaluru 560001",
        "Ada Rao\nConsumer category: Domestic\n12 MG Road\nBengaluru\nKarnataka\n560001\nIndia",
        "Ada Rao\n12 MG Road\nBengaluru 560001\nElectricity statement\nUnits used 212",
        "Ada Rao\n12 MG Road\nBengaluru 560001\nThank you\nUsage 1200 kWh",
        "Ada Rao\n12 MG Road, Bengaluru 560001\nSpark Ltd\n1 Way, Bengaluru 560009",
        "Ravi Rao\nAda Rao\n12 MG Road\nBengaluru 560001",
        "Ada Rao\nRavi Rao\n12 MG Road\nBengaluru 560001",
        "Ada Rao\nAccount no: 99887766\n12 MG Road\nBengaluru 560001\nPhone: 080 5555 0100",
        "Ada Rao\n12 MG Road\nBengaluru 560001\nAccount 99887766\nada@example.com",
        "Ada Rao (Customer ID 4471)\n12 MG Road\nBengaluru 560001",
        "Ada Rao\n\n12 MG Road\n\nBengaluru 560001",
        "Name: Ada Rao\nAddress: 12 MG Road\nCity: Bengaluru\nState: Karnataka\nPIN: 560001",
        "Name       Ada Rao\nAddress    12 MG Road\nCity       Bengaluru\nPostcode   560001",
        "Name       Ada Rao\nLoad       3 kW\nAddress    12 MG Road\n           Bengaluru 560001",
        "नाम/Name: Ada Rao\nपता/Address: 12 MG Road, Bengaluru 560001",
        "Customer: Ada Rao\n\n\nService address: 12 MG Road, Bengaluru 560001",
        "Customer name Ada Rao\nService address 12 MG Road, Bengaluru 560001",
        "Registered user: Ada Rao\n12 MG Road\nBengaluru 560001",
        "Name        Address\nAda Rao     12 MG Road\n            Bengaluru 560001",
        "Dear Ada Rao,\n\n\nSupply address: 12 MG Road, Bengaluru 560001",
        "Ada Rao\n12 MG Road\nBengaluru 560001\n\nSupply address: 4 Hill Road, Pune 411001",
        "Ada Rao\n12 MG Road\nBengaluru 560001\nSpark Ltd, 1 Dynamo Way, Bengaluru 560009",
        "Spark Ltd\n1 Dynamo Way\nBengaluru 560009\nAda Rao\n12 MG Road\nBengaluru 560001",
    ],
)
def test_the_addressee_is_found(text):
    assert reasons(text + DATED) == []


@pytest.mark.parametrize(
    "text",
    [
        "Spark Ltd\n12 MG Road\nBengaluru 560001\n\nAda Rao\n4 Hill Road\nPune 411001",
        "Ada Rao\n4 Hill Road\nPune 411001\nSpark Ltd\n12 MG Road\nBengaluru 560001",
        "Ada Rao\n4 Hill Road\nBengaluru 560001\n12 MG Road\nBengaluru 560001",
        "Ada Rao\n\nSpark Ltd\n12 MG Road\nBengaluru 560001",
        "Ada Rao\n\nRegistered office: 12 MG Road, Bengaluru 560001",
        "Ada Rao\nRegistered office:\n12 MG Road\nBengaluru 560001",
        "Ada Rao\nPay in person at:\n12 MG Road\nBengaluru 560001",
        "Customer: Ada Rao\n\nSpark Ltd\nAddress: 12 MG Road, Bengaluru 560001",
        "Spark Ltd\nAddress: 12 MG Road, Bengaluru 560001\n\nCustomer: Ada Rao",
        "Name: Ada Rao\nBranch: Central\nAddress: 12 MG Road, Bengaluru 560001",
        "Ada Rao          12 MG Road\n4 Hill Road      Bengaluru 560001\nPune 411001",
        "Ravi Rao\nc/o Ada Rao\n12 MG Road\nBengaluru 560001",
        "Ravi Rao\n12 MG Road\nBengaluru 560001\n\nTransfer to Ada Rao",
        "Name: Ravi Rao\nAddress: 12 MG Road, Bengaluru 560001\nNominee: Ada Rao",
        "Name: Ravi Rao\nFather's name: Ada Rao\nAddress: 12 MG Road, Bengaluru 560001",
        "Name        Ravi Rao\nAgent       Ada Rao\nAddress     12 MG Road, Bengaluru 560001",
        "Ravi Rao\n12 MG Road\nBengaluru 560001\n\nAda Rao\n\n"
        "Supply address: 12 MG Road, Bengaluru 560001",
        "Spark Ltd\n12 MG Road\nBengaluru 560001\n\n\nAda Rao\n12 MG Road\nBengaluru 560001",
        "Ada Rao\n12 MG Road\nBengaluru 560001\n\n\nMr Ravi Rao\n4 Hill Road\nPune 411001",
        "Ada Rao\nPay at: our counter\n12 MG Road\nBengaluru 560001",
        "Ada Rao\n12 MG Road\nBengaluru 560001\nApt: 4",
        "From:\nAda Rao\n12 MG Road\nBengaluru 560001",
        "Ada Rao\n12 MG Road\nBengaluru 560001\n\nBill to:\nRavi Rao\n4 Hill Road\nPune 411001",
        "Ada Rao\n4 Hill Road\nPune 411001\n\nSupply address: 12 MG Road, Bengaluru 560001",
        "Ada Rao\n4 Hill Road\nPune 411001\n\nPrevious address:\n"
        "Ada Rao\n12 MG Road\nBengaluru 560001",
        "Ada Rao\nPrevious address: 12 MG Road, Bengaluru 560001",
    ],
)
def test_the_name_and_address_elsewhere_on_the_page_prove_nothing(text):
    assert reasons(text + DATED)


@pytest.mark.parametrize(
    "more",
    [
        *("& Associates Pvt Ltd", "and Sons Ltd", "& Sons", "& Co."),
        *("(deceased)", "(deceased 2025)", "(Landlord)", "(Executor)"),
    ],
)
def test_a_firm_or_another_capacity_is_not_the_applicant(more):
    assert reasons(ADDRESSED.replace("Rao", f"Rao {more}") + DATED)


@pytest.mark.parametrize("more", ["(Mrs)", "(Tenant)", "(99887766)", "& Ravi Kumar"])
def test_a_title_a_number_or_a_joint_holder_may_follow_the_name(more):
    assert reasons(ADDRESSED.replace("Rao", f"Rao {more}") + DATED) == []


def test_each_doubt_has_its_own_reason():
    page = ADDRESSED + DATED
    assert reasons(page, name=Name("Eve", "Rao")) == ["address_name_mismatch"]
    assert reasons(page.replace("12", "14")) == ["address_mismatch"]
    assert reasons(page.replace(" 560001", "")) == ["address_incomplete"]
    assert reasons(DATED) == ["address_not_found"]
    assert reasons(page.replace("Ada", "Ms A"), accept_initials=False) == [
        "address_name_initials_only"
    ]
    only_bills = {"document_types": ("utility_bill",)}
    assert reasons(page + "\nElectricity used: 4 kWh", **only_bills) == []
    assert reasons(page + "\nBank statement", **only_bills) == [
        "proof_of_address_type_not_accepted"
    ]


def test_a_driving_licence_is_read_by_its_field_numbers():
    bill = typed(
        "DRIVER LICENSE\n1 RAO\n2 ADA\n3 DOB 01/16/1990     4a ISS 05/15/2026\n"
        "812 ELM ST\nSALEM OR 97301"
    )
    assert bill.blocks[0].name.text == "RAO ADA"
    assert [line.text for line in bill.blocks[0].address] == ["12 ELM ST", "SALEM OR 97301"]
    assert bill.issued_on == [date(2026, 5, 15)]


def test_two_months_are_calendar_months():
    policy = read_policy("india").address
    assert policy.issued_since(date(2026, 4, 30)) == date(2026, 2, 28)
    assert policy.issued_since(date(2026, 1, 15)) == date(2025, 11, 15)


def test_generated_bills_pass_when_true_and_never_when_wrong():
    passed = {True: [], False: []}
    for case in cases(320, seed=7):
        page = Document(case.pdf).words(1)
        bill = read_page(1, page.width, page.height, page.lines, by_ocr=False)
        passed[case.fault is None].append(judge(bill, case.claim).status == "pass")
    assert sum(passed[True]) >= 0.98 * len(passed[True])
    assert len(passed[False]) > 100 and not any(passed[False])
