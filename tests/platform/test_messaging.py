"""The batch loop, signatures and dead letters, on real Kafka and Postgres."""

import asyncio
import base64
from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from kyc_shared.events import Event, topics
from kyc_shared.events.accounts import AccountCreated, OpeningResolved
from kyc_shared.events.cases import CaseDecided, Decider, Decision
from kyc_shared.ids import new_id
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.consumer import apply
from kyc_shared.messaging.signing import Rejected, Sender, Signer
from tests.support.events import outgoing, send_raw
from tests.support.stack import application, eventually

REPLY = AccountCreated(idempotency_key="open-app_1", account_number="1")
RESOLVED = OpeningResolved(resolution="resend", person="ops")
BANK_KEY = Ed25519PrivateKey.generate()
SENDERS = {"bank": Sender("default", topics.BANK_REPLIES, BANK_KEY.public_key())}


def event_of(subject="subject"):
    row = outgoing(subject, RESOLVED)
    return Event(row.id, "default", subject, RESOLVED, row.topic, row.body)


def signed_by_bank(topic, body):
    signature = BANK_KEY.sign(topic.encode() + b"\n" + body)
    return topic, body, [("keyid", b"bank"), ("signature", base64.b64encode(signature))]


async def test_racing_workers_apply_a_repeated_event_once(platform):
    event = event_of(new_id("subject"))

    async def handle(tx, events):
        for each in events:
            tx.audit("default", each.subject, "test", "handled")

    await asyncio.gather(*(apply(platform, "test", [event, event], handle) for _ in range(4)))
    query = "SELECT count(*) FROM audit_trail WHERE subject = $1"
    assert await platform.pool.fetchval(query, event.subject) == 1


async def test_a_failing_event_becomes_a_dead_letter_and_spares_its_batch(stack, platform):
    good, bad = event_of(new_id("good")), event_of(new_id("bad"))

    async def handle(tx, events):
        for each in events:
            tx.audit("default", each.subject, "test", "handled")
            if each is bad:
                raise ValueError("Ada Specimen")

    await apply(platform, "orchestrator", [good, bad], handle)
    assert [record["action"] for record in stack.audit(good.subject)] == ["handled"]
    assert [record["action"] for record in stack.audit(bad.subject)] == ["event.dead_lettered"]
    (letter,) = [
        each for each in stack.kyc("dead-letters", "list") if each["subject"] == bad.subject
    ]
    assert letter["error"] == "ValueError"
    assert "Specimen" not in str(stack.sql("SELECT * FROM operations"))

    stack.kyc("dead-letters", "redrive", letter["id"])
    (ignored,) = eventually(lambda: stack.audit(bad.subject, "event.ignored"))
    assert ignored["detail"]["event_id"] == bad.id
    assert stack.run("dead-letters", "redrive", letter["id"]).returncode == 1


async def test_losing_the_database_connection_is_not_a_failing_event(stack, platform):
    event, tries = event_of(new_id("subject")), []

    async def handle(tx, events):
        tries.append(1)
        if len(tries) < 6:
            await tx.db.execute("SELECT pg_terminate_backend(pg_backend_pid())")
        tx.audit("default", event.subject, "test", "handled")

    await apply(platform, "test", [event], handle)
    assert [record["action"] for record in stack.audit(event.subject)] == ["handled"]


async def test_only_a_registered_senders_own_events_open(platform):
    signer, topic = platform.signer, topics.BANK_REPLIES
    body = outgoing("app_1", REPLY).body
    assert signer.open(*signed_by_bank(topic, body), SENDERS).data == REPLY
    live = Signer(Keyring(platform.settings.model_copy(update={"environment": "live"})), "sandbox")
    forgeries = [
        ("unknown_sender", (topic, body, [])),
        ("unknown_sender", signed_by_bank(topics.DECISIONS, outgoing("app_1", RESOLVED).body)),
        ("wrong_topic", signed_by_bank(topic, outgoing("app_1", RESOLVED).body)),
        ("wrong_tenant", signed_by_bank(topic, outgoing("app_1", REPLY, tenant="other").body)),
        ("wrong_environment", signed_by_bank(topic, outgoing("a", REPLY, environment="live").body)),
        ("malformed", signed_by_bank(topic, body[:-1])),
        ("bad_signature", (topic, body.replace(b"app_1", b"app_2"), signer.headers(topic, body))),
        ("bad_signature", (topic, body, signer.headers(topics.DECISIONS, body))),
        ("bad_signature", (topic, body, live.headers(topic, body))),
    ]
    for cause, record in forgeries:
        with pytest.raises(Rejected, match=cause):
            signer.open(*record, SENDERS)


async def test_a_forged_approval_on_the_broker_opens_nothing(stack, platform):
    id_ = stack.submit(application("Identity-Fail"))
    case = stack.case(id_)
    decision = Decision(
        decision="approve",
        round=case["round"],
        evidence_digest=case["evidence_digest"],
        deciders=[Decider(person="nobody", role="senior", at=datetime.now(UTC))],
    )
    row = outgoing(id_, CaseDecided(case_id=case["id"], kind="onboarding", decision=decision))
    headers = [("keyid", b"kycflow-sandbox"), ("signature", base64.b64encode(bytes(32)))]
    await send_raw(stack.settings, row.topic, id_, row.body, headers)
    rejected = "SELECT FROM operations WHERE kind = 'rejected_event' AND subject = %s"
    eventually(lambda: stack.sql(f"SELECT 1 WHERE EXISTS ({rejected})", row.topic))
    assert stack.audit(id_, "decision.%") == []
    # Only the signature was wrong: the same bytes, signed, are accepted.
    assert await platform.publisher.send([row])
    stack.reaches(id_, "approved")
