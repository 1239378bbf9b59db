"""Applies a batch of events to their threads, and carries out the effects."""

from dataclasses import dataclass
from typing import Any

from kyc_orchestrator import graph, openings
from kyc_orchestrator.answers import Unwanted, Waiting, answer_from
from kyc_orchestrator.state import Audit, World
from kyc_shared import list_sequence
from kyc_shared.events import Event
from kyc_shared.events.accounts import AccountCreated, AccountRefused, AccountRequested, Outcome
from kyc_shared.events.applications import ApplicationSubmitted
from kyc_shared.events.cases import CaseDecided
from kyc_shared.graphs.runner import Step, Threads, in_lockstep
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

STATUS_BY_QUESTION = {
    "checks": "checking",
    "review": "in_review",
    "documents": "action_needed",
    "bank": "checking",
}

LOAD = "SELECT id, tenant, revision, waiting, outcome FROM onboardings WHERE id = ANY($1)"

ACCEPTED_REVISIONS = """
SELECT id, (inputs ->> 'revision')::int FROM application_statuses WHERE id = ANY($1)
"""

SAVE = """
INSERT INTO onboardings (id, tenant, status, revision, waiting, outcome, started_at, updated_at)
SELECT *, now(), now()
FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::jsonb[], $6::jsonb[])
ON CONFLICT (id) DO UPDATE
SET status = excluded.status, revision = excluded.revision, waiting = excluded.waiting,
    outcome = excluded.outcome, updated_at = excluded.updated_at
"""


@dataclass
class Onboarding:
    id: str
    tenant: str
    revision: int
    waiting: Waiting | None = None
    outcome: dict[str, Any] | None = None

    def save(self, tx: Transaction) -> None:
        if self.waiting:
            status = STATUS_BY_QUESTION[self.waiting.question["kind"]]
        else:
            assert self.outcome is not None
            status = self.outcome["status"]
        row = (self.id, self.tenant, status, self.revision, self.waiting, self.outcome)
        tx.write(SAVE, *row, key=self.id)


Woken = tuple[Onboarding, dict[str, Any]]  # a thread, and what to start or resume it with


class Handler:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._graph = graph.build()

    async def __call__(self, tx: Transaction, events: list[Event[Any]]) -> None:
        known = {
            id_: Onboarding(id_, tenant, revision, waiting and Waiting(**waiting), outcome)
            for id_, tenant, revision, waiting, outcome in await tx.db.fetch(
                LOAD, [event.subject for event in events]
            )
        }
        events = await _without_overtaken(tx, known, events)
        threads = Threads(self._graph, tx)
        # Each pass wakes a thread at most once, and loads all that it wakes in one query.
        while events:
            woken, events = _take_answers(tx, known, events)
            if woken:
                await self._wake(tx, threads, woken)
        threads.store()

    async def _wake(self, tx: Transaction, threads: Threads, woken: list[Woken]) -> None:
        list_seq = await list_sequence.hold_latest(tx)
        await threads.load([onboarding.id for onboarding, _ in woken if onboarding.waiting])
        policies = {
            tenant: await self._platform.policies.in_force(tenant, tx.db)
            for tenant in {onboarding.tenant for onboarding, _ in woken}
        }

        async def run(onboarding: Onboarding, given: dict[str, Any]) -> Step:
            policy = policies[onboarding.tenant]
            given["world"] = World(
                now=tx.now.isoformat(),
                list_seq=list_seq,
                policy_version=policy.version,
                upgrade=policy.onboarding.upgrade_in_flight,
            )
            if waiting := onboarding.waiting:
                return await threads.resume(onboarding.id, waiting.interrupt_id, given)
            return await threads.start(onboarding.id, given)

        steps = await in_lockstep(run(*each) for each in woken)
        for (onboarding, _), step in zip(woken, steps, strict=True):
            timeout_s = policies[onboarding.tenant].onboarding.bank_reply_timeout_s
            _carry_out(tx, onboarding, step, timeout_s)


async def _without_overtaken(
    tx: Transaction, known: dict[str, Onboarding], events: list[Event[Any]]
) -> list[Event[Any]]:
    """Drop approvals and expiries that an accepted amendment, still on its way here, makes void."""
    closing = [
        event
        for event in events
        if isinstance(event.data, CaseDecided)
        and event.data.decision.decision in ("approve", "expire")
        and event.subject in known
    ]
    if not closing:
        return events
    rows = await tx.db.fetch(ACCEPTED_REVISIONS, [event.subject for event in closing])
    amended = {id_ for id_, revision in rows if revision > known[id_].revision}
    overtaken = {event.id: event for event in closing if event.subject in amended}
    for event in overtaken.values():
        _ignore(tx, event, known[event.subject])
    return [event for event in events if event.id not in overtaken]


def _take_answers(
    tx: Transaction, known: dict[str, Onboarding], events: list[Event[Any]]
) -> tuple[list[Woken], list[Event[Any]]]:
    """The threads to wake, each with its input; and the events that must wait for the next pass."""
    woken: dict[str, Woken] = {}
    later = []
    for event in events:
        id_, data = event.subject, event.data
        if id_ in woken:
            later.append(event)
        elif id_ not in known and isinstance(data, ApplicationSubmitted):
            known[id_] = Onboarding(id_, event.tenant, data.inputs.revision)
            inputs = data.inputs.model_dump(mode="json")
            woken[id_] = known[id_], {"application_id": id_, "inputs": inputs}
        else:
            onboarding = known[id_] if id_ in known and known[id_].tenant == event.tenant else None
            try:
                if onboarding is None or onboarding.waiting is None:
                    raise Unwanted
                answer = answer_from(data, onboarding.waiting, id_, onboarding.revision)
            except Unwanted:
                _ignore(tx, event, onboarding)
                continue
            if answer is None:
                onboarding.save(tx)
            else:
                woken[id_] = onboarding, answer
    return list(woken.values()), later


def _ignore(tx: Transaction, event: Event[Any], onboarding: Onboarding | None) -> None:
    detail = {"event_id": event.id, "type": event.data.type}
    tx.audit(event.tenant, event.subject, "orchestrator", "event.ignored", **detail)
    if isinstance(event.data, AccountCreated | AccountRefused):
        waiting, outcome = (onboarding.waiting, onboarding.outcome) if onboarding else (None, None)
        awaited = waiting is not None and waiting.question["kind"] == "bank"
        openings.note_unusable_reply(tx, event, awaited, (outcome or {}).get("account_number"))


def _carry_out(tx: Transaction, onboarding: Onboarding, step: Step, reply_timeout_s: float) -> None:
    tenant, id_ = onboarding.tenant, onboarding.id
    if onboarding.waiting and onboarding.waiting.question["kind"] == "bank":
        openings.stop_waiting(tx, id_)
    for effect in step.effects:
        match effect:
            case Audit():
                tx.audit(tenant, id_, effect.actor, effect.action, **effect.detail)
            case Outcome():
                onboarding.outcome = effect.model_dump(mode="json")
            case AccountRequested():
                openings.request(tx, tenant, effect, reply_timeout_s)
            case _:
                tx.emit(tenant, id_, effect)
    onboarding.revision = step.state["inputs"]["revision"]
    onboarding.waiting = Waiting(step.interrupt_id, step.question) if step.interrupt_id else None
    onboarding.save(tx)
