"""The documents in `schemas/`, generated from the code."""

import importlib
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from kyc_cli.services import SERVICES
from kyc_shared import reasons
from kyc_shared.application import Application
from kyc_shared.events import EVENT_TYPES, Payload, topics
from kyc_shared.events.envelope import Envelope
from kyc_shared.policy import Policy

DIALECT = "https://json-schema.org/draft/2020-12/schema"
APIS = ("intake", "review", "briefing")

SIGNATURE_HEADERS = {
    "type": "object",
    "required": ["keyid", "signature"],
    "properties": {
        "keyid": {
            "type": "string",
            "description": "`kycflow-live`, or a registered sender's name.",
        },
        "signature": {
            "type": "string",
            "description": "Base64 Ed25519 signature of the topic, a newline and the exact body.",
        },
    },
}


def documents() -> dict[str, Any]:
    """Each document, by its path."""
    apps = {name: importlib.import_module(SERVICES[name]).create_app(None) for name in APIS}
    return {
        "application.json": {"$schema": DIALECT, **Application.model_json_schema()},
        "policy.json": {"$schema": DIALECT, **Policy.model_json_schema(mode="serialization")},
        "reason-codes.json": [asdict(reason) for reason in reasons.catalogue().values()],
        "asyncapi.json": _asyncapi(),
        **{f"openapi-{name}.json": app.openapi() for name, app in apps.items()},
        **{f"events/{name}.json": _event_schema(kind) for name, kind in EVENT_TYPES.items()},
    }


def _event_schema(kind: type[Payload]) -> dict[str, Any]:
    """The whole CloudEvent, with this type's data inside."""
    schema, data = Envelope.model_json_schema(), kind.model_json_schema()
    shared = {"$defs": data.pop("$defs")} if "$defs" in data else {}
    schema["properties"] |= {"type": {"const": kind.type}, "data": data}
    about = {"title": kind.type, "description": data.get("description", "")}
    return {"$schema": DIALECT, **schema, **about, **shared}


def _asyncapi() -> dict[str, Any]:
    channels, operations = {}, {}
    for topic in sorted(topics.OUTWARD | topics.INBOUND):
        messages = {
            name: {
                "name": name,
                "headers": SIGNATURE_HEADERS,
                "payload": {"$ref": f"./events/{name}.json"},
            }
            for name, kind in sorted(EVENT_TYPES.items())
            if getattr(kind, "topic", None) == topic
        }
        channels[topic] = {"address": topic, "messages": messages}
        action = "send" if topic in topics.OUTWARD else "receive"
        operations[f"{action}-{topic}"] = {
            "action": action,
            "channel": {"$ref": f"#/channels/{topic}"},
        }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "kycflow's Kafka topics for outside systems",
            "version": version("kycflow"),
            "description": "CloudEvents 1.0 as JSON. A record's key is its event's subject.",
        },
        "defaultContentType": "application/cloudevents+json",
        "channels": channels,
        "operations": operations,
    }
