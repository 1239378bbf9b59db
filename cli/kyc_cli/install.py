"""Prepares an install: schema, topics and first policy."""

import asyncio

from aiokafka.errors import KafkaError

from kyc_cli.connected import operator, with_platform
from kyc_shared.errors import Unavailable
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.messaging import kafka
from kyc_shared.platform import Platform
from kyc_shared.policy import Policy
from kyc_shared.policy.store import put_in_force
from kyc_shared.settings import Settings


def prepare_database(settings: Settings, policy: Policy, *, replace_policy: bool) -> Policy:
    """Migrate, and return the policy that is then in force."""
    from kyc_shared.migrate import migrate

    async def set_policy(platform: Platform) -> Policy:
        async with platform.transaction() as tx:
            if replace_policy:
                await tx.db.execute("DELETE FROM policies_in_force WHERE tenant <> '*'")
            if replace_policy or not await tx.db.fetchval("SELECT true FROM policies_in_force"):
                await put_in_force(tx, ALL_TENANTS, policy, operator())
        return await platform.policies.in_force(ALL_TENANTS)

    migrate(settings)
    return with_platform(set_policy, settings)


def prepare_topics(settings: Settings) -> None:
    async def create() -> None:
        async with kafka.admin(settings) as admin:
            await kafka.create_topics(admin, settings)

    try:
        asyncio.run(create())
    except (KafkaError, OSError) as error:
        raise Unavailable(f"Cannot reach Kafka at {settings.kafka_bootstrap} ({error}).") from None
