"""The webhooks service. Intake serves the API by which clients manage their endpoints."""

import asyncio

from kyc_intake.webhooks.dispatcher import Dispatcher
from kyc_intake.webhooks.sender import Sender
from kyc_intake.webhooks.settings import HOUR_S, WebhookSettings
from kyc_shared.loops import repeat
from kyc_shared.platform import Platform

TURN_EVERY_S = 0.5


async def run(platform: Platform) -> None:
    settings = WebhookSettings.load()
    sender = Sender(settings)
    dispatcher = Dispatcher(platform, settings, sender)
    platform.health.expect("webhooks")
    try:
        await asyncio.gather(
            repeat(dispatcher.turn, TURN_EVERY_S, platform.stopping),
            repeat(dispatcher.prune, HOUR_S, platform.stopping),
        )
        await dispatcher.drain()
    finally:
        await sender.close()
