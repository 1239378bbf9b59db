"""Runs one check's subgraph for each request. Every request ends in a result, or is parked."""

from datetime import UTC, datetime, timedelta
from typing import Any

import structlog

from kyc_checks.job import Job
from kyc_checks.providers import Outage, Pending, ProviderFault
from kyc_shared import vendor_waits
from kyc_shared.application import Application
from kyc_shared.db import is_outage
from kyc_shared.events import Event, topics
from kyc_shared.events.checks import Check, CheckCompleted, CheckRequested, CheckResult, Finding
from kyc_shared.events.shadow import ShadowRequested
from kyc_shared.graphs.runner import Graph
from kyc_shared.graphs.saver import BufferedSaver, thread_config
from kyc_shared.messaging.slow import Commit, SlowConsumer
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

IN_FLIGHT = 64
MIN_PARK_S, MAX_PARK_S = 1.0, 300.0

log = structlog.get_logger()


class CheckWorker:
    """`graph` takes a `Job` as its context, and ends with a `Finding`, as JSON, in `finding`."""

    def __init__(self, platform: Platform, check: Check, graph: Graph) -> None:
        self._platform, self._check, self._graph = platform, check, graph

    async def run(self) -> None:
        consumer = SlowConsumer(
            self._platform, self._check, self._work, concurrency=IN_FLIGHT, give_up=self._give_up
        )
        await consumer.run([topics.check_requests(self._check)], [CheckRequested])

    async def _work(self, event: Event[CheckRequested]) -> Commit:
        job, saver = await open_job(self._platform, event), BufferedSaver()
        finding = await examine(self._graph.copy({"checkpointer": saver}), job)
        if not isinstance(finding, Finding):
            return finding
        shadow = getattr(job.policy, self._check).shadow_provider

        async def commit(tx: Transaction) -> None:
            job.box.store(tx)
            saver.store(tx)
            for write in job.on_commit:
                await write(tx)
            self._complete(tx, event, finding)
            if shadow and not self._platform.settings.sandbox_providers:
                again = dict(event.data) | {"parked_since": None, "live": finding}
                tx.emit(event.tenant, event.subject, ShadowRequested(**again))

        return commit

    def _give_up(self, event: Event[Any], error: Exception) -> Commit:
        async def commit(tx: Transaction) -> None:
            self._complete(tx, event, vendor_error("check_crashed"))

        return commit

    def _complete(self, tx: Transaction, event: Event[CheckRequested], finding: Finding) -> None:
        request = event.data
        result = CheckResult(
            **dict(finding),
            check=self._check,
            attempt=request.attempt,
            inputs_digest=request.inputs_digest,
            policy_version=request.policy_version,
            completed_at=tx.now,
        )
        tx.emit(event.tenant, event.subject, CheckCompleted(result=result))
        detail = result.model_dump(mode="json", exclude_defaults=True, exclude={"completed_at"})
        tx.audit(event.tenant, event.subject, self._check, "check.completed", **detail)


async def open_job(platform: Platform, event: Event[CheckRequested]) -> Job:
    request = event.data
    box = await platform.vault.open(event.tenant, event.subject, request.inputs.details)
    application = Application.model_validate(await box.record(request.inputs.details))
    policy = await platform.policies.version(request.policy_version)
    return Job(platform, request, policy, box, application)


async def examine(graph: Graph, job: Job) -> Finding | Commit:
    """Run the subgraph. Returns its finding or, if the check must wait, what to commit for that."""
    request = job.request
    try:
        state = await graph.ainvoke(
            {"attempt": request.attempt},
            thread_config(f"{job.application_id}/{request.check}/{request.attempt}"),
            context=job,
            durability=None if job.shadow else "exit",
        )
        finding = Finding.model_validate(state["finding"])
    except ProviderFault as fault:
        parked_for = datetime.now(UTC) - (request.parked_since or datetime.now(UTC))
        limit = timedelta(hours=job.policy.onboarding.max_parked_hours)
        if isinstance(fault, Pending) and fault.waited < limit:
            return _wait(job, fault, limit)
        if isinstance(fault, Outage) and parked_for < limit:
            return _park(job, fault, parked_for, limit)
        finding = vendor_error(fault.reason_code)
    except Exception as error:
        if is_outage(error):
            raise
        log.error("check_crashed", application_id=job.application_id, **describe(error))
        finding = vendor_error("check_crashed")
    if job.replies:
        replies = {"vendor_replies": job.box.add("vendor_replies", job.replies)}
        return finding.model_copy(update={"evidence": finding.evidence | replies})
    return finding


def vendor_error(reason_code: str) -> Finding:
    return Finding(status="vendor_error", reason_codes=[reason_code], provider="none")


def _pause(waited: timedelta, limit: timedelta, at_least_s: float) -> timedelta:
    """Half as long as it has waited so far, and never past the policy's limit."""
    pause = timedelta(seconds=max(min(waited.total_seconds() / 2, MAX_PARK_S), at_least_s))
    return max(min(pause, limit - waited), timedelta(seconds=MIN_PARK_S))


def _park(job: Job, fault: Outage, parked_for: timedelta, limit: timedelta) -> Commit:
    async def commit(tx: Transaction) -> None:
        request = job.request
        # A new policy may be what ends the outage, by naming another provider or list.
        policy = await job.platform.policies.in_force(job.tenant, tx.db)
        changes = {"parked_since": request.parked_since or tx.now, "policy_version": policy.version}
        again = request.model_copy(update=changes)
        due_at = tx.now + _pause(parked_for, limit, fault.retry_after_s)
        tx.emit(job.tenant, job.application_id, again, due_at=due_at)
        if request.parked_since is None:
            detail = {"attempt": request.attempt, "reason_code": fault.reason_code}
            tx.audit(job.tenant, job.application_id, job.actor, "check.parked", **detail)

    return commit


def _wait(job: Job, pending: Pending, limit: timedelta) -> Commit:
    async def commit(tx: Transaction) -> None:
        await vendor_waits.wait(
            tx,
            job.tenant,
            job.application_id,
            job.request.model_copy(update={"parked_since": None}),  # the vendor answers: no outage
            provider=pending.provider,
            reference=pending.reference,
            at_most=_pause(pending.waited, limit, pending.poll_s),
        )

    return commit
