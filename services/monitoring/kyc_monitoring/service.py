"""The monitoring service."""

import asyncio
from functools import partial

from kyc_monitoring import feeds, handler, metrics, renewals, restrictions
from kyc_monitoring.cases import NAME, prune_threads
from kyc_monitoring.list_feed import ListFeed
from kyc_monitoring.rescreening import planning
from kyc_monitoring.rescreening.worker import Worker
from kyc_shared.events import topics
from kyc_shared.loops import repeat
from kyc_shared.messaging.consumer import consume
from kyc_shared.platform import Platform

SOURCES = (topics.MONITORING, topics.LISTS, topics.BANK_REPLIES)
CHORES_EVERY_S = {
    planning.plan: 1,
    restrictions.queue_overdue: 2,
    renewals.open_due: 3,
    metrics.measure: 5,
    metrics.alert_on_stale_lists: 30,
    prune_threads: 3600,
}


async def run(platform: Platform) -> None:
    settings, worker = feeds.FeedSettings.load(), Worker(platform)
    look_every_s = min(10, 60 * settings.list_fetch_every_minutes)
    fetches = [
        partial(feeds.update_due, platform, settings, name, url)
        for name, url in feeds.addresses(settings.list_feeds.split()).items()
    ]
    await asyncio.gather(
        consume(platform, NAME, SOURCES, handler.TYPES, handler.Handler(platform, worker.wake)),
        worker.run(),
        ListFeed(platform, settings).run(),
        *(repeat(fetch, look_every_s, platform.stopping) for fetch in fetches),
        *(
            repeat(partial(chore, platform), every_s, platform.stopping)
            for chore, every_s in CHORES_EVERY_S.items()
        ),
    )
