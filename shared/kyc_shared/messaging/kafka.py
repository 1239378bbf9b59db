"""Kafka clients, set up from the settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.helpers import create_ssl_context

from kyc_shared.events import topics
from kyc_shared.settings import Settings

REQUEST_TIMEOUT_MS = 15_000
SESSION_TIMEOUT_MS = 10_000


def client_options(settings: Settings) -> dict[str, Any]:
    protocol = settings.kafka_security_protocol
    options: dict[str, Any] = {
        "bootstrap_servers": settings.kafka_bootstrap,
        "security_protocol": protocol,
        "request_timeout_ms": REQUEST_TIMEOUT_MS,
        "metadata_max_age_ms": 30_000,
    }
    if protocol.endswith("SSL"):
        options["ssl_context"] = create_ssl_context(
            cafile=settings.kafka_ca_file,
            certfile=settings.kafka_cert_file,
            keyfile=settings.kafka_key_file,
        )
    if protocol.startswith("SASL"):
        password = settings.kafka_password
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = password and password.get_secret_value()
    return options


def group_id(consumer: str) -> str:
    return f"kyc.{consumer}"


def new_producer(settings: Settings) -> AIOKafkaProducer:
    # Inboxes drop duplicates, so the idempotent producer, which can stay stuck after a broker
    # fault, would add nothing.
    return AIOKafkaProducer(**client_options(settings), acks="all", enable_idempotence=False)


def new_consumer(settings: Settings, consumer: str | None) -> AIOKafkaConsumer:
    return AIOKafkaConsumer(
        **client_options(settings),
        group_id=consumer and group_id(consumer),
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        session_timeout_ms=SESSION_TIMEOUT_MS,
        heartbeat_interval_ms=2_000,
        fetch_max_wait_ms=2_000,
    )


@asynccontextmanager
async def admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    client = AIOKafkaAdminClient(**client_options(settings))
    try:
        await client.start()
        yield client
    finally:
        await client.close()


async def create_topics(client: AIOKafkaAdminClient, settings: Settings) -> None:
    """Create the topics that are missing. Those that an operator made are left as they are."""
    present = set(await client.list_topics())
    config = {"retention.ms": str(settings.event_retention_days * 86_400_000)}
    missing = []
    for name in topics.ALL:
        if name not in present:
            topic = NewTopic(name, settings.kafka_partitions, 1, topic_configs=config)
            topic.replication_factor = settings.kafka_replication  # the constructor refuses -1
            missing.append(topic)
    if missing:
        await client.create_topics(missing)
