"""The signals service: a Faust app, embedded in our own event loop."""

import asyncio
import tempfile
from contextlib import suppress
from typing import Any

import faust
from aiokafka.errors import KafkaError

from kyc_monitoring.signals.marking import mark_events
from kyc_monitoring.signals.windows import MARKS, Windows
from kyc_shared.errors import Unavailable
from kyc_shared.loops import through_outages
from kyc_shared.messaging import kafka
from kyc_shared.platform import Platform
from kyc_shared.settings import Settings

NAME = "signals"
STOP_S = 5


async def run(platform: Platform) -> None:
    settings = platform.settings
    platform.health.expect(NAME)
    with tempfile.TemporaryDirectory(prefix="kyc-signals-") as folder:
        app = faust.App(
            kafka.group_id(NAME),
            broker=[f"kafka://{each.strip()}" for each in settings.kafka_bootstrap.split(",")],
            broker_credentials=_credentials(settings),
            broker_session_timeout=kafka.SESSION_TIMEOUT_MS / 1000,
            broker_heartbeat_interval=2,
            producer_linger=0.5,  # a signal can wait, and the wait fills the next parcels
            datadir=folder,  # stays empty, because the tables are in memory
            store="memory://",
            table_standby_replicas=0,
            topic_partitions=settings.kafka_partitions,
            topic_replication_factor=await through_outages(_replication, settings),
            topic_disable_leader=True,
            stream_recovery_delay=0,
            web_enabled=False,
        )
        windows = Windows(platform, app)
        try:
            await app.start()
            async with asyncio.TaskGroup() as group:
                group.create_task(mark_events(platform, windows.marks))
                group.create_task(_watch(platform, app))
                group.create_task(_watch_topics(platform))
        finally:
            with suppress(TimeoutError):  # it never stops if its topics are gone
                await asyncio.wait_for(app.stop(), STOP_S)


async def _watch(platform: Platform, app: faust.App) -> None:
    while not platform.stopping.is_set():
        if app.should_stop:
            raise Unavailable("Faust stopped.")
        platform.health.beat(NAME, ready=not app.rebalancing)
        await platform.pause(1)


async def _watch_topics(platform: Platform) -> None:
    """Faust makes its topics only as it starts, so if Kafka loses them it must start again."""
    while not platform.stopping.is_set():
        with suppress(KafkaError, OSError):
            async with kafka.admin(platform.settings) as admin:
                while not platform.stopping.is_set():
                    if MARKS not in await admin.list_topics():
                        raise Unavailable("Kafka has lost the signals' topics.")
                    await platform.pause(1)
        await platform.pause(1)


async def _replication(settings: Settings) -> int:
    """Faust cannot leave this to the broker's default."""
    if settings.kafka_replication > 0:
        return settings.kafka_replication
    try:
        async with kafka.admin(settings) as admin:
            return min(3, len((await admin.describe_cluster())["brokers"]))
    except KafkaError as error:
        raise Unavailable("Kafka is away.") from error


def _credentials(settings: Settings) -> Any:
    options = kafka.client_options(settings)
    if "sasl_mechanism" in options:
        return faust.SASLCredentials(
            username=options["sasl_plain_username"],
            password=options["sasl_plain_password"],
            mechanism=options["sasl_mechanism"],
            ssl_context=options.get("ssl_context"),
        )
    return options.get("ssl_context")
