"""What one run of a check has already done at a vendor, so that nothing is paid for twice.

A run is an application, a check and an attempt. Crashes, parking and redelivery all keep the
attempt; only new inputs or an analyst's request start another.
"""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any

from kyc_checks.job import Job
from kyc_checks.providers import Outage, Pending, ProviderFault
from kyc_checks.vendors.api import had_no_effect
from kyc_shared.ids import new_id
from kyc_shared.loops import through_outages

STEP = "(application_id, check_name, attempt, provider, step)"
THIS_STEP = f"{STEP} = ($1, $2, $3, $4, $5)"

READ = f"""
SELECT reference, claim, settles_at < now() AS settled, started_at FROM vendor_calls
WHERE {THIS_STEP}
"""

# An intent passes to a new worker only from the claim that this worker saw and looked up.
INTEND = f"""
INSERT INTO vendor_calls AS c
    (application_id, check_name, attempt, provider, step, tenant, paid, claim, settles_at)
VALUES ($1, $2, $3, $4, $5, $6, true, $7, now() + make_interval(secs => $8))
ON CONFLICT {STEP} DO UPDATE SET claim = excluded.claim, settles_at = excluded.settles_at
WHERE c.reference IS NULL AND c.claim = $9
RETURNING true
"""

WITHDRAW = f"DELETE FROM vendor_calls WHERE {THIS_STEP} AND claim = $6 AND reference IS NULL"

# If two workers both made something, the first on record is the one that both go on with.
RECORD = f"""
INSERT INTO vendor_calls AS c
    (application_id, check_name, attempt, provider, step, tenant, paid, reference, reply)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT {STEP} DO UPDATE
SET reference = coalesce(c.reference, excluded.reference), reply = coalesce(c.reply, excluded.reply)
RETURNING reference
"""


class Ledger:
    """Each step's `make` calls the vendor, and returns the vendor's ID for what it made.

    A company's parties are screened in one run, so each needs a step name of its own.
    """

    def __init__(self, job: Job, provider: str) -> None:
        self._job, self._provider, self._pool = job, provider, job.platform.pool

    async def free(self, step: str, make: Callable[[], Awaitable[str]]) -> str:
        """A step that costs nothing to repeat. It is remembered only to save time."""
        row = await self._pool.fetchrow(READ, *self._key(step))
        return str(row["reference"]) if row else await self._record(step, await make(), paid=False)

    async def paid(
        self,
        step: str,
        make: Callable[[], Awaitable[str]],
        look_up: Callable[[], Awaitable[str | None]],
        settle_s: float,
    ) -> str:
        """A step that is paid for. `look_up` asks the vendor whether an earlier call arrived.

        It is sent again only if the vendor says no, `settle_s` or more after the earlier call.
        """
        row = await self._pool.fetchrow(READ, *self._key(step))
        if row and row["reference"]:
            return str(row["reference"])
        if row and (found := await look_up()):
            return await self._record(step, found, paid=True)
        if row and not row["settled"]:
            raise Outage("vendor_call_unclear")
        claim = new_id("claim")
        try:
            # A worker that was frozen here must not send after others have given its call up.
            async with asyncio.timeout(settle_s / 2):
                if not await self._intend(step, claim, settle_s, row and row["claim"]):
                    raise Outage("vendor_call_unclear")
                reference = await make()
        except TimeoutError:
            raise Outage("vendor_call_unclear") from None
        except ProviderFault as fault:
            if had_no_effect(fault):
                await self._pool.execute(WITHDRAW, *self._key(step), claim)
            raise
        return await self._record(step, reference, paid=True)

    async def pending(self, step: str, poll_s: float) -> Pending:
        """What to raise while the vendor works on a paid step."""
        row = await self._pool.fetchrow(READ, *self._key(step))
        assert row is not None
        waited = datetime.now(UTC) - row["started_at"]
        return Pending(self._provider, row["reference"], waited, poll_s)

    def _key(self, step: str) -> tuple[Any, ...]:
        request = self._job.request
        return self._job.application_id, request.check, request.attempt, self._provider, step

    async def _intend(self, step: str, claim: str, settle_s: float, replaces: Any) -> bool:
        job = self._job
        async with job.platform.transaction() as tx:
            won = await tx.db.fetchval(
                INTEND, *self._key(step), job.tenant, claim, settle_s, replaces
            )
            if won:
                detail = {"provider": self._provider, "attempt": job.request.attempt, "step": step}
                tx.audit(job.tenant, job.application_id, job.actor, "vendor.calling", **detail)
        return bool(won)

    async def _record(self, step: str, reference: str, *, paid: bool) -> str:
        job = self._job
        reply = job.box.add("vendor_reply", job.replies[-1:])
        detail = {"provider": self._provider, "step": step, "reference": reference, "paid": paid}

        async def commit() -> str:
            async with job.platform.transaction() as tx:
                job.box.store(tx)
                tx.audit(job.tenant, job.application_id, job.actor, "vendor.called", **detail)
                row = (*self._key(step), job.tenant, paid, reference, reply)
                return str(await tx.db.fetchval(RECORD, *row))

        return await through_outages(commit)
