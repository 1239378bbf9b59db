"""An operator looks into a thread."""

from kyc_orchestrator import graph, inspection
from tests.support.stack import application, eventually


async def test_a_thread_is_shown_masked_and_replayed_without_effects(stack, monkeypatch):
    id_ = stack.submit(application("Sanctions-Hit"))
    stack.decide(stack.case(id_), "reject", reason_codes=["other"])
    eventually(lambda: stack.audit(id_, "application.rejected"))

    rows = stack.kyc("threads", "show", id_)
    assert [row["next"] for row in rows if row["thread"] == id_][-3:] == ["review", "close", ""]
    (sanctions,) = [row for row in rows if row["thread"] == f"{id_}/sanctions/1"]
    assert sanctions["changed"]["finding"]["evidence"] == "***"

    checkpoints = "SELECT count(*) FROM checkpoints WHERE thread_id IN (%s, 'copy')"
    before = stack.sql(checkpoints, id_)
    (replayed,) = stack.kyc("threads", "replay", id_)
    assert replayed["differences"] == []
    assert "publish case.opened" in replayed["effects"][1]
    assert stack.sql(checkpoints, id_) == before
    assert len(stack.audit(id_, "case.opened")) == 1

    monkeypatch.setitem(graph.AFTER_MERGE, "review", "open_account")
    monkeypatch.setitem(graph.AFTER_MERGE, "open_account", "open_case")
    async with inspection.stock_saver(stack.settings) as saver:
        changed = await inspection.replay(await inspection.history(saver, id_))
    assert changed.differences == ["question"]
