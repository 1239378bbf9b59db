"""A webhook receiver on loopback, and shortcuts through the API."""

import json
import socket
import threading
from dataclasses import dataclass

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from kyc_shared.keyring import seal
from tests.support.served import QuietHandler, Served
from tests.support.stack import DOCUMENTS, application, eventually, multipart

TYPED = {
    "given_names": "Ada",
    "family_name": "Specimen",
    "birth_day": "2",
    "birth_month": "4",
    "birth_year": "1990",
    "nationality": "IN",
    "line_1": "12 Example Road",
    "city": "Bengaluru",
    "country": "IN",
}


@dataclass
class Received:
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)


class Receiver(Served):
    """Answers with each of `replies` in turn, and from then on with `status`."""

    def __init__(self, *replies, status=204, host="127.0.0.1"):
        super().__init__(_Handler, "/hooks", host)
        self.replies, self.status = list(replies), status
        self.received, self.connections = [], 0
        self.awake = threading.Event()
        self.awake.set()

    def __exit__(self, *error):
        self.awake.set()
        super().__exit__()

    def verify_request(self, request, address):
        self.connections += 1
        return True

    def first(self, count):
        eventually(lambda: len(self.received) >= count)
        return self.received[:count]


class _Handler(QuietHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, headers = server.replies.pop(0) if server.replies else (server.status, {})
        server.received.append(Received(dict(self.headers), body))
        server.awake.wait()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_POST


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refused(response, status):
    """The detail of a response that must be an RFC 9457 problem."""
    assert response.headers["content-type"] == "application/problem+json"
    assert ok(response, status)["status"] == status
    return response.json()["detail"]


def invite(client, reference=None, **more):
    body = {"reference": reference or application()["reference"], **more}
    return ok(client.post("/v1/invitations", json=body), 201)


def amend(client, application_id, declared=None, **documents):
    path = f"/v1/applications/{application_id}/documents"
    return client.post(path, files=multipart(declared, documents))


def events(client, count):
    """The whole feed, once it has this many events."""

    def probe():
        items = ok(client.get("/v1/events", params={"limit": 1000}))["items"]
        return len(items) >= count and items

    return eventually(probe)


def stored(stack, tenant):
    """How much the database holds of a tenant's applications."""
    tables = ("applications", "vault_keys", "vault_records", "outbox", "audit_trail")
    count = "SELECT count(*) FROM {} WHERE tenant = %s"
    return {table: stack.sql(count.format(table), tenant)[0]["count"] for table in tables}


def files(stack, owner="*"):
    return {path for path in (stack.data / "objects/vault").glob(f"*/{owner}/*") if path.is_file()}


def attempts(stack, application_id):
    """How often each check has been requested."""
    latest = {}
    for record in stack.audit(application_id, "checks.requested"):
        latest |= record["detail"]["attempts"]
    return latest


def form_parts(documents=DOCUMENTS, **typed):
    fields = {name: (None, value) for name, value in typed.items()}
    return fields | multipart(None, documents)


def raw_request(client, announced_bytes, sent=b""):
    """An upload to the client's own server, of which only the start has been sent."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), 60)
    head = (
        f"POST /v1/applications HTTP/1.1\r\nHost: test\r\nContent-Length: {announced_bytes}\r\n"
        f"Authorization: {client.headers['authorization']}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
        '--b\r\nContent-Disposition: form-data; name="selfie"\r\n\r\n'
    )
    connection.sendall(head.encode() + sent)
    return connection


def holds_only(stack, owner, *contents):
    """Whether the owner's files are as large as these once sealed, with no copy left over."""
    sealed_bytes = sum(len(seal(AESGCM(bytes(32)), content, "")) for content in contents)
    return sum(path.stat().st_size for path in files(stack, owner)) == sealed_bytes
