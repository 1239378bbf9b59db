"""The orchestrator service. Every install runs it, so it also runs the platform's chores."""

import asyncio
from functools import partial

from kyc_orchestrator import measures, openings, pruning
from kyc_orchestrator.handler import Handler
from kyc_shared.audit import Sealer
from kyc_shared.events import topics
from kyc_shared.events.accounts import AccountCreated, AccountRefused, OpeningResolved
from kyc_shared.events.applications import ApplicationSubmitted
from kyc_shared.events.cases import CaseDecided
from kyc_shared.events.checks import CheckCompleted
from kyc_shared.loops import repeat, through_outages
from kyc_shared.messaging.consumer import consume
from kyc_shared.messaging.sweep import Sweep
from kyc_shared.platform import Platform
from kyc_shared.records import retention

SOURCES = (topics.APPLICATIONS, topics.CHECK_RESULTS, topics.DECISIONS, topics.BANK_REPLIES)
TYPES = (
    ApplicationSubmitted,
    CheckCompleted,
    CaseDecided,
    AccountCreated,
    AccountRefused,
    OpeningResolved,
)


async def run(platform: Platform) -> None:
    await asyncio.gather(
        consume(platform, "orchestrator", SOURCES, TYPES, Handler(platform)),
        platform.keep_doing("deadlines", partial(openings.queue_overdue, platform), 1),
        Sweep(platform).run(),
        Sealer(platform, measures.count).run(),
        repeat(partial(measures.read_gauges, platform), measures.EVERY_S, platform.stopping),
        _keep_records(platform),
        repeat(partial(pruning.prune, platform), 600, platform.stopping),
    )


async def _keep_records(platform: Platform) -> None:
    # In case the database was restored by means that this product never heard of.
    await through_outages(retention.catch_up, platform)
    await repeat(partial(retention.apply_retention, platform), 3600, platform.stopping)
