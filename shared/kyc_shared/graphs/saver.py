"""A checkpoint saver that buffers its writes, for one transaction to store.

It writes the tables of `langgraph-checkpoint-postgres`, so the stock `AsyncPostgresSaver` does
set-up, history, time travel and pruning.
"""

import inspect
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from kyc_shared.db import Connection
from kyc_shared.errors import Unavailable
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.telemetry import describe

# The default serializer imports any class that a checkpoint names.
STRICT = JsonPlusSerializer(allowed_msgpack_modules=None, allowed_json_modules=None)

LOAD_LATEST = """
SELECT t.id, c.checkpoint_id, c.checkpoint, c.metadata,
    (SELECT array_agg((b.channel, b.type, b.blob))
     FROM jsonb_each_text(c.checkpoint -> 'channel_versions') v, LATERAL (
         SELECT channel, type, blob FROM checkpoint_blobs
         WHERE thread_id = t.id AND checkpoint_ns = '' AND channel = v.key AND version = v.value
         LIMIT 1) b
     WHERE v.key NOT LIKE 'branch:%') AS blobs,
    (SELECT array_agg((task_id, idx, task_path, channel, type, blob)
                      ORDER BY task_path, task_id, idx)
     FROM checkpoint_writes
     WHERE thread_id = t.id AND checkpoint_ns = '' AND checkpoint_id = c.checkpoint_id) AS writes
FROM unnest($1::text[]) AS t(id), LATERAL (
    SELECT checkpoint_id, checkpoint, metadata FROM checkpoints
    WHERE thread_id = t.id AND checkpoint_ns = '' ORDER BY checkpoint_id DESC LIMIT 1) c
"""

ADD_CHECKPOINT = """
INSERT INTO checkpoints (thread_id, checkpoint_id, parent_checkpoint_id, checkpoint, metadata)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::jsonb[], $5::jsonb[])
ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id)
DO UPDATE SET checkpoint = excluded.checkpoint, metadata = excluded.metadata
"""

ADD_BLOB = """
INSERT INTO checkpoint_blobs (thread_id, channel, version, type, blob)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bytea[])
ON CONFLICT DO NOTHING
"""

ADD_WRITE = """
INSERT INTO checkpoint_writes
    (thread_id, checkpoint_id, task_id, idx, task_path, channel, type, blob)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::text[], $6::text[],
                     $7::text[], $8::bytea[])
ON CONFLICT (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
DO UPDATE SET channel = excluded.channel, type = excluded.type, blob = excluded.blob
"""


class ClockWentBack(Unavailable):
    """A new checkpoint would sort before its parent, and so would never be the latest."""


@dataclass
class _Thread:
    checkpoint: Checkpoint
    metadata: CheckpointMetadata
    # By task and index: the task's path, the channel and the value.
    stored_writes: dict[tuple[str, int], tuple[str, str, Any]] = field(default_factory=dict)


async def delete_threads(tx: Transaction, thread_ids: Sequence[str]) -> None:
    """What the stock saver's `adelete_thread` does, for many threads and in this transaction."""
    for table in ("checkpoints", "checkpoint_blobs", "checkpoint_writes"):
        await tx.db.execute(f"DELETE FROM {table} WHERE thread_id = ANY($1)", thread_ids)


def thread_config(thread_id: str, checkpoint_id: str | None = None) -> RunnableConfig:
    at = {"checkpoint_ns": "", "checkpoint_id": checkpoint_id} if checkpoint_id else {}
    return {"configurable": {"thread_id": thread_id, **at}}


class BufferedSaver(BaseCheckpointSaver[str]):
    """Holds the latest checkpoint of each loaded thread. Graphs nested in others are not saved."""

    def __init__(self) -> None:
        super().__init__(serde=STRICT)
        self._threads: dict[str, _Thread] = {}
        self._checkpoints: dict[tuple[str, str], tuple[Any, ...]] = {}
        self._blobs: list[tuple[Any, ...]] = []
        self._writes: dict[tuple[str, str], dict[tuple[str, int], tuple[str, str, Any]]] = {}

    async def load(self, db: Connection, thread_ids: Sequence[str]) -> None:
        """Read these threads' latest checkpoints in one query. Lock the threads first."""
        wanted = [thread_id for thread_id in thread_ids if thread_id not in self._threads]
        rows = await db.fetch(LOAD_LATEST, wanted) if wanted else []
        for thread_id, _, checkpoint, metadata, blobs, writes in rows:
            for channel, kind, blob in blobs or ():
                if kind != "empty":
                    checkpoint["channel_values"][channel] = STRICT.loads_typed((kind, blob))
            thread = self._threads[thread_id] = _Thread(checkpoint, metadata)
            for task_id, index, path, channel, kind, blob in writes or ():
                value = STRICT.loads_typed((kind, blob))
                thread.stored_writes[task_id, index] = path, channel, value

    def store(self, tx: Transaction) -> None:
        for key, row in self._checkpoints.items():
            tx.write(ADD_CHECKPOINT, *key, *row, key=key)
        for row in self._blobs:
            tx.write(ADD_BLOB, *row)
        for (thread_id, checkpoint_id), writes in self._writes.items():
            latest = self._threads[thread_id].checkpoint["id"] == checkpoint_id
            for (task_id, index), (path, channel, value) in writes.items():
                # A finished step's ordinary writes are in the next checkpoint already. Its
                # interrupts, resumes and errors, which have negative indexes, are nowhere else.
                if latest or index < 0:
                    where = (thread_id, checkpoint_id, task_id, index)
                    tx.write(
                        ADD_WRITE, *where, path, channel, *STRICT.dumps_typed(value), key=where
                    )

    def values(self, thread_id: str) -> dict[str, Any]:
        """The thread's state at its latest checkpoint."""
        return self._threads[thread_id].checkpoint["channel_values"]

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        thread_id = config["configurable"]["thread_id"]
        thread = self._threads.get(thread_id)
        if thread is None:
            return None
        checkpoint_id = thread.checkpoint["id"]
        writes = thread.stored_writes | self._writes.get((thread_id, checkpoint_id), {})
        pending = [(task, channel, value) for (task, _), (_, channel, value) in writes.items()]
        config = thread_config(thread_id, checkpoint_id)
        return CheckpointTuple(config, thread.checkpoint, thread.metadata, None, pending)

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread_id = config["configurable"]["thread_id"]
        parent_id = config["configurable"].get("checkpoint_id")
        if (
            thread_id in self._threads
            and checkpoint["id"] < self._threads[thread_id].checkpoint["id"]
        ):
            raise ClockWentBack
        inline = {}
        for channel, value in checkpoint["channel_values"].items():
            if value is None or isinstance(value, str | int | float):
                inline[channel] = value
            elif channel in new_versions:
                version = new_versions[channel]
                self._blobs.append((thread_id, channel, version, *STRICT.dumps_typed(value)))
        row = (parent_id, {**checkpoint, "channel_values": inline}, metadata)
        self._checkpoints[thread_id, checkpoint["id"]] = row
        self._threads[thread_id] = _Thread(checkpoint, metadata)
        return thread_config(thread_id, checkpoint["id"])

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        at = config["configurable"]
        kept = self._writes.setdefault((at["thread_id"], at["checkpoint_id"]), {})
        for index, (channel, value) in enumerate(writes):
            # An exception's message may quote a document.
            safe = describe(value) if isinstance(value, BaseException) else value
            kept[task_id, WRITES_IDX_MAP.get(channel, index)] = task_path, channel, safe

    # LangGraph asks for this at the start of every run, and working it out is slow.
    aput_writes.__signature__ = inspect.signature(aput_writes)  # type: ignore[attr-defined]

    def get_next_version(self, current: str | None, channel: None) -> str:
        """The stock saver's form, so that it can fork these threads."""
        number = 0 if current is None else int(current.partition(".")[0])
        return f"{number + 1:032}.{secrets.token_hex(3)}"
