"""Carries instructions to the bank: look up, then call, and never call blind."""

import asyncio
import random
from contextlib import suppress

import structlog

from kyc_accounts.bank import Bank, Done, Refusal
from kyc_accounts.intents import Intent, Intents
from kyc_shared import loops
from kyc_shared.loops import through_outages
from kyc_shared.platform import Platform
from kyc_shared.remote import NoAnswer, NotTaken
from kyc_shared.telemetry import describe

IDLE_S = 0.5
FIRST_PAUSE_S, MAX_PAUSE_S = 0.5, 60.0

log = structlog.get_logger()


class Bridge:
    def __init__(self, platform: Platform, bank: Bank, concurrency: int) -> None:
        self._platform, self._bank, self._concurrency = platform, bank, concurrency
        self._intents = Intents(platform)
        self._running: dict[str, asyncio.Task[None]] = {}
        self.wake = asyncio.Event()

    async def run(self) -> None:
        platform = self._platform
        platform.health.expect("bridge")
        async with asyncio.TaskGroup() as group:
            while not platform.stopping.is_set():
                self.wake.clear()
                if room := self._concurrency - len(self._running):
                    due = await through_outages(self._intents.take_due, room, list(self._running))
                    for intent in due:
                        key = intent.instruction.idempotency_key
                        self._running[key] = group.create_task(self._work(intent))
                platform.health.beat("bridge")
                await loops.pause(self.wake, IDLE_S)

    async def _work(self, intent: Intent) -> None:
        instruction = intent.instruction
        try:
            await self._advance(intent)
        except Exception as error:
            # The lease lapses, and the next turn begins with a look-up.
            log.error("instruction_failed", key=instruction.idempotency_key, **describe(error))
        finally:
            del self._running[instruction.idempotency_key]
            self.wake.set()

    async def _advance(self, intent: Intent) -> None:
        instruction = intent.instruction
        try:
            answer = await self._ask(intent)
        except NoAnswer as fault:
            log.info("bank_undecided", key=instruction.idempotency_key, cause=fault.cause)
            longest_s = min(FIRST_PAUSE_S * 2 ** min(intent.tries, 10), MAX_PAUSE_S)
            pause_s = max(fault.retry_after_s, random.uniform(0.5, 1) * longest_s)
            await self._intents.postpone(instruction, pause_s)
        else:
            await through_outages(self._intents.finish, instruction, answer)

    async def _ask(self, intent: Intent) -> Done | Refusal | None:
        instruction = intent.instruction
        wanted = await self._intents.is_wanted(instruction)
        if not wanted and intent.settles_at is None:
            return None
        if done := await self._bank.look_up(instruction):
            return done
        if intent.settles_at and not intent.settled:
            raise NoAnswer("call_unsettled")
        if not wanted:
            return None
        # Only a person may repeat an opening. A restriction is safe to repeat, and must not wait.
        if intent.settles_at and instruction.is_opening:
            return Refusal(reason_code="bank_answer_unclear")
        return await self._call(intent)

    async def _call(self, intent: Intent) -> Done | Refusal:
        settle_s = self._bank.settle_s
        # A worker that was frozen here must not send after others have given its call up.
        with suppress(TimeoutError):
            async with asyncio.timeout(settle_s / 2):
                if call := await self._intents.begin_call(intent, settle_s):
                    try:
                        return await self._bank.send(intent.instruction)
                    except NotTaken:
                        await self._intents.undo_call(intent.instruction, call)
                        raise
        raise NoAnswer("call_overtaken")
