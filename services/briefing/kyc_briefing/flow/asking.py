"""Asks the models, within the limits on concurrency and rate, retrying only transient faults."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import Literal

from pydantic import BaseModel

from kyc_briefing import meters
from kyc_briefing.flow.desk import Desk
from kyc_briefing.settings import BriefSettings
from kyc_shared import llm
from kyc_shared.llm import Model, ModelAway, ModelFailed

Purpose = Literal["map", "reduce"]

ATTEMPTS = 5
MAX_PAUSE_S = 60
BURST_S = 1  # how far ahead of its allowance a model may be asked
# After this many sections in a row have used up their attempts, the rest are not tried.
GIVE_UP_AFTER = 8
BYTES_PER_TOKEN = 3  # low, so that an estimate errs towards too many tokens


class Models:
    """One for a process, so that all its briefs share the cap on concurrency."""

    def __init__(self, settings: BriefSettings, map_: Model | None, reduce: Model | None) -> None:
        self.settings, self.map, self.reduce = settings, map_, reduce
        self.slots = asyncio.Semaphore(settings.brief_concurrency)

    @classmethod
    def configured(cls) -> Models:
        return cls(BriefSettings.load(), llm.configured("map"), llm.configured("reduce"))


class Asker:
    """One for a run of a brief."""

    def __init__(self, models: Models, desk: Desk) -> None:
        self._models, self._desk = models, desk
        self._away_in_a_row = 0

    async def ask[Shape: BaseModel](
        self, purpose: Purpose, instructions: str, data: str, shape: type[Shape], max_tokens: int
    ) -> Shape:
        """Raises `ModelAway` or `ModelFailed`."""
        model, settings = self._model(purpose), self._models.settings
        tokens = len(f"{instructions}{data}".encode()) / BYTES_PER_TOKEN + max_tokens
        share = max(
            1 / settings.brief_requests_per_minute, tokens / settings.brief_tokens_per_minute
        )

        async def once() -> llm.Answer[Shape]:
            async with self._models.slots:
                if purpose == "map" and self._away_in_a_row >= GIVE_UP_AFTER:
                    raise _GivenUp
                if (wait_s := await self._desk.turn(str(model), 60 * share) - BURST_S) > 0:
                    await asyncio.sleep(wait_s)
                return await model.ask(instructions, data, shape, max_tokens)

        try:
            answer = await self._retrying(once)
        except _GivenUp:
            raise ModelAway("The model's server is away.") from None
        except ModelAway:
            self._away_in_a_row += 1
            raise
        except ModelFailed as error:
            await self._spend(purpose, error.input_tokens, error.output_tokens)
            raise
        self._away_in_a_row = 0
        await self._spend(purpose, answer.input_tokens, answer.output_tokens)
        return answer.value

    async def count_tokens(self, text: str) -> int:
        """By the reduce model's own tokenizer, wherever its server offers that."""
        try:
            counted = await self._retrying(lambda: self._model("reduce").count_tokens(text))
        except ModelAway, ModelFailed:
            counted = None
        return len(text.encode()) // 2 if counted is None else counted

    def _model(self, purpose: Purpose) -> Model:
        model = self._models.map if purpose == "map" else self._models.reduce
        assert model
        return model

    async def _retrying[Result](self, call: Callable[[], Awaitable[Result]]) -> Result:
        # Not LangGraph's RetryPolicy: when that gives up, it cancels the sections beside this one.
        for attempt in range(ATTEMPTS - 1):
            try:
                return await call()
            except ModelAway as error:
                meters.RETRIES.inc()
                meters.RATE_LIMITS.inc(error.rate_limited)
                pause_s = self._models.settings.brief_retry_pause_s * 2**attempt
                await asyncio.sleep(
                    min(error.wait_s + random.uniform(0.5, 1.5) * pause_s, MAX_PAUSE_S)
                )
        return await call()

    async def _spend(self, purpose: Purpose, input_tokens: int, output_tokens: int) -> None:
        meters.TOKENS.labels(purpose).inc(input_tokens + output_tokens)
        await self._desk.spend(purpose, input_tokens, output_tokens)


class _GivenUp(Exception):
    """The model has been away for so long that this run no longer asks it."""
