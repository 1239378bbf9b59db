from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph

from kyc_shared.graphs.saver import BufferedSaver, thread_config
from kyc_shared.ids import new_id


class State(TypedDict):
    attempt: int


async def read(state):
    raise ValueError("Ada Specimen")


async def test_a_failed_node_is_stored_without_its_message(platform):
    saver, thread = BufferedSaver(), new_id("thread")
    graph = StateGraph(State).add_node(read).add_edge(START, "read").compile(checkpointer=saver)
    with pytest.raises(ValueError, match="Specimen"):
        await graph.ainvoke({"attempt": 1}, thread_config(thread), durability="exit")
    async with platform.transaction() as tx:
        saver.store(tx)
    query = "SELECT string_agg(blob, '') FROM checkpoint_writes WHERE thread_id = $1"
    stored = await platform.pool.fetchval(query, thread)
    assert b"ValueError" in stored
    assert b"Specimen" not in stored
