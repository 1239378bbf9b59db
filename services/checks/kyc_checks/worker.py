"""Runs one check's subgraph for each request. Every request ends in a result, or is parked."""

from datetime import UTC, datetime, timedelta
from typing import Any

import structlog

from kyc_checks.job import Job
from kyc_checks.providers import Outage, ProviderFault
from kyc_shared.application import Application
from kyc_shared.db import is_outage
from kyc_shared.events import Event, topics
from kyc_shared.events.checks import Check, CheckCompleted, CheckRequested, CheckResult, Finding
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
        platform, request = self._platform, event.data
        box = await platform.vault.open(event.tenant, event.subject, request.inputs.details)
        application = Application.model_validate(await box.record(request.inputs.details))
        policy = await platform.policies.version(request.policy_version)
        job = Job(platform, request, policy, box, application)
        saver = BufferedSaver()
        try:
            state = await self._graph.copy({"checkpointer": saver}).ainvoke(
                {"attempt": request.attempt},
                thread_config(f"{event.subject}/{self._check}/{request.attempt}"),
                context=job,
                durability="exit",
            )
            finding = Finding.model_validate(state["finding"])
        except ProviderFault as fault:
            parked_for = datetime.now(UTC) - (request.parked_since or datetime.now(UTC))
            limit = timedelta(hours=policy.onboarding.max_parked_hours)
            if isinstance(fault, Outage) and parked_for < limit:
                return self._park(event, fault, parked_for, limit)
            finding = _vendor_error(fault.reason_code)
        except Exception as error:
            if is_outage(error):
                raise
            log.error("check_crashed", application_id=event.subject, **describe(error))
            finding = _vendor_error("check_crashed")

        async def commit(tx: Transaction) -> None:
            box.store(tx)
            saver.store(tx)
            for write in job.on_commit:
                await write(tx)
            self._complete(tx, event, finding)

        return commit

    def _park(
        self, event: Event[CheckRequested], fault: Outage, parked_for: timedelta, limit: timedelta
    ) -> Commit:
        wait_s = max(min(parked_for.total_seconds() / 2, MAX_PARK_S), fault.retry_after_s)
        wait = max(
            min(timedelta(seconds=wait_s), limit - parked_for), timedelta(seconds=MIN_PARK_S)
        )

        async def commit(tx: Transaction) -> None:
            request = event.data
            again = request.model_copy(update={"parked_since": request.parked_since or tx.now})
            tx.emit(event.tenant, event.subject, again, due_at=tx.now + wait)
            if request.parked_since is None:
                detail = {"attempt": request.attempt, "reason_code": fault.reason_code}
                tx.audit(event.tenant, event.subject, self._check, "check.parked", **detail)

        return commit

    def _give_up(self, event: Event[Any], error: Exception) -> Commit:
        async def commit(tx: Transaction) -> None:
            self._complete(tx, event, _vendor_error("check_crashed"))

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


def _vendor_error(reason_code: str) -> Finding:
    return Finding(status="vendor_error", reason_codes=[reason_code], provider="none")
