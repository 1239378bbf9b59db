"""Signs what we publish, and turns a Kafka record into an event only if its signature holds.

A signature covers the topic, a newline and the exact body. It travels in base64 in the
`signature` header, beside a `keyid` header that names its maker.
"""

import base64
import hmac
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import ValidationError

from kyc_shared.db import Pool
from kyc_shared.errors import KycError
from kyc_shared.events import EVENT_TYPES, Event, topics
from kyc_shared.events.envelope import Envelope
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.keyring import Keyring
from kyc_shared.settings import Environment

Headers = Sequence[tuple[str, bytes]]


class Rejected(KycError):
    """A record is not a genuine, well-formed event. The message is a code."""


@dataclass(frozen=True)
class Sender:
    tenant: str
    topic: str
    key: Ed25519PublicKey


async def load_senders(pool: Pool) -> dict[str, Sender]:
    rows = await pool.fetch("SELECT * FROM senders WHERE revoked_at IS NULL")
    return {
        row["name"]: Sender(
            row["tenant"], row["topic"], Ed25519PublicKey.from_public_bytes(row["public_key"])
        )
        for row in rows
    }


class Signer:
    """Ed25519 where a bank must verify us; HMAC, which is far cheaper, among our own services."""

    def __init__(self, keyring: Keyring, environment: Environment) -> None:
        self._keyring = keyring
        self._environment = environment
        self.key_id = f"kycflow-{environment}"

    def headers(self, topic: str, body: bytes) -> Headers:
        message = _message(topic, body)
        if topic in topics.OUTWARD:
            signature = self._keyring.private_key.sign(message)
        else:
            signature = self._mac(message)
        return [
            ("content-type", b"application/cloudevents+json"),
            ("keyid", self.key_id.encode()),
            ("signature", base64.b64encode(signature)),
        ]

    def is_ours(self, headers: Headers) -> bool:
        return _key_id(headers) == self.key_id

    def open(
        self, topic: str, body: bytes, headers: Headers, senders: Mapping[str, Sender]
    ) -> Event[Any] | None:
        """The event, or None if its type is unknown to this release."""
        sender = self._verify(topic, body, headers, senders)
        try:
            envelope = Envelope.model_validate_json(body)
            if envelope.environment != self._environment:
                raise Rejected("wrong_environment")
            if sender and sender.tenant not in (ALL_TENANTS, envelope.tenant):
                raise Rejected("wrong_tenant")
            if envelope.type not in EVENT_TYPES:
                if sender:
                    raise Rejected("unknown_type")
                return None
            data = EVENT_TYPES[envelope.type].model_validate(envelope.data)
        except ValidationError:
            raise Rejected("malformed") from None
        # Otherwise a bank's key could sign a check result or a decision on its reply topic.
        if data.route()[0] != topic:
            raise Rejected("wrong_topic")
        event_id = f"{_key_id(headers)}:{envelope.id}" if sender else envelope.id
        tenant, subject, traceparent = envelope.tenant, envelope.subject, envelope.traceparent
        return Event(event_id, tenant, subject, data, topic, body, traceparent, envelope.time)

    def _verify(
        self, topic: str, body: bytes, headers: Headers, senders: Mapping[str, Sender]
    ) -> Sender | None:
        message = _message(topic, body)
        try:
            signature = base64.b64decode(dict(headers).get("signature") or b"")
            if not self.is_ours(headers):
                sender = senders.get(_key_id(headers))
                if sender is None or sender.topic != topic or topic not in topics.INBOUND:
                    raise Rejected("unknown_sender")
                sender.key.verify(signature, message)
                return sender
            if topic in topics.OUTWARD:
                self._keyring.public_key.verify(signature, message)
            elif not hmac.compare_digest(signature, self._mac(message)):
                raise InvalidSignature
        except InvalidSignature, ValueError:
            raise Rejected("bad_signature") from None
        return None

    def _mac(self, message: bytes) -> bytes:
        return hmac.digest(self._keyring.internal_key, message, "sha256")


def _message(topic: str, body: bytes) -> bytes:
    return topic.encode() + b"\n" + body


def _key_id(headers: Headers) -> str:
    return (dict(headers).get("keyid") or b"").decode(errors="replace")
