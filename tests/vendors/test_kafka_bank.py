"""A bank that speaks Kafka itself. It signs and verifies as docs/core-banking.md says."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from kyc_shared.messaging.kafka import client_options
from tests.support import bank as core
from tests.support.stack import application, eventually
from tests.vendors.conftest import documents, example

REQUESTS, REPLIES = "kyc.accounts", "kyc.bank-replies"

answer = example("core-banking.md").answer


async def next_about(consumer, subject):
    async with asyncio.timeout(60):
        while (record := await consumer.getone()).key != subject.encode():
            pass
    return record


@pytest.mark.usefixtures("onfido", "watchman")
async def test_a_bank_verifies_our_requests_and_only_its_signed_reply_counts(
    install, bank, tmp_path
):
    key, pem = Ed25519PrivateKey.generate(), tmp_path / "bank.pem"
    form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    pem.write_bytes(key.public_key().public_bytes(*form))
    install.kyc("senders", "add", "core-1", pem, "--topic", REPLIES)
    (ours,) = install.kyc("senders", "our-key")
    our_key = serialization.load_pem_public_key(ours["public_key"].encode())

    options = client_options(install.settings)
    consumer = AIOKafkaConsumer(REQUESTS, auto_offset_reset="earliest", **options)
    async with consumer, AIOKafkaProducer(**options) as producer:
        with install.frozen("accounts"):
            id_ = install.submit(application(), documents())
            record = await next_about(consumer, id_)
            value, headers = record.value, dict(record.headers)
            assert headers["keyid"].decode() == ours["keyid"] == "kycflow-live"
            with pytest.raises(InvalidSignature):
                answer(value.replace(b'"person"', b'"company"'), headers, our_key, key, str)

            forged = answer(value, headers, our_key, Ed25519PrivateKey.generate(), lambda _: "X")
            body, signed = answer(value, headers, our_key, key, lambda _: "GB00 0001")
            unknown = body, [("keyid", b"core-2"), signed[1]]
            for reply, with_headers in (forged, unknown, (body, signed)):
                await producer.send_and_wait(REPLIES, reply, key=record.key, headers=with_headers)
            assert install.reaches(id_, "approved")["account_number"] == "GB00 0001"
        opened = json.loads((await next_about(consumer, id_)).value)
    assert (opened["type"], opened["data"]["account_number"]) == ("account.opened", "GB00 0001")
    rejected = install.sql("SELECT detail FROM operations WHERE kind = 'rejected_event'")
    assert {row["detail"]["cause"] for row in rejected} == {"bad_signature", "unknown_sender"}

    # The bridge comes late to an opening that no longer waits, and leaves it alone.
    eventually(lambda: install.audit(id_, "bank.withdrawn"))
    assert bank.count(core.OPEN) == 0


async def test_the_broker_turns_away_a_wrong_password(install):
    options = client_options(install.settings) | {"sasl_plain_password": "wrong"}
    producer = AIOKafkaProducer(**options)
    with pytest.raises(KafkaError):
        await producer.start()
    await producer.stop()
