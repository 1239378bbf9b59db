"""Re-KYC, and the risk tiers that set its pace."""

from datetime import UTC, datetime, timedelta

import pytest

from kyc_monitoring.risk import tier_of
from kyc_shared.application import DocumentHolder
from kyc_shared.events.accounts import Outcome
from kyc_shared.events.customers import CustomerApproved
from kyc_shared.ids import new_id
from kyc_shared.policy import Policy
from tests.monitoring.support import VORLAK
from tests.support.stack import application, eventually

HEADER = "reference,name,date_of_birth,risk_tier,verified_on,document_expires_on\n"
EXPIRED = HEADER + "c-ada,Ada Specimen,1990-04-12,,,2020-01-31\n"


def years_ago(years):
    return (datetime.now(UTC) - timedelta(days=365.25 * years)).date()


def renew(bank, declared):
    id_ = bank.stack.submit(declared | {"renews": "c-ada"}, tenant=bank.tenant)
    return eventually(lambda: bank.stack.audit(id_, "application.approved"))[0]


def test_it_falls_due_by_tier_or_on_expiry_and_unknown_is_high(bank):
    ages = {"low": (9.9, 10.1), "medium": (7.9, 8.1), "high": (1.9, 2.1), "": (1.9, 2.1)}
    rows = [
        f"{when}-{tier},Ada Specimen,,{tier},{years_ago(years)},\n"
        for tier, pair in ages.items()
        for when, years in zip(("early", "due"), pair, strict=True)
    ]
    rows += [f"early-id,Bo Plain,,low,,{years_ago(-1)}\n", "due-id,Bo Plain,,low,,2020-01-31\n"]
    assert bank.import_book(HEADER + "".join(rows))["renewals_due"] == 5
    assert bank.case("due-id", kind="renewal")["reason_codes"] == ["renewal_document_expired"]
    assert sorted(bank.threads()) == [
        (f"due-{each}", "renewal") for each in ("", "high", "id", "low", "medium")
    ]
    assert bank.actions("due-low", "customer.renewal_due")[0]["detail"]["reference"] == "due-low"
    invitations = "SELECT 1 FROM invitations WHERE tenant = %s"
    eventually(lambda: len(bank.stack.sql(invitations, bank.tenant)) == 5)


def test_an_approved_renewal_closes_the_case_and_opens_no_account(bank):
    bank.publish()
    bank.import_book(EXPIRED)
    case = bank.case("c-ada", kind="renewal")
    assert renew(bank, application())["detail"]["account_number"] is None
    bank.closes(case)
    (customer,) = bank.get("/v1/customers")["items"]
    assert (customer["renewing"], customer["risk_tier"]) == (False, "low")
    assert bank.import_book(EXPIRED)["unchanged"] == 1


def test_a_documents_holder_is_screened_and_its_expiry_makes_re_kyc_due(bank):
    declared = application()
    holder = DocumentHolder(name="Zoltan Vorlak", expires_on=years_ago(0.1))

    async def approve(platform):
        box = platform.vault.create(bank.tenant, new_id("app"))
        outcome = Outcome(
            status="approved",
            at=datetime.now(UTC),
            automatic=True,
            inputs={"kind": "person", "details": box.add("details", declared), "documents": {}},
            policy_version="test",
            holders=[box.add("holder", holder)],
        )
        async with platform.transaction() as tx:
            box.store(tx)
        return box.owner, CustomerApproved(outcome=outcome)

    bank.publish(VORLAK)
    bank.emit(*bank.call(approve))
    assert bank.case(declared["reference"])["hits"][0]["subject_role"] == "document_holder"
    renewal = bank.case(declared["reference"], kind="renewal")
    assert renewal["reason_codes"] == ["renewal_document_expired"]


def test_a_renewal_by_someone_else_renews_nothing(bank):
    bank.publish()
    bank.import_book(EXPIRED)
    bank.case("c-ada", kind="renewal")
    renew(bank, application("Stranger", "Otto"))
    case = bank.case("c-ada", kind="renewal", round_=2)
    assert case["reason_codes"] == ["renewal_details_differ"]
    bank.decide(case, "request_more", check="identity")
    case = bank.case("c-ada", kind="renewal", round_=3)
    assert len(bank.actions("c-ada", "customer.renewal_due")) == 2
    bank.decide(case, "reject", reason_codes=["identity_not_verified"])
    eventually(lambda: "renewal_failed" in bank.alerts())
    assert bank.customer("c-ada")["status"] == "active"
    bank.import_book(HEADER + "c-ada,Ada Specimen,1990-04-12,low,,\n")
    assert bank.customer("c-ada")["risk_tier"] == "high"


def test_a_match_on_a_rejected_renewal_reaches_the_open_account(bank):
    bank.publish(VORLAK)
    bank.import_book(EXPIRED)
    bank.case("c-ada", kind="renewal")
    declared = application("Vorlak", "Zoltan") | {"renews": "c-ada"}
    declared["applicant"]["date_of_birth"] = "1961-03-04"
    bank.stack.submit(declared, tenant=bank.tenant)
    bank.confirm(bank.case(declared["reference"], kind="onboarding"))
    assert bank.case("c-ada", kind="renewal", round_=2)["reason_codes"] == ["renewal_rejected"]
    bank.confirm(bank.case("c-ada"))
    assert bank.customer("c-ada")["status"] == "restricted"


def test_a_renewal_keeps_imported_parties_and_an_import_adds_a_new_passport(bank):
    def screened():
        subjects = bank.kyc("customers", "show", "c-ada")[0]["subjects"]
        return [(each["role"], each["identifiers"]) for each in subjects]

    book = "reference,name,dob,passport,related_to,role\n,Bo Plain,,,c-ada,signatory\n"
    bank.publish()
    bank.import_book(book + "c-ada,Ada Specimen,1990-04-12\n")
    renew(bank, application())
    eventually(lambda: screened() == [("applicant", []), ("signatory", [])])
    bank.import_book(book + "c-ada,Ada Specimen,1990-04-12,X1234567\n")
    assert screened()[2:] == [("customer", ["X1234567"])]


@pytest.mark.parametrize(
    ("kind", "approval", "countries", "tier"),
    [
        ("person", "automatic", ["GB", None], "low"),
        ("person", "automatic", ["GB", "AQ"], "high"),
        ("company", "automatic", [], "high"),
        ("person", "import", [], "high"),
    ],
)
def test_the_first_rule_that_fits_gives_the_tier(kind, approval, countries, tier):
    rules = [
        {"tier": "high", "countries": ["aq"]},
        {"tier": "low", "kind": "person", "approval": "automatic"},
    ]
    policy = Policy.over_default({"monitoring": {"risk_rules": rules}}).monitoring
    assert tier_of(policy, kind, approval, countries) == tier
