"""Turns events into marks, and sends them round a topic so that one worker sees all of a value.

Faust's cost is for each message, so marks travel in parcels.
"""

import asyncio
import zlib
from collections import defaultdict
from typing import Any

from pydantic import TypeAdapter

from kyc_monitoring.signals import rules
from kyc_monitoring.signals.rules import Mark
from kyc_shared.events import Event, topics
from kyc_shared.messaging.subscription import Subscription
from kyc_shared.platform import Platform

NAME = "signal-marks"
SOURCES = (topics.APPLICATIONS, topics.CHECK_RESULTS, topics.MONITORING)
SHARDS = 32
MAX_EVENTS = 4000  # so that a parcel stays under Kafka's limit of 1 MB

PARCEL = TypeAdapter(list[Mark])


async def mark_events(platform: Platform, marks: Any) -> None:
    """`marks` is a Faust topic. An event's offset is committed only once Kafka has its marks."""

    async def take(events: list[Event[Any]]) -> None:
        sending = [
            await marks.send(key=str(shard), value=PARCEL.dump_json(parcel), timestamp=start)
            for (start, shard), parcel in sorted(_parcels(events).items())
        ]
        await asyncio.gather(*sending)

    async def room() -> int:
        return MAX_EVENTS

    await marks.maybe_declare()
    await Subscription(platform, NAME, SOURCES, rules.COUNTED).run(take, room)


def _parcels(events: list[Event[Any]]) -> dict[tuple[float, int], list[Mark]]:
    """By the start of the shortest window, which divides the others, and by shard."""
    parcels = defaultdict(list)
    for event in events:
        assert event.time  # only outside senders may leave it out, and they use other topics
        start = event.time.timestamp() // rules.SURGE_BUCKET_S * rules.SURGE_BUCKET_S
        for mark in rules.marks_of(event):
            parcels[start, zlib.crc32(rules.key_of(mark).encode()) % SHARDS].append(mark)
    return parcels
