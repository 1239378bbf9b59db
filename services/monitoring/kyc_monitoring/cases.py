"""Starts, joins and ends monitoring cases within one transaction."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, Literal

from kyc_monitoring import graph
from kyc_monitoring.graph import Evidence, Refused, Ruling
from kyc_shared.events.cases import CaseOutcome, CaseSnapshot, Decision
from kyc_shared.graphs.runner import Step, Threads
from kyc_shared.graphs.saver import delete_threads
from kyc_shared.ids import new_id
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

NAME = "monitoring"  # of the consumer, whose locks on subjects the rescreening takes too

Concern = Literal["hits", "renewal", "signals"]
KINDS: dict[Concern, str] = {"hits": "monitoring", "renewal": "renewal", "signals": "monitoring"}

LOAD = """
SELECT id, tenant, subject, concern, interrupt_id, evidence FROM monitoring_cases
WHERE subject = ANY($1) AND interrupt_id IS NOT NULL
"""

SAVE = """
INSERT INTO monitoring_cases (id, tenant, subject, concern, interrupt_id, evidence)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::jsonb[])
ON CONFLICT (id) DO UPDATE
SET interrupt_id = excluded.interrupt_id, evidence = excluded.evidence, changed_at = now()
"""

ENDED = "FROM monitoring_cases WHERE interrupt_id IS NULL AND changed_at IS NOT NULL"
TAKE_OLD = f"""
UPDATE monitoring_cases SET changed_at = NULL WHERE id IN (
    SELECT id {ENDED} AND tenant = $1 AND changed_at < $2 LIMIT 1000 FOR UPDATE SKIP LOCKED)
RETURNING id
"""

_graph = cache(graph.build)


@dataclass(frozen=True)
class OpenCase:
    id: str
    tenant: str
    subject: str
    concern: Concern
    interrupt_id: str
    evidence: Evidence


class Cases:
    def __init__(self, tx: Transaction) -> None:
        self._tx, self._threads = tx, Threads(_graph(), tx)
        self._open: dict[tuple[str, Concern], OpenCase] = {}

    async def hold(self, subjects: Iterable[str]) -> None:
        """Lock these subjects and read their open cases, before anything else is done for them."""
        subjects = list(subjects)
        await self._tx.lock(f"{NAME}/{subject}" for subject in subjects)
        for row in await self._tx.db.fetch(LOAD, subjects):
            case = OpenCase(**{**row, "evidence": Evidence(**row["evidence"])})
            self._open.setdefault((case.subject, case.concern), case)

    def find(self, subject: str, concern: Concern) -> OpenCase | None:
        return self._open.get((subject, concern))

    def by_id(self, subject: str, case_id: str) -> OpenCase | None:
        found = (self.find(subject, concern) for concern in KINDS)
        return next((case for case in found if case and case.id == case_id), None)

    async def present(
        self, tenant: str, subject: str, concern: Concern, evidence: Evidence
    ) -> None:
        """Open a case, or put new evidence on the open one, which starts its review again."""
        given = {"evidence": evidence.model_dump(mode="json")}
        case = self.find(subject, concern)
        if case is None:
            case = OpenCase(new_id("case"), tenant, subject, concern, "", evidence)
            state = {"case_id": case.id, "kind": KINDS[concern], "owner": subject, **given}
            step = await self._threads.start(
                case.id, {**state, "graph_version": graph.GRAPH_VERSION}
            )
            self._carry_out(case, step)
        elif case.evidence.digest != evidence.digest:
            await self._resume(case, given)

    async def settle(self, subject: str, concern: Concern, outcome: CaseOutcome) -> None:
        """End the open case, if there is one, because its cause has gone."""
        if case := self.find(subject, concern):
            await self._resume(case, {"outcome": outcome})

    async def decide(self, case: OpenCase, decision: Decision) -> Ruling | None:
        step = await self._resume(case, {"decision": decision.model_dump(mode="json")})
        return next((effect for effect in step.effects if isinstance(effect, Ruling)), None)

    def store(self) -> None:
        self._threads.store()

    async def _resume(self, case: OpenCase, answer: dict[str, Any]) -> Step:
        step = await self._threads.resume(case.id, case.interrupt_id, answer)
        self._carry_out(case, step)
        return step

    def _carry_out(self, case: OpenCase, step: Step) -> None:
        for effect in step.effects:
            actor, action, detail = _audit_record(effect)
            self._tx.audit(case.tenant, case.subject, actor, action, case=case.id, **detail)
            if not isinstance(effect, Ruling | Refused):
                self._tx.emit(case.tenant, case.subject, effect)
        row = (case.id, case.tenant, case.subject, case.concern)
        self._tx.write(SAVE, *row, step.interrupt_id, step.state["evidence"], key=case.id)
        if step.interrupt_id:
            evidence = Evidence(**step.state["evidence"])
            self._open[case.subject, case.concern] = OpenCase(*row, step.interrupt_id, evidence)
        else:
            del self._open[case.subject, case.concern]


def _audit_record(effect: Any) -> tuple[str, str, dict[str, Any]]:
    match effect:
        case Ruling(decision):
            person = decision.deciders[-1].person
            return person, "decision.accepted", decision.model_dump(mode="json")
        case Refused(decision, cause):
            return NAME, "decision.refused", {"cause": cause, **decision.model_dump(mode="json")}
    case: CaseSnapshot = effect.case
    shown = {"id", "kind", "round", "reason_codes", "evidence_digest", "outcome"}
    screenings = [each.screening.model_dump(mode="json") for each in case.checks if each.screening]
    action = "case.closed" if case.status == "closed" else "case.opened"
    return NAME, action, {**case.model_dump(include=shown), "screenings": screenings}


@asynccontextmanager
async def cases_of(tx: Transaction, subjects: Iterable[str]) -> AsyncIterator[Cases]:
    cases = Cases(tx)
    await cases.hold(subjects)
    yield cases
    cases.store()


async def prune_threads(platform: Platform) -> None:
    """Delete the checkpoints of cases that ended long ago. The audit trail keeps their story."""
    for (tenant,) in await platform.pool.fetch(f"SELECT DISTINCT tenant {ENDED}"):
        kept = timedelta(days=(await platform.policies.in_force(tenant)).retention.checkpoint_days)
        while True:
            async with platform.transaction() as tx:
                old = await tx.db.fetch(TAKE_OLD, tenant, tx.now - kept)
                if not old:
                    break
                await delete_threads(tx, [row["id"] for row in old])
