"""A tenant with its own list and book, and a publisher on the loopback address. All fictional."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from kyc_cli.stack.ports import free_ports
from kyc_monitoring.book_file import read_book
from kyc_monitoring.book_import import Import
from kyc_monitoring.feeds import deliver_file
from kyc_shared.monitoring.deliveries import Origin, withdraw
from kyc_shared.platform import open_platform
from kyc_shared.policy import Policy
from kyc_shared.policy.store import put_in_force
from tests.support.served import QuietHandler, Served
from tests.support.stack import KYC, eventually

HEADER = "id,name,date_of_birth,kind,aliases,remarks\n"
OTHERS = [
    f"F{n},{name} Quorvath{'ei' * n},,,," for n, name in enumerate(["Ulm", "Brix", "Osk"] * 4)
]
VORLAK = "E1,Zoltan Vorlak,1961-03-04,,,"
MINISTER = "P1,Ingrid Halvardsen,1958-09-30,pep,,"
BOOK = """reference,name,date_of_birth,risk_tier
c-vorlak,Zoltan Vorlak,1961-03-04,low
c-minister,Ingrid Halvardsen,1958-09-30,low
c-plain,Ada Specimen,1990-04-12,low
"""


def list_text(*rows):
    return HEADER + "\n".join([*OTHERS, *rows]) + "\n"


@contextmanager
def serving(stack, service, **env):
    """One more process of a service, beside the stack's own."""
    env = {**stack.env, "KYC_METRICS_PORT": str(free_ports(1)[0]), **env}
    with (stack.data / "logs" / f"extra-{service}.log").open("a") as log:
        process = subprocess.Popen([*KYC, "serve", service], env=env, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


class Bank:
    """Does in this process what the commands do, which is several times quicker."""

    def __init__(self, stack, tenant, folder):
        self.stack, self.tenant, self.folder = stack, tenant, folder

    def call(self, work):
        async def run():
            async with open_platform(self.stack.settings, "test") as platform:
                return await work(platform)

        # On a thread, because a browser test already has an event loop.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, run()).result()

    def emit(self, subject, data):
        async def work(platform):
            async with platform.transaction() as tx:
                tx.emit(self.tenant, subject, data)
            await platform.publisher.send(tx.outgoing)

        self.call(work)

    def write(self, name, text):
        (path := self.folder / name).write_text(text, encoding="utf-8")
        return path

    def publish(self, *rows, name="watch"):
        path, origin = (
            self.write(f"{name}.csv", list_text(*rows)),
            Origin(self.tenant, "import", "t"),
        )
        return self.call(lambda platform: deliver_file(platform, origin, path, name))

    def withdraw(self, name):
        async def work(platform):
            async with platform.transaction() as tx:
                await withdraw(tx, self.tenant, name, "t")

        self.call(work)

    def import_book(self, text=BOOK, **options):
        found = read_book(self.write("book.csv", text), None, "utf-8", int)
        assert not found.faults
        rows = list(found.customers.values())
        return self.call(lambda each: Import(each, self.tenant, "t", **options).run(rows, int))

    def set_policy(self, **changes):
        base = {"name": "test", "sanctions": {"required_lists": []} | changes.pop("sanctions", {})}

        async def work(platform):
            async with platform.transaction() as tx:
                await put_in_force(tx, self.tenant, Policy.over_default(base | changes), "t")

        self.call(work)

    def kyc(self, *arguments):
        return self.stack.kyc(*arguments, "--tenant", self.tenant)

    def http(self, role="auditor"):
        return self.stack.http("review", role, tenant=self.tenant)

    def get(self, path, **query):
        return self.http().get(path, params=query).raise_for_status().json()

    def customer(self, reference):
        return self.get(f"/v1/customers/{reference}")

    def alerts(self):
        return {alert["kind"]: alert for alert in self.get("/v1/alerts")["items"]}

    def coverage(self, name="watch", **query):
        return self.get("/v1/coverage", list=name, **query)["items"][0]

    def covered(self, name="watch"):
        """Wait until everyone is covered. Every case that this opens is then in `threads`."""
        return eventually(lambda: not (found := self.coverage(name))["not_covered"] and found)

    def threads(self):
        """The reference and concern of each monitoring case there has been, oldest first."""
        rows = self.stack.sql(
            "SELECT evidence ->> 'reference' AS reference, concern FROM monitoring_cases "
            "WHERE tenant = %s ORDER BY id",
            self.tenant,
        )
        return [tuple(row.values()) for row in rows]

    def case(self, reference, status="open", kind="monitoring", round_=1):
        return self.stack.case(reference, status, kind, self.tenant, round_)

    def decide(self, case, decision, role="analyst", **fields):
        response = self.stack.decide(case, decision, role, tenant=self.tenant, **fields)
        assert response.status_code == 202, response.text

    def clear(self, case, verdict="false_match"):
        for role in ("analyst", "senior"):
            verdicts = {hit["id"]: verdict for hit in case["hits"]}
            self.decide(case, "approve", role, hit_verdicts=verdicts)
        self.closes(case)

    def confirm(self, case, **fields):
        self.decide(case, "reject", reason_codes=["confirmed_sanctions_match"], **fields)
        self.closes(case)

    def closes(self, case):
        eventually(lambda: self.get(f"/v1/cases/{case['id']}")["status"] == "closed")

    def actions(self, reference, action):
        return self.stack.audit(self.customer(reference)["id"], action)

    def with_hit(self, row=VORLAK, reference="c-vorlak"):
        """A covered book, then a list change that hits one customer. Returns their case."""
        self.publish()
        self.import_book()
        self.covered()
        self.publish(row)
        return self.case(reference)


class Publisher(Served):
    """Answers each path from a queue of `(status, headers, body)`, of which the last one stays."""

    def __init__(self):
        super().__init__(_Answer)
        self.answers, self.requests = {}, []

    def serve(self, path, *answers):
        self.answers[path] = list(answers)
        return self.url + path

    def asked(self, path):
        return [headers for asked, headers in self.requests if asked == path]


class _Answer(QuietHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        queue = self.server.answers[self.path]
        status, headers, body = queue.pop(0) if len(queue) > 1 else queue[0]
        if "ETag" in headers and self.headers["If-None-Match"] == headers["ETag"]:
            status, body = 304, ""
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())
