"""The running bridge, against a bank that would open a second account if it were asked twice."""

import asyncio
import json

import pytest

from kyc_accounts import bank as client
from kyc_shared.events.restrictions import AccountReleased, AccountRestricted
from kyc_shared.ids import new_id
from kyc_shared.remote import NoAnswer
from tests.support.bank import FIND_OPENING, FIND_RESTRICTION, OPEN, RESTRICT, TOKEN, Bank
from tests.support.loopback import Fault
from tests.support.stack import application, eventually
from tests.vendors.jobs import PHOTOS

pytestmark = pytest.mark.usefixtures("onfido", "watchman")


def queued(install, id_):
    query = "SELECT * FROM operations WHERE subject = %s AND resolved_at IS NULL"
    return eventually(lambda: install.sql(query, id_))[0]


def hurry(install, subject):
    """As if the last call had long settled."""
    install.sql(
        "UPDATE bank_instructions SET due_at = now(), settles_at = settles_at - interval '1 hour' "
        "WHERE subject = %s AND outcome IS NULL",
        subject,
    )


def acknowledged(install, customer):
    rows = install.sql("SELECT body FROM outbox WHERE subject = %s ORDER BY id", customer)
    events = [json.loads(row["body"]) for row in rows]
    return [e["data"]["idempotency_key"] for e in events if e["type"] == "restriction.applied"]


def test_it_records_then_looks_up_then_calls(install, bank):
    seen = []
    intent = "SELECT settles_at IS NOT NULL AS called FROM bank_instructions WHERE outcome IS NULL"
    bank.chance = lambda call: seen.append((call.operation, install.sql(intent)))
    install.reaches(install.submit(application(), PHOTOS), "approved")
    assert seen == [(FIND_OPENING, [{"called": False}]), (OPEN, [{"called": True}])]


@pytest.mark.parametrize("fault", ["lose_reply", "garbage"])
def test_an_ambiguous_answer_is_looked_up(install, bank, fault):
    bank.fail(OPEN, Fault(fault))
    install.reaches(install.submit(application(), PHOTOS), "approved")
    assert [call.operation for call in bank.calls] == [FIND_OPENING, OPEN, FIND_OPENING]


def test_a_bank_that_is_away_or_busy_is_waited_for(install, bank):
    bank.fail(FIND_OPENING, Fault(503))
    bank.fail(OPEN, Fault(429))
    id_ = install.submit(application(), PHOTOS)
    install.reaches(id_, "approved")
    assert [call.status for call in bank.calls] == [503, 404, 429, 404, 201]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"reason_code": "product_closed"}, "product_closed"),
        ({"reason_code": "Ada?"}, "bank_http_422"),
    ],
)
def test_a_refusal_reaches_operations_as_a_code(install, bank, body, code):
    bank.fail(OPEN, Fault(422, body=body))
    item = queued(install, install.submit(application(), PHOTOS))
    assert (item["kind"], item["detail"]["reason_code"]) == ("account_opening", code)
    assert bank.count(OPEN) == 1


def test_an_opening_that_staff_closed_during_an_outage_is_never_sent(install, bank):
    bank.fail(FIND_OPENING, Fault("hang"))
    id_ = install.submit(application(), PHOTOS)
    eventually(lambda: bank.count(FIND_OPENING))
    install.sql("UPDATE account_openings SET reply_due_at = now() WHERE application_id = %s", id_)
    path = f"/v1/operations/{queued(install, id_)['id']}/resolution"
    install.http("review", "admin").post(path, json={"resolution": "not_opened"})
    install.reaches(id_, "rejected")
    bank.heal()
    eventually(lambda: install.audit(id_, "bank.withdrawn"))
    assert bank.count(OPEN) == 0


async def test_a_lost_restriction_is_sent_again_and_a_stale_one_is_not(install, platform, bank):
    async def instruct(kind, sequence):
        key = f"{customer}-{sequence}"
        data = kind(customer_id=customer, reference="r-1", idempotency_key=key, sequence=sequence)
        async with platform.transaction() as tx:
            tx.emit("default", customer, data)
        return key

    async def until(probe):
        await asyncio.to_thread(eventually, probe)

    customer = new_id("customer")
    bank.fail(RESTRICT, Fault("reset"))
    restriction = await instruct(AccountRestricted, 2)
    await until(lambda: bank.count(FIND_RESTRICTION) >= 2)
    assert (bank.count(RESTRICT), acknowledged(install, customer)) == (1, [])
    hurry(install, customer)
    await until(lambda: acknowledged(install, customer))
    await instruct(AccountReleased, 1)
    await until(lambda: install.audit(customer, "bank.withdrawn"))
    release = await instruct(AccountReleased, 3)
    await until(lambda: acknowledged(install, customer) == [restriction, release])
    assert [call.body["sequence"] for call in bank.called(RESTRICT)] == [2, 2, 3]


def sandbox_bridge(server):
    settings = client.BankSettings(url=server.environment()["KYC_BANK_URL"], token=TOKEN)
    data = {"application_id": "a", "idempotency_key": "open-a", "kind": "person", "risk_tier": None}
    opening = client.Instruction("open-a", "default", "a", "account.requested", data, None)
    return client.Bank(settings, "sandbox"), opening


async def test_a_sandbox_cannot_open_an_account_at_a_live_bank(bank):
    bridge, opening = sandbox_bridge(bank)
    assert (await bridge.send(opening)).reason_code == "bank_http_404"
    assert [call.operation for call in bank.calls] == ["POST /core/sandbox/account-openings"]


async def test_a_sandbox_says_so_and_accepts_only_an_answer_that_does():
    with Bank("sandbox") as server:
        bridge, opening = sandbox_bridge(server)
        done = await bridge.send(opening)
        assert await bridge.look_up(opening) == done and server.violations == []
        for change in ({"environment": "live"}, {"idempotency_key": "b"}, {"account_number": None}):
            server.fail(FIND_OPENING, Fault(200, body=dict(done) | change))
            with pytest.raises(NoAnswer):
                await bridge.look_up(opening)
