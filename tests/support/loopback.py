"""The base of the pretend vendors and bank: a loopback server with a call log and faults.

with Onfido() as onfido:
    onfido.fail("POST /checks", Fault("lose_reply"))  # the next such call
    onfido.chance = lambda call: Fault(503) if rng.random() < 0.1 else None
    ...
    assert onfido.count("POST /checks") == 1 and not onfido.violations
"""

import json
import re
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from email import policy
from email.parser import BytesParser
from urllib.parse import parse_qsl, unquote, urlsplit

from jsonschema import Draft202012Validator, FormatChecker

from tests.support.served import QuietHandler, Served

TEXT = {"type": "string", "minLength": 1}


@dataclass(frozen=True)
class Fault:
    """`kind` is an HTTP status, sent in place of doing the work, or one of these:

    - `reset`: do nothing, and close the connection
    - `lose_reply`: do the work, and close the connection
    - `hang`: do the work, and answer only once the server's `release` is set
    - `garbage`: do the work, and answer 200 with a web page
    """

    kind: int | str
    retry_after: str | None = None
    body: object = None


@dataclass
class Call:
    operation: str  # such as `GET /checks/{check_id}`
    path: dict
    query: dict
    headers: dict
    body: object  # JSON, or a form's fields; a file is its bytes, as Latin-1 text
    fault: Fault | None = None
    status: int | None = None


@dataclass(frozen=True)
class Operation:
    """What a call must look like, as JSON Schemas, and the method that answers it."""

    answer: str
    body: dict = field(default_factory=lambda: {"type": "null"})
    query: dict = field(default_factory=lambda: only({}))


def only(required, optional=None):
    """An object with these fields, and no others."""
    return {
        "type": "object",
        "properties": {**required, **(optional or {})},
        "required": list(required),
        "additionalProperties": False,
    }


def faults_in(schema, value):
    validator = Draft202012Validator(schema, format_checker=FormatChecker())
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]


class Loopback(Served):
    base = ""
    operations: dict[str, Operation]
    authorization = None
    specification = None

    def __init__(self):
        super().__init__(_Handler, self.base)
        self.calls, self.violations = [], []
        self.chance = lambda call: None
        self.release = threading.Event()
        self.lock = threading.RLock()
        self._faults = defaultdict(deque)

    def __exit__(self, *fault):
        self.release.set()
        super().__exit__()

    def fail(self, operation, *faults):
        assert operation in self.operations
        self._faults[operation].extend(faults)

    def heal(self):
        self._faults.clear()
        self.chance = lambda call: None
        self.release.set()
        self.release = threading.Event()

    def called(self, operation):
        return [call for call in list(self.calls) if call.operation == operation]

    def count(self, operation):
        return len(self.called(operation))

    def take(self, method, target, headers, content):
        """Returns the call, and the body of its reply."""
        address = urlsplit(target)
        call = Call(f"{method} {address.path}", {}, dict(parse_qsl(address.query)), headers, None)
        for name in self.operations:
            pattern = re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", name.replace(" ", f" {self.base}"))
            if found := re.fullmatch(pattern, f"{method} {address.path}"):
                call.operation = name
                call.path = {key: unquote(value) for key, value in found.groupdict().items()}
        call.body = _parse(headers.get("content-type", ""), content)
        with self.lock:
            call.status, reply = self._answer(call)
            self.calls.append(call)
        return call, reply

    def _answer(self, call):
        if call.operation not in self.operations:
            return 404, {}
        if call.headers.get("authorization") != self.authorization:
            return 401, {}
        operation = self.operations[call.operation]
        if broken := faults_in(operation.body, call.body) + faults_in(operation.query, call.query):
            self.violations += [f"{call.operation}: {each}" for each in broken]
            return 422, {}
        waiting = self._faults[call.operation]
        call.fault = fault = waiting.popleft() if waiting else self.chance(call)
        if fault and fault.kind not in ("lose_reply", "hang", "garbage"):
            return (None if fault.kind == "reset" else fault.kind), fault.body or {}
        status, reply = getattr(self, operation.answer)(call)
        if self.specification:
            self.violations += self.specification.faults_in_exchange(call, status, reply)
        return status, reply


def _parse(content_type, content):
    if content_type.startswith("multipart/form-data"):
        head = f"Content-Type: {content_type}\r\n\r\n".encode()
        parts = BytesParser(policy=policy.HTTP).parsebytes(head + content).iter_parts()
        return {
            part.get_param("name", header="content-disposition"): part.get_payload(
                decode=True
            ).decode("latin-1")
            for part in parts
        }
    return json.loads(content) if content_type == "application/json" else None


class _Handler(QuietHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        size, release = int(headers.get("content-length", 0)), self.server.release
        if len(content := self.rfile.read(size)) < size:
            self.close_connection = True
            return
        call, reply = self.server.take(self.command, self.path, headers, content)
        kind = call.fault and call.fault.kind
        if kind in ("reset", "lose_reply"):
            self.close_connection = True
            return
        if kind == "hang":
            release.wait()
        body = b"<h1>Back soon</h1>" if kind == "garbage" else json.dumps(reply).encode()
        self.send_response(200 if kind == "garbage" else call.status)
        if call.fault and call.fault.retry_after:
            self.send_header("Retry-After", call.fault.retry_after)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = answer

    def handle(self):
        with suppress(ConnectionError):  # the caller gave up, or was killed
            super().handle()
