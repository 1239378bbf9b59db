"""Advances threads of a graph whose nodes do no I/O, and collects the effects that they return."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any

from langgraph.channels import UntrackedValue
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from kyc_shared.errors import KycError
from kyc_shared.graphs.saver import BufferedSaver, thread_config
from kyc_shared.messaging.transaction import Transaction

Graph = CompiledStateGraph[Any, Any, Any, Any]
# The type of a state's `effects` key. Effects are carried out, not checkpointed.
Effects = Annotated[list[Any], UntrackedValue]

SIDE_BY_SIDE = 12


def inline[State, Result](rule: Callable[[State], Result]) -> Callable[..., Awaitable[Result]]:
    """Run a plain function as a node or router in the event loop, not on a thread of its own."""

    @functools.wraps(rule)
    async def node(state: State) -> Result:
        return rule(state)

    return node


class ResumeIgnored(KycError):
    """The thread was not waiting at that interrupt. LangGraph itself reports no error."""


@dataclass(frozen=True)
class Step:
    """Where a thread stopped. With no `interrupt_id`, it has ended."""

    effects: list[Any]
    interrupt_id: str | None
    question: Any
    state: dict[str, Any]


async def in_lockstep(runs: Iterator[Awaitable[Step]]) -> list[Step]:
    """Advance loaded threads a few side by side, which is cheaper than one, or all, at a time.

    All have stopped before a fault is raised.
    """
    steps = []
    while some := list(islice(runs, SIDE_BY_SIDE)):
        for step in await asyncio.gather(*some, return_exceptions=True):
            if isinstance(step, BaseException):
                raise step
            steps.append(step)
    return steps


class Threads:
    """One batch's threads. The caller's transaction must hold their locks.

    With no transaction, they live in memory only.
    """

    def __init__(self, graph: Graph, tx: Transaction | None) -> None:
        self._saver = BufferedSaver()
        self._graph = graph.copy({"checkpointer": self._saver})
        self._tx = tx

    async def load(self, thread_ids: Sequence[str]) -> None:
        if self._tx:
            await self._saver.load(self._tx.db, thread_ids)

    async def start(self, thread_id: str, state: dict[str, Any]) -> Step:
        return await self._run(thread_id, state)

    async def resume(self, thread_id: str, interrupt_id: str, answer: Any) -> Step:
        """Resume by ID, because an answer without one would go to whatever question waits."""
        await self.load([thread_id])
        return await self._run(thread_id, Command(resume={interrupt_id: answer}))

    def store(self) -> None:
        if self._tx:
            self._saver.store(self._tx)

    async def _run(self, thread_id: str, given: Any) -> Step:
        effects, waiting, moved = [], None, False
        config = thread_config(thread_id)
        async for updates in self._graph.astream(given, config, stream_mode="updates"):
            for node, update in updates.items():
                if node == "__interrupt__":
                    (waiting,) = update
                else:
                    moved = True
                    effects += (update or {}).get("effects", [])
        if not moved:
            raise ResumeIgnored
        state = self._saver.values(thread_id)
        if waiting is None:
            return Step(effects, None, None, state)
        return Step(effects, waiting.id, waiting.value, state)
