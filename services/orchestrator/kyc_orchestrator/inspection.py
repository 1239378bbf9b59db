"""Reads a thread's history with the stock saver, and replays a copy of it with no effects."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver

from kyc_orchestrator import graph
from kyc_orchestrator.state import Audit
from kyc_shared.errors import NotFound
from kyc_shared.events import Payload
from kyc_shared.graphs.runner import Step, Threads
from kyc_shared.graphs.saver import STRICT, thread_config
from kyc_shared.settings import Settings


@dataclass(frozen=True)
class Replay:
    effects: list[list[str]]  # what each waking would have done
    differences: list[str]  # the state keys that end differently under today's code


@asynccontextmanager
async def stock_saver(settings: Settings) -> AsyncIterator[AsyncPostgresSaver]:
    url = settings.database_url.get_secret_value()
    async with AsyncPostgresSaver.from_conn_string(url, serde=STRICT) as saver:
        yield saver


def state_of(saved: CheckpointTuple) -> dict[str, Any]:
    values = saved.checkpoint["channel_values"]
    return {key: value for key, value in values.items() if not key.startswith(("branch:", "__"))}


def next_nodes(saved: CheckpointTuple) -> list[str]:
    values = saved.checkpoint["channel_values"]
    return [key.removeprefix("branch:to:") for key in values if key.startswith("branch:to:")]


async def history(saver: AsyncPostgresSaver, thread_id: str) -> list[CheckpointTuple]:
    """Every checkpoint, oldest first."""
    found = [saved async for saved in saver.alist(thread_config(thread_id))]
    if not found:
        raise NotFound(f"Thread {thread_id} has no checkpoints. Finished threads are pruned.")
    return found[::-1]


async def replay(saved: list[CheckpointTuple]) -> Replay:
    """Run today's graph, in memory, on the input and the answers that the thread was given."""
    threads = Threads(graph.build(), tx=None)
    steps = [await threads.start("copy", saved[0].checkpoint["channel_values"]["__start__"])]
    for checkpoint in saved:
        for _, channel, answers in checkpoint.pending_writes or ():
            waiting = steps[-1]
            if channel != "__resume__" or not waiting.interrupt_id:
                continue
            if not _was_asked(checkpoint, waiting):
                return Replay([_names(step) for step in steps], ["question"])
            steps.append(await threads.resume("copy", waiting.interrupt_id, answers[-1]))
    stored, now = state_of(saved[-1]), steps[-1].state
    differences = [key for key, value in stored.items() if now.get(key) != value]
    return Replay([_names(step) for step in steps], differences)


def _was_asked(checkpoint: CheckpointTuple, step: Step) -> bool:
    writes = checkpoint.pending_writes or ()
    return any(c == "__interrupt__" and asked[0].value == step.question for _, c, asked in writes)


def _names(step: Step) -> list[str]:
    return [
        f"audit {effect.action}" if isinstance(effect, Audit) else f"publish {effect.type}"
        for effect in step.effects
        if isinstance(effect, Audit | Payload)
    ]
