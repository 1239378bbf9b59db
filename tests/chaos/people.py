"""Clients, analysts, operations staff and a list publisher, who all carry on through faults."""

import random
import threading
from contextlib import suppress
from datetime import date, timedelta

import httpx

from kyc_cli import samples
from kyc_shared.application import Applicant
from tests.support.stack import application, multipart

SUSPECT = "Suspect"  # the given name for which the vendor's report is not clear


def invented_name(rng):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(5)).title()


class People:
    def __init__(self, cluster, seed, count):
        self._cluster, self._stack, self._seed = cluster, cluster.stack, seed
        self._http = httpx.Client(timeout=5, trust_env=False, verify=False)
        roles = ("client", "analyst", "senior", "admin", "auditor")
        self._keys = {role: self._stack.key(role) for role in roles}
        rng = random.Random(seed)
        self.declared = [
            application(
                invented_name(rng),
                SUSPECT if rng.random() < 0.08 else invented_name(rng),
                date_of_birth=str(date(1950, 1, 1) + timedelta(days=rng.randrange(18_000))),
            )
            for _ in range(count)
        ]
        # The pretend vendor reads no document, so everyone can send the same ones.
        self._files = samples.documents(Applicant(**self.declared[0]["applicant"]))
        self.accepted = {}  # the application's ID, by its number
        self.listed = []  # numbers, in a version that came into force; each is also the entry's ID
        self.done = threading.Event()
        self.import_list([n for n in range(count) if rng.random() < 0.04] or [0])

    def call(self, service, role, method, path, **options):
        """Try each worker in turn until one gives an answer."""
        headers = {"Authorization": f"Bearer {self._keys[role]}"}
        while True:
            url = random.choice(self._cluster.urls[service]) + path
            with suppress(httpx.TransportError):
                response = self._http.request(method, url, headers=headers, **options)
                assert response.status_code != 500, path
                if response.status_code not in (429, 503):
                    return response
            threading.Event().wait(0.2)

    def submit(self, number):
        parts = multipart(self.declared[number], self._files)
        response = self.call("intake", "client", "POST", "/v1/applications", files=parts)
        assert response.status_code in (200, 202), response.text
        self.accepted[number] = response.json()["id"]

    def import_list(self, numbers):
        wanted = sorted({*self.listed, *numbers})
        rows = (
            "{0},{given_names} {family_name},{date_of_birth}\n".format(
                n, **self.declared[n]["applicant"]
            )
            for n in wanted
        )
        path = self._cluster.folder / "watchlist.csv"
        path.write_text("id,name,date_of_birth\n" + "".join(rows))
        while self._stack.run("lists", "import", path).returncode:
            assert not self.done.wait(1), "the list never came into force"
        self.listed = wanted

    def publish_lists(self, stop, every_s):
        """Keep listing people who have applied: some are customers by now, and some in flight."""
        rng = random.Random(f"{self._seed}/lists")
        while not stop.wait(every_s):
            if applied := sorted(self.accepted):
                self.import_list([rng.choice(applied), *applied[-2:]])

    def analyse(self):
        """Decide most cases. The rest stay in the queue, where the checker must find them."""
        while not self.done.wait(0.5):
            for item in self.pages("/v1/cases"):
                if item["status"] in ("open", "awaiting_second_approval") and item["id"][-1] > "1":
                    self._decide(f"/v1/cases/{item['id']}")

    def _decide(self, path):
        case = self.call("review", "analyst", "GET", path).json()
        rng = random.Random(f"{self._seed}/{case['reference']}/{case['round']}")
        verdicts = {hit["id"]: "false_match" for hit in case["hits"]}
        choices = [
            {"decision": "approve", "hit_verdicts": verdicts},
            {"decision": "reject", "reason_codes": ["other"]},
            {"decision": "request_more", "check": rng.choice(["address", "sanctions"])},
        ]
        decision = rng.choices(choices, (3, 1, case["kind"] == "onboarding"))[0]
        if not any(check["screening"] for check in case["checks"]):
            decision = {"decision": "request_more", "check": "sanctions"}
        role = "senior" if case["status"] == "awaiting_second_approval" else "analyst"
        if self.call("review", role, "POST", f"{path}/claim").is_success:
            body = {
                **decision,
                "justification": "Seeded.",
                "evidence_digest": case["evidence_digest"],
            }
            self.call("review", role, "POST", f"{path}/decision", json=body)

    def operate(self):
        """Resend every unclear opening, which is safe only if the product keeps its promises."""
        while not self.done.wait(2):
            for item in self.operations():
                if item["kind"] == "account_opening":
                    path = f"/v1/operations/{item['id']}/resolution"
                    self.call("review", "admin", "POST", path, json={"resolution": "resend"})

    def operations(self):
        return self.call("review", "admin", "GET", "/v1/operations?limit=1000").json()["items"]

    def pages(self, path, **query):
        cursor = {}
        while cursor is not None:
            page = self.call("review", "auditor", "GET", path, params=query | cursor).json()
            yield from page["items"]
            cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
