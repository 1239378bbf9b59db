"""The bridge from kyc.accounts to an HTTP core banking API."""

import asyncio
from typing import Any

from kyc_accounts import intents
from kyc_accounts.bank import Bank, BankSettings
from kyc_accounts.bridge import Bridge
from kyc_shared.events import Event, topics
from kyc_shared.events.accounts import AccountRequested
from kyc_shared.events.restrictions import AccountReleased, AccountRestricted
from kyc_shared.messaging.consumer import apply
from kyc_shared.messaging.subscription import Subscription
from kyc_shared.platform import Platform

NAME = "accounts"
TYPES = (AccountRequested, AccountRestricted, AccountReleased)


async def run(platform: Platform) -> None:
    settings = BankSettings.load()
    bridge = Bridge(platform, Bank(settings, platform.settings.environment), settings.concurrency)

    async def take(events: list[Event[Any]]) -> None:
        await apply(platform, NAME, events, intents.add)
        bridge.wake.set()

    subscription = Subscription(platform, NAME, [topics.ACCOUNTS], TYPES)
    await asyncio.gather(subscription.run(take), bridge.run())
