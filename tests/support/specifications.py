"""Checks exchanges against a vendor's own OpenAPI document, if VENDOR_SPECS_DIR holds it."""

import json
import os
from functools import cache
from pathlib import Path

import yaml

from tests.support.loopback import faults_in


@cache
def specification(file_name):
    folder = os.environ.get("VENDOR_SPECS_DIR")
    if not folder:
        return None
    read = json.loads if file_name.endswith(".json") else yaml.safe_load
    return Specification(read((Path(folder) / file_name).read_text()))


class Specification:
    """Stricter than the document in one way: a field that it does not declare is a fault."""

    def __init__(self, document):
        self._document = document

    def faults_in_exchange(self, call, status, reply):
        method, path = call.operation.split()
        operation = self._document["paths"][path][method.lower()]
        faults = []
        for place, given in (("query", call.query), ("path", call.path)):
            declared = [each for each in operation.get("parameters", []) if each["in"] == place]
            schema = {
                "properties": {each["name"]: each["schema"] for each in declared},
                "required": [each["name"] for each in declared if each.get("required")],
            }
            faults += self.faults(schema, given, from_text=True)
        if call.body is not None:
            media = call.headers["content-type"].partition(";")[0]
            schema = operation["requestBody"]["content"][media]["schema"]
            faults += self.faults(schema, call.body, from_text=media != "application/json")
        replies = operation["responses"]
        described = replies.get(str(status)) or replies["default"]
        faults += self.faults(described["content"]["application/json"]["schema"], reply)
        return [f"{call.operation}, by the specification: {fault}" for fault in faults]

    def faults(self, schema, value, *, from_text=False):
        schema = self._plain(schema, value)
        if from_text:
            kinds = {name: each.get("type") for name, each in schema["properties"].items()}
            value = {
                name: json.loads(text)
                if kinds.get(name) in ("integer", "number", "boolean")
                else text
                for name, text in value.items()
            }
        return faults_in(schema, value)

    def _plain(self, schema, value):
        """The part of an OpenAPI schema that applies to this value, as closed JSON Schema."""
        schema = self._merged(schema, value)
        if schema.get("nullable") and value is None:
            return {}
        if "properties" in schema and isinstance(value, dict):
            declared = schema["properties"]
            present = {
                name: self._plain(declared[name], value[name]) for name in value.keys() & declared
            }
            closed = schema.get("additionalProperties") is not True
            # Onfido's document requires two fields of a webhook that it does not define.
            required = [name for name in schema.get("required", []) if name in declared]
            fields = {"properties": present, "required": required}
            return schema | fields | {"additionalProperties": not closed}
        if "items" in schema and isinstance(value, list):
            items = [self._plain(schema["items"], each) for each in value]
            return {"type": "array", "prefixItems": items}
        return {key: each for key, each in schema.items() if key not in ("properties", "items")}

    def _merged(self, schema, value):
        if reference := schema.get("$ref"):
            return self._merged(
                self._document["components"]["schemas"][reference.split("/")[-1]], value
            )
        if choice := schema.get("oneOf") and schema["discriminator"]:
            return self._merged({"$ref": choice["mapping"][value[choice["propertyName"]]]}, value)
        merged = {key: each for key, each in schema.items() if key != "allOf"}
        for part in (self._merged(each, value) for each in schema.get("allOf", [])):
            both = {
                "properties": merged.get("properties", {}) | part.get("properties", {}),
                "required": merged.get("required", []) + part.get("required", []),
            }
            merged = merged | part | both
        return merged
