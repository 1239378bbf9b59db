"""One fault run: a storm while people work, then calm, then the evidence."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, product

import psycopg

from tests.chaos.checker import Evidence
from tests.chaos.cluster import MAX_FREEZE_S, SERVICES, TARGETS, Cluster
from tests.chaos.people import SUSPECT, People
from tests.intake.helpers import Receiver
from tests.support.bank import Bank
from tests.support.loopback import Fault
from tests.support.onfido import Onfido
from tests.support.stack import Stack, eventually

POLICY = """
[onboarding]
provider_timeout_s = 8
bank_reply_timeout_s = 20
[identity]
provider = "onfido"
accept_still_photos = true
[address]
provider = "onfido"
shadow_provider = "local"
[sanctions]
required_lists = []
"""

IN_MOTION = """
SELECT (SELECT count(*) FROM outbox WHERE consumers <@ %s::text[])
     + (SELECT count(*) FROM application_statuses WHERE status = 'checking')
     + (SELECT count(*) FROM customer_screenings s JOIN book_shards b USING (shard)
        WHERE s.run = 0 OR b.screened_through < (SELECT max(seq) FROM list_changes)) AS n
"""


@dataclass(frozen=True)
class Plan:
    applications: int
    per_s: float
    fault_every_s: float
    list_every_s: float
    passes: int  # through a named point, before a faulty worker fails there
    seed: int = 1


def run(folder, plan):
    """Returns the evidence, and how often each fault happened."""
    rng = random.Random(plan.seed)
    (folder / "policy.toml").write_text(POLICY)
    with Onfido() as vendor, Bank("sandbox") as bank, Receiver() as hooks:
        vendor.edit = _flag_suspects
        env = vendor.environment() | bank.environment()
        env["KYC_WEBHOOK_ALLOWED_NETWORKS"] = "127.0.0.1/32"
        arguments = (folder / "data", "--policy", folder / "policy.toml")
        with (
            Stack(*arguments, services=SERVICES, env=env) as stack,
            Cluster(stack, folder, plan.seed, plan.passes) as cluster,
            ThreadPoolExecutor(3) as staff,
        ):
            people = People(cluster, plan.seed, plan.applications)
            endpoint = {"url": hooks.url, "event_types": ["application.approved"]}
            people.call(
                "intake", "client", "POST", "/v1/webhooks", json=endpoint
            ).raise_for_status()
            working = [staff.submit(people.analyse), staff.submit(people.operate)]
            try:
                vendor.chance = bank.chance = _outside_faults(random.Random(plan.seed))
                with cluster.storm():
                    _storm(cluster, people, plan, rng, staff)
                vendor.heal()
                bank.heal()
                time.sleep(MAX_FREEZE_S / 2)
                _settle(stack, plan)
            finally:
                people.done.set()
            for work in working:
                work.result()
            _settle(stack, plan)
            cluster.await_ready()
            assert not vendor.violations + bank.violations
            faults = Counter(line.split()[1] for line in cluster.faults())
            faults.update(f"outside {c.fault.kind}" for c in vendor.calls + bank.calls if c.fault)
            return _evidence(stack, people, vendor, bank, hooks), faults


def _storm(cluster, people, plan, rng, staff):
    stop, started = threading.Event(), time.monotonic()
    publishing = staff.submit(people.publish_lists, stop, plan.list_every_s)

    def submit(number):
        time.sleep(max(0, started + number / plan.per_s - time.monotonic()))
        people.submit(number)

    try:
        with ThreadPoolExecutor(8) as clients:
            submissions = [clients.submit(submit, n) for n in range(plan.applications)]
            every = list(product(TARGETS, ("killed", "frozen")))
            for struck in count():
                if struck % len(every) == 0:
                    rng.shuffle(every)
                if struck == len(every):
                    cluster.lose_kafkas_data(rng)
                if (
                    struck >= len(every)
                    and time.monotonic() - started > plan.applications / plan.per_s
                ):
                    break
                time.sleep(plan.fault_every_s)
                cluster.strike(*every[struck % len(every)], rng)
        for submission in submissions:
            submission.result()
    finally:
        stop.set()
    publishing.result()


def _settle(stack, plan):
    def still():
        with suppress(psycopg.OperationalError):
            return not stack.sql(IN_MOTION, [*SERVICES])[0]["n"]

    eventually(still, 240 + plan.applications / 10, 1)


def _outside_faults(rng):
    """`hang` outlasts the provider's timeout."""
    kinds = (503, "reset", "lose_reply", "hang")
    return lambda call: Fault(rng.choice(kinds)) if rng.random() < 0.02 else None


def _flag_suspects(report, applicant):
    if report["name"] == "document" and applicant["first_name"] == SUSPECT:
        report.update(result="consider", sub_result="suspected")


def _announced(hooks, count):
    """A dead worker's deliveries are sent again after a while. The checker judges what is left."""

    def ids():
        return {each.event["data"]["application_id"] for each in hooks.received}

    with suppress(AssertionError):
        eventually(lambda: len(ids()) >= count, 120, 1)
    return ids()


def _evidence(stack, people, vendor, bank, hooks):
    ids = people.accepted
    assert len(ids) == len(people.declared)
    open_cases = list(people.pages("/v1/cases"))
    listed = {ids[number]: str(number) for number in people.listed}
    hits_shown = set()
    for case in (*open_cases, *people.pages("/v1/cases", status="closed")):
        if case["application_id"] in listed:
            hits = people.call("review", "auditor", "GET", f"/v1/cases/{case['id']}").json()["hits"]
            hits_shown |= {(case["application_id"], hit["entry_id"]) for hit in hits}
    waiting = {
        c["application_id"] for c in open_cases if c["status"] not in ("pending", "checking")
    }
    stack.kyc("audit", "verify")
    head = json.loads(max((stack.data / "objects/audit/heads").glob("*.json")).read_text())
    eventually(lambda: not stack.sql("SELECT 1 FROM audit_unsealed LIMIT 1"))
    statuses = {
        id_: people.call("intake", "client", "GET", f"/v1/applications/{id_}").json()["status"]
        for id_ in ids.values()
    }
    return Evidence(
        statuses=statuses,
        announced=_announced(hooks, Counter(statuses.values())["approved"]),
        queued=waiting | {item["subject"] for item in people.operations()},
        suspects={
            ids[n]
            for n, each in enumerate(people.declared)
            if each["applicant"]["given_names"] == SUSPECT
        },
        listed=listed,
        hits_shown=hits_shown,
        ledger=[each["application_id"] for each in bank.done if "application_id" in each],
        paid_calls=[
            (next(tag for tag in check["tags"] if tag.startswith("app_")), check["report_names"][0])
            for check in vendor.checks.values()
        ],
        audit=stack.sql(
            "SELECT id, tenant, at, subject, actor, action, detail::text, hash "
            "FROM audit_chain ORDER BY position"
        ),
        signed_head=(head["position"], bytes.fromhex(head["hash"])),
    )
