"""Threads stored by earlier code must resume under today's.

`paused/` holds the rows of one thread in each waiting state, for each graph version. They are never
regenerated. For a new version, run this file once with KYC_STORE_PAUSED=1.
"""

import json
import os
from pathlib import Path

import pytest

from kyc_orchestrator import graph, versions
from kyc_shared.events import EVENT_TYPES
from tests.orchestrator.driver import TWO_PEOPLE

PAUSED = Path(__file__).with_name("paused")
KEYS = {
    "onboardings": "id",
    "checkpoints": "thread_id",
    "checkpoint_blobs": "thread_id",
    "checkpoint_writes": "thread_id",
}


async def pause_at(thread, node):
    await thread.submit()
    if node == "wait_for_checks":
        await thread.send(thread.result("identity"))
    elif node == "wait_for_bank":
        await thread.complete()
    else:
        await thread.complete(address=thread.result("address", "fail"))
    if node == "wait_for_documents":
        await thread.send(thread.decision("request_more", check="address", new_document=True))


@pytest.mark.parametrize("node", graph.AFTER_WAITING)
async def test_each_waiting_state_of_this_version_is_stored(thread, node):
    path = PAUSED / f"v{versions.latest()}-{node}.json"
    if os.environ.get("KYC_STORE_PAUSED") and not path.exists():
        await pause_at(thread, node)
        stored = {
            "id": thread.id,
            "published": [[p.type, p.model_dump_json()] for p in thread.published],
        }
        for table, key in KEYS.items():
            query = f"SELECT jsonb_agg(t) FROM {table} t WHERE {key} = $1"
            stored[table] = await thread.db.fetchval(query, thread.id)
        path.write_text(json.dumps(stored) + "\n")
    assert path.exists()


@pytest.mark.parametrize("path", sorted(PAUSED.glob("*.json")), ids=lambda path: path.stem)
async def test_a_stored_thread_resumes_to_an_account(thread, path):
    stored = json.loads(path.read_text())
    thread.id = stored["id"]
    thread.published = [EVENT_TYPES[t].model_validate_json(data) for t, data in stored["published"]]
    for table in KEYS:
        columns = ", ".join(f'"{column}"' for column in stored[table][0])
        await thread.db.execute(
            f"INSERT INTO {table} ({columns}) "
            f"SELECT {columns} FROM jsonb_populate_recordset(NULL::{table}, $1)",
            stored[table],
        )
    node = path.stem.partition("-")[2]
    published = ["account.requested"]
    if node == "wait_for_checks":
        published = await thread.send(thread.result("address"), thread.result("sanctions"))
    if node == "wait_for_documents":
        await thread.amend(proof_of_address="bill_2")
        await thread.send(thread.result("address"))
    if node in ("review", "wait_for_documents"):
        published = await thread.send(thread.decision("approve", TWO_PEOPLE))
    if published == ["check.requested sanctions"]:  # a list or the policy has changed since
        published = await thread.send(thread.result("sanctions"))
    assert "account.requested" in published
    await thread.send(thread.account())
    assert await thread.status() == "approved"
