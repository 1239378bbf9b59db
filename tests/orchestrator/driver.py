"""Drives one thread through the real handler and database, playing the other services' parts."""

import json
from datetime import UTC, datetime

from kyc_shared import list_sequence
from kyc_shared.events import EVENT_TYPES, Event
from kyc_shared.events.accounts import AccountCreated, opening_key
from kyc_shared.events.applications import ApplicationAmended, ApplicationSubmitted, Inputs
from kyc_shared.events.cases import CaseDecided, Decider, Decision
from kyc_shared.events.checks import CheckCompleted, CheckResult, Screening
from kyc_shared.ids import new_id
from kyc_shared.messaging.transaction import Transaction

TENANT = "driven"
DOCUMENTS = {"identity_document": "id_1", "selfie": "selfie_1", "proof_of_address": "bill_1"}
INPUTS = Inputs(kind="person", details="details_1", documents=DOCUMENTS)
TWO_PEOPLE = (("ann", "analyst"), ("sam", "senior"))


class Driver:
    def __init__(self, handler, db, application_id=None):
        self.handler, self.db = handler, db
        self.id = application_id or new_id("app")
        self.published = []

    async def send(self, *payloads, tenant=TENANT):
        """Handle events as one batch. Returns the types that it published."""
        tx = Transaction(self.db, "orchestrator", "sandbox")
        events = [Event(new_id("evt"), tenant, self.id, data, "", b"") for data in payloads]
        await self.handler(tx, events)
        await tx.flush()
        envelopes = [json.loads(row.body) for row in tx.outgoing]
        self.published += [EVENT_TYPES[each["type"]](**each["data"]) for each in envelopes]
        return [" ".join([e["type"], e["data"].get("check", "")]).strip() for e in envelopes]

    def last(self, event_type, **fields):
        return next(
            data
            for data in reversed(self.published)
            if data.type == event_type and fields.items() <= dict(data).items()
        )

    async def status(self):
        return await self.db.fetchval("SELECT status FROM onboardings WHERE id = $1", self.id)

    async def audit(self, action):
        query = "SELECT detail FROM audit_trail WHERE subject = $1 AND action = $2 ORDER BY id"
        return [row[0] for row in await self.db.fetch(query, self.id, action)]

    async def submit(self, **changes):
        return await self.send(ApplicationSubmitted(inputs=INPUTS.model_copy(update=changes)))

    async def amend(self, revision=2, details=INPUTS.details, **documents):
        changes = {"revision": revision, "details": details, "documents": DOCUMENTS | documents}
        return await self.send(ApplicationAmended(inputs=INPUTS.model_copy(update=changes)))

    def result(self, check, status="pass", **changes):
        """The answer to the latest request for this check."""
        request = self.last("check.requested", check=check)
        screened = check == "sanctions" and status != "vendor_error"
        fields = {
            **request.model_dump(include={"check", "attempt", "inputs_digest", "policy_version"}),
            "status": status,
            "provider": "test",
            "completed_at": datetime.now(UTC),
            "screening": Screening(list_seq=request.list_seq) if screened else None,
        }
        return CheckCompleted(result=CheckResult(**fields | changes))

    async def complete(self, **results):
        """Answer all three checks: with a pass, unless a check's result is given."""
        checks = ("identity", "address", "sanctions")
        return await self.send(*(results.get(check) or self.result(check) for check in checks))

    def decision(self, decision, people=TWO_PEOPLE[:1], **changes):
        case = self.last("case.opened").case
        deciders = [Decider(person=p, role=role, at=datetime.now(UTC)) for p, role in people]
        fields = {"round": case.round, "evidence_digest": case.evidence_digest} | changes
        made = Decision(decision=decision, deciders=deciders, **fields)
        return CaseDecided(case_id=case.id, kind="onboarding", decision=made)

    def account(self, number="A-1"):
        return AccountCreated(idempotency_key=opening_key(self.id), account_number=number)

    async def change_a_list(self):
        await list_sequence.append(Transaction(self.db, "", "sandbox"), TENANT, "x", "2", "1")
