"""A real local stack, driven as its users drive it: by the command line and over HTTP."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
from psycopg.rows import dict_row

from kyc_shared.auth import hash_secret
from kyc_shared.settings import STACK_SETTINGS, Settings

KYC = [sys.executable, "-m", "kyc_cli"]
SPINE = ("intake", "orchestrator", "identity", "address", "sanctions", "review", "sandbox-bank")
# The sandbox providers read no document, so a file only has to look like one to intake.
JPEG = b"\xff\xd8\xff\xe0" + bytes(200)
PDF = b"%PDF-1.7\n" + bytes(200)
DOCUMENTS = {"identity_document": JPEG, "selfie": JPEG, "proof_of_address": PDF}


def eventually(probe, timeout_s=60, every_s=0.05):
    """Return the probe's first truthy value."""
    deadline = time.monotonic() + timeout_s
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout_s} s"
        time.sleep(every_s)
    return value


def application(family_name="Specimen", given_names="Ada", reference=None, **changes):
    return {
        "reference": reference or f"ref-{uuid.uuid4().hex[:12]}",
        "applicant": {
            "given_names": given_names,
            "family_name": family_name,
            "date_of_birth": "1990-04-12",
            "nationality": "IN",
            "address": {
                "lines": [f"{uuid.uuid4().int % 10**6} Example Road"],
                "city": "Bengaluru",
                "region": "Karnataka",
                "postal_code": "560001",
                "country": "IN",
            },
            **changes,
        },
    }


def multipart(declared, documents):
    parts = {name: (name, content) for name, content in documents.items()}
    return {"application": (None, json.dumps(declared)), **parts} if declared else parts


class Stack:
    """`kyc up` in a data folder of its own. `services=None` starts them all."""

    def __init__(self, data: Path, *arguments, services=SPINE, env=None):
        self.data = data
        only = [word for name in services or () for word in ("--only", name)]
        self.arguments = [*map(str, arguments), *only]
        outside = {name: value for name, value in os.environ.items() if not name.startswith("KYC_")}
        self.env = {**outside, "KYC_DATA_DIR": str(data), **(env or {})}
        self._keys, self._clients = {}, {}

    def __enter__(self):
        self.data.mkdir(parents=True, exist_ok=True)
        (self.data / "stack.json").unlink(missing_ok=True)
        with (self.data / "up.out").open("w") as out:
            command = [*KYC, "up", "--port", "0", *self.arguments]
            self.process = subprocess.Popen(command, env=self.env, stdout=out, stderr=out)
        ready = self.data / "stack.json"
        try:
            eventually(lambda: ready.exists() or self.process.poll() is not None, 280)
            assert ready.exists(), self.output()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        for client in self._clients.values():
            client.close()
        self._clients.clear()
        self.process.terminate()
        self.process.wait(60)

    def output(self):
        return (self.data / "up.out").read_text()

    @property
    def info(self):
        return json.loads((self.data / "stack.json").read_text())

    @property
    def settings(self):
        return Settings(_env_file=self.data / STACK_SETTINGS)

    def run(self, *arguments):
        """Run a `kyc` command, whatever its exit code."""
        command = [*KYC, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True)

    def kyc(self, *arguments):
        """The JSON lines of a `kyc` command that must succeed."""
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def sql(self, statement, *parameters):
        with psycopg.connect(
            self.info["database_url"], row_factory=dict_row, autocommit=True
        ) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def key(self, role, person=None, tenant="default"):
        """A key, written straight to the database because that is far quicker than the command."""
        holder = tenant, person or role, role
        if holder not in self._keys:
            self._keys[holder] = secret = uuid.uuid4().hex
            self.sql(
                "INSERT INTO api_keys (id, name, secret_hash, tenant, person, role) "
                "VALUES (%s, 'test', %s, %s, %s, %s)",
                *(f"key_{uuid.uuid4().hex}", hash_secret(secret), *holder),
            )
        return self._keys[holder]

    def http(self, service, role, person=None, tenant="default"):
        which = service, role, person, tenant
        if which not in self._clients:
            self._clients[which] = httpx.Client(
                base_url=self.info[f"{service}_url"],
                headers={"Authorization": f"Bearer {self.key(role, person, tenant)}"},
                timeout=60,
                trust_env=False,
                verify=False,  # plain HTTP; loading certificates is slow
            )
        return self._clients[which]

    def post(self, declared, documents=DOCUMENTS, tenant="default"):
        client = self.http("intake", "client", tenant=tenant)
        return client.post("/v1/applications", files=multipart(declared, documents))

    def submit(self, declared=None, documents=DOCUMENTS, tenant="default"):
        """Submit a new application, and return its ID."""
        response = self.post(declared or application(), documents, tenant)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def status(self, application_id, tenant="default"):
        client = self.http("intake", "client", tenant=tenant)
        return client.get(f"/v1/applications/{application_id}").raise_for_status().json()

    def reaches(self, application_id, status, tenant="default", timeout_s=60):
        seen = {}

        def probe():
            seen.update(self.status(application_id, tenant))
            return seen["status"] == status

        try:
            eventually(probe, timeout_s)
        except AssertionError:
            raise AssertionError(f"{seen} never became {status}") from None
        return seen

    def case(self, reference_or_id, status="open", kind="onboarding", tenant="default", round_=1):
        """Wait for the case of an application or customer, and return it in full."""
        is_id = reference_or_id.startswith("app_")
        reference = self.status(reference_or_id, tenant)["reference"] if is_id else reference_or_id
        client = self.http("review", "auditor", tenant=tenant)

        def probe():
            query = {"reference": reference, "status": status, "kind": kind}
            for item in client.get("/v1/cases", params=query).raise_for_status().json()["items"]:
                case = client.get(f"/v1/cases/{item['id']}").raise_for_status().json()
                if case["round"] >= round_ and case["status"] == status:
                    return case
            return None

        return eventually(probe)

    def decide(self, case, decision, role="analyst", person=None, tenant="default", **fields):
        """Claim a case and decide it. Returns the decision's response."""
        client = self.http("review", role, person, tenant)
        claimed = client.post(f"/v1/cases/{case['id']}/claim")
        assert claimed.status_code == 200, claimed.text
        body = {"decision": decision, "justification": "Checked by a test.", **fields}
        return client.post(f"/v1/cases/{case['id']}/decision", json=body)

    def audit(self, subject, action="%"):
        return self.sql(
            "SELECT * FROM audit_trail WHERE subject = %s AND action LIKE %s ORDER BY id",
            *(subject, action),
        )

    def kill(self, name):
        """Kill a process outright, and wait until the stack has started another."""
        pid = self.info["pids"][name]
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: self.info["pids"][name] != pid)

    @contextmanager
    def frozen(self, name):
        pid = self.info["pids"][name]
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
