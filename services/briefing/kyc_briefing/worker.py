"""Writes the drafts that were asked for, and clears away what is no longer needed."""

import asyncio
import importlib
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from kyc_briefing import briefs, meters
from kyc_briefing.briefs import Brief
from kyc_briefing.flow.asking import Models
from kyc_briefing.flow.desk import draft_name, new_decoders
from kyc_documents.decoders import Decoders
from kyc_shared.events import Event
from kyc_shared.events.briefs import BriefRequested
from kyc_shared.messaging.slow import Commit
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

if TYPE_CHECKING:
    from kyc_briefing.engine import Engine

WORKING = f"{briefs.SELECT} WHERE id = $1 AND run = $2 AND status = 'working'"

# Rows whose vault key has been erased. What they pointed to can no longer be read.
DROP_ERASED_REPORTS = """
DELETE FROM brief_reports WHERE NOT EXISTS (SELECT FROM vault_keys WHERE owner = id) RETURNING id
"""
# A report that outlives its last brief, under a hold, still takes its period from that brief.
DROP_ERASED_BRIEFS = """
DELETE FROM briefs b WHERE NOT EXISTS (SELECT FROM vault_keys WHERE owner = b.id) AND NOT EXISTS (
    SELECT FROM brief_reports r WHERE r.id = ANY(b.granted) AND NOT EXISTS (
        SELECT FROM briefs other JOIN vault_keys ON owner = other.id
        WHERE other.granted @> ARRAY[r.id::text COLLATE "default"]))
RETURNING id
"""
END_THREADS = """
UPDATE briefs SET has_thread = false
WHERE has_thread AND tenant = $1 AND status IN ('approved', 'failed')
  AND updated_at < now() - $2::interval
  AND id NOT IN (SELECT owner FROM retention_periods WHERE held_for IS NOT NULL)
RETURNING id
"""


class Worker:
    def __init__(self, platform: Platform) -> None:
        self._platform, self._models = platform, Models.configured()
        self._readers = new_decoders()
        self.painters = Decoders()  # apart, so that a long scan never holds up a click
        self._engine: Engine | None = None
        self._opening = asyncio.Lock()

    async def engine(self) -> Engine:
        async with self._opening:
            if self._engine is None:
                module = await asyncio.to_thread(importlib.import_module, "kyc_briefing.engine")
                engine: Engine = module.Engine(self._platform, self._models, self._readers)
                await engine.pool.open()
                self._engine = engine
            return self._engine

    async def close(self) -> None:
        await asyncio.gather(self._readers.close(), self.painters.close())
        if self._engine:
            await self._engine.pool.close(1)

    async def draft(self, event: Event[BriefRequested]) -> Commit:
        row = await self._platform.pool.fetchrow(WORKING, event.subject, event.data.run)
        if row is None:
            return _nothing
        brief = Brief(*row)
        await (await self.engine()).draft(brief, event.data.refocus)
        ref = draft_name(brief.run)
        box = await self._platform.vault.open(brief.tenant, brief.id, ref)
        draft = await box.record(ref)
        title_ref = box.add("title", draft["title"])
        statuses = [each["status"] for each in draft["coverage"]]
        failed = set(statuses) == {"failed"}

        async def commit(tx: Transaction) -> None:
            if not await tx.db.fetchrow(f"{WORKING} FOR UPDATE", brief.id, brief.run):
                return
            box.store(tx)
            await tx.db.execute(
                "UPDATE briefs SET title_ref = $2 WHERE id = $1", brief.id, title_ref
            )
            row = brief.id, "failed" if failed else "draft", "draft", brief.requested_by, ref
            version = await tx.db.fetchval(briefs.ADD_VERSION, *row)
            detail = {"version": version, "coverage": statuses, "withheld": draft["withheld"]}
            tx.audit(brief.tenant, brief.id, "briefing", "brief.drafted", **detail)
            meters.RUNS.labels("failed" if failed else "drafted").inc()
            meters.DRAFT_SECONDS.observe((tx.now - brief.requested_at).total_seconds())
            for status in statuses:
                meters.DOCUMENTS.labels(status).inc()

        return commit

    def give_up(self, event: Event[Any], error: Exception) -> Commit:
        """The analyst sees the failure, and can try again without losing finished work."""

        async def commit(tx: Transaction) -> None:
            await tx.db.execute(
                "UPDATE briefs SET status = 'failed', updated_at = now() "
                "WHERE id = $1 AND run = $2 AND status = 'working'",
                *(event.subject, event.data.run),
            )
            tx.audit(event.tenant, event.subject, "briefing", "brief.failed", **describe(error))
            meters.RUNS.labels("failed").inc()

        return commit


async def _nothing(tx: Transaction) -> None:
    """The brief has moved on since the event was sent."""


async def tidy(platform: Platform) -> None:
    """Remove the traces of erased reports and briefs, and the checkpoints of finished ones."""
    tenants = await platform.pool.fetch("SELECT DISTINCT tenant FROM briefs WHERE has_thread")
    kept = {tenant: (await platform.policies.in_force(tenant)).retention for (tenant,) in tenants}
    async with platform.transaction() as tx:
        if reports := [row[0] for row in await tx.db.fetch(DROP_ERASED_REPORTS)]:
            await tx.db.execute("DELETE FROM store WHERE value ->> 'owner' = ANY($1)", reports)
        threads = await tx.db.fetch(DROP_ERASED_BRIEFS)
        for tenant, policy in kept.items():
            threads += await tx.db.fetch(
                END_THREADS, tenant, timedelta(days=policy.checkpoint_days)
            )
        if threads:
            saver = await asyncio.to_thread(importlib.import_module, "kyc_shared.graphs.saver")
            await saver.delete_threads(tx, [row[0] for row in threads])
