"""One tenant's review desk on a running stack."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from kyc_shared.events.applications import Inputs
from kyc_shared.events.cases import CaseOpened, CaseSnapshot
from kyc_shared.events.checks import CheckResult
from kyc_shared.ids import new_id
from kyc_shared.platform import open_platform
from tests.support.browser import page_client
from tests.support.stack import application, eventually


class Desk:
    def __init__(self, stack, tenant=None):
        self.stack, self.tenant = stack, tenant or f"desk.{uuid.uuid4().hex[:10]}"

    def api(self, role="analyst", person=None):
        return self.stack.http("review", role, person, self.tenant)

    def pages(self, *roles, person=None):
        return page_client(self.stack, *roles, person=person, tenant=self.tenant)

    def cases(self, *family_names, **details):
        """Submit applicants whose names script the sandbox, and return their cases."""
        ids = [
            self.stack.submit(application(name, **details), tenant=self.tenant)
            for name in family_names
        ]
        return [self.stack.case(id_, tenant=self.tenant) for id_ in ids]

    def case(self, family_name="Identity-Fail", **details):
        return self.cases(family_name, **details)[0]

    def read(self, case):
        return self.api("auditor").get(f"/v1/cases/{case['id']}").raise_for_status().json()

    def becomes(self, case, **wanted):
        return eventually(lambda: (now := self.read(case)).items() >= wanted.items() and now)

    def claim(self, case, role="analyst", person=None):
        return self.api(role, person).post(f"/v1/cases/{case['id']}/claim")

    def decide(self, case, decision, role="analyst", person=None, **fields):
        return self.stack.decide(case, decision, role, person, self.tenant, **fields)

    def reaches(self, case, status):
        return self.stack.reaches(case["application_id"], status, self.tenant)

    def audit(self, case, action):
        return self.stack.audit(case["application_id"], action)

    def age(self, case, column, interval):
        """Move one of a case's times into the past, in place of waiting."""
        statement = f"UPDATE cases SET {column} = now() - %s::interval WHERE id = %s"
        self.stack.sql(statement, interval, case["id"])

    def on_platform(self, work):
        """Run `work(platform)` on a thread, because Playwright keeps this one's event loop."""

        async def run():
            async with open_platform(self.stack.settings, "test") as platform:
                return await work(platform)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, run()).result()

    def plant(self, fill, kind="onboarding", reason_codes=("check_not_passed",)):
        """Open a case with evidence that no sandbox provider gives.

        `await fill(box)` stores it, and returns the case's `Inputs` fields and its findings.
        """
        owner, case_id, reference = new_id("app"), new_id("case"), f"ref-{uuid.uuid4().hex[:8]}"

        async def work(platform):
            box = platform.vault.create(self.tenant, owner)
            inputs, findings = await fill(box)
            common = {"attempt": 1, "inputs_digest": "d", "policy_version": "test@1"}
            common |= {"provider": "local", "completed_at": datetime.now(UTC)}
            snapshot = CaseSnapshot(
                id=case_id,
                kind=kind,
                version=1,
                status="open",
                round=1,
                evidence_digest="planted",
                reason_codes=list(reason_codes),
                checks=[CheckResult(**common, **finding) for finding in findings],
                inputs=Inputs(**{"kind": "person", "documents": {}, **inputs}),
                owner=owner,
                reference=reference,
            )
            async with platform.transaction() as tx:
                box.store(tx)
                tx.emit(self.tenant, owner, CaseOpened(case=snapshot))

        self.on_platform(work)
        return self.stack.case(reference, kind=kind, tenant=self.tenant)


def verdicts(case, verdict):
    return {hit["id"]: verdict for hit in case["hits"]}
