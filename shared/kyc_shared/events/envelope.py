"""The CloudEvents 1.0 envelope, and the base of the payloads inside it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

import orjson
from pydantic import BaseModel, ConfigDict, StringConstraints

from kyc_shared.settings import Environment

EVENT_TYPES: dict[str, type[Payload]] = {}

# Too narrow to hold a sentence, so that free text cannot reach an event by mistake.
Code = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_.]{1,64}$")]
Token = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.:@/+=*-]{1,200}$")]


class Compact(BaseModel):
    """Data that may travel outside the vault. Unknown fields from a newer sender are dropped."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class Payload(Compact):
    type: ClassVar[str]
    topic: ClassVar[str]
    # The outbox keeps the event until each of these has handled it.
    consumers: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "type" in vars(cls):
            EVENT_TYPES[cls.type] = cls

    def route(self) -> tuple[str, tuple[str, ...]]:
        """The topic, and the consumers that must see this event."""
        return self.topic, self.consumers


class Envelope(Compact):
    specversion: Literal["1.0"]
    id: Token
    source: str
    type: str
    subject: Token
    time: datetime | None = None
    tenant: Token
    environment: Environment
    traceparent: str | None = None
    data: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Event[P: Payload]:
    """A verified event. `subject` names its thread: events of one subject never run together."""

    id: str
    tenant: str
    subject: str
    data: P
    topic: str
    body: bytes
    traceparent: str | None = None
    time: datetime | None = None


def encode(
    data: Payload,
    *,
    event_id: str,
    tenant: str,
    subject: str,
    time: datetime,
    service: str,
    environment: Environment,
    traceparent: str | None = None,
) -> bytes:
    envelope = {
        "specversion": "1.0",
        "id": event_id,
        "source": f"/kycflow/{environment}/{service}",
        "type": data.type,
        "subject": subject,
        "time": time,
        "datacontenttype": "application/json",
        "tenant": tenant,
        "environment": environment,
        "data": orjson.Fragment(data.model_dump_json()),
    }
    if traceparent:
        envelope["traceparent"] = traceparent
    return orjson.dumps(envelope)
