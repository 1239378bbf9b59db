"""`kyc threads`."""

from typing import Annotated, Any

import typer

from kyc_cli.connected import fetch_rows, operator, with_platform
from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_shared.errors import Invalid
from kyc_shared.platform import Platform

app = new_app()

Thread = Annotated[str, typer.Argument(metavar="THREAD", help="An application's ID, for one.")]
# State holds no personal data by design. These would still open some, so they are not printed.
VAULT_REFERENCES = ("details", "documents", "evidence", "holder", "holders", "justification")


@app.command()
def stuck(
    minutes: Annotated[float, typer.Option(help="How long a thread must have been still.")] = 5,
    limit: Annotated[int, typer.Option(min=1)] = 200,
    as_json: Json = False,
) -> None:
    """List threads that have been waiting for a service or the bank, and what holds each."""
    rows = fetch_rows(
        "SELECT id, tenant, waiting_for, held_by, date_trunc('second', updated_at) AS since "
        "FROM waiting_threads WHERE updated_at < now() - $1::float8 * interval '1 minute' "
        "ORDER BY held_by <> 'nothing', updated_at LIMIT $2",
        minutes,
        limit,
    )
    print_rows(rows, as_json, empty="No thread is stuck.")


@app.command()
def show(thread_id: Thread, as_json: Json = False) -> None:
    """Show a thread's history, and the last state of each of its checks' subgraphs, masked."""
    from kyc_orchestrator import inspection
    from kyc_shared.graphs.saver import thread_config

    async def work(platform: Platform) -> list[dict[str, Any]]:
        async with inspection.stock_saver(platform.settings) as saver:
            found = await inspection.history(saver, thread_id)
            for check, asked in inspection.state_of(found[-1]).get("requests", {}).items():
                for attempt in range(1, asked["attempt"] + 1):
                    config = thread_config(f"{thread_id}/{check}/{attempt}")
                    found += filter(None, [await saver.aget_tuple(config)])
        await _audit(platform, thread_id, "thread.inspected")
        before: dict[str, dict[str, Any]] = {}
        rows = []
        for saved in found:
            thread, state = saved.config["configurable"]["thread_id"], inspection.state_of(saved)
            changed = {k: v for k, v in state.items() if before.get(thread, {}).get(k) != v}
            before[thread] = state
            rows.append(
                {
                    "thread": thread if as_json else thread.removeprefix(thread_id) or "parent",
                    "at": saved.checkpoint["ts"][:23],
                    "next": " ".join(inspection.next_nodes(saved)),
                    "changed": _masked(changed),
                }
            )
        return rows

    print_rows(with_platform(work), as_json)


@app.command()
def replay(thread_id: Thread, as_json: Json = False) -> None:
    """Run a copy of an application's thread under today's code. Nothing is stored or sent."""
    from kyc_orchestrator import inspection

    if not thread_id.startswith("app_") or "/" in thread_id:
        raise Invalid("Only an application's own thread can be replayed. Give its ID.")

    async def work(platform: Platform) -> inspection.Replay:
        async with inspection.stock_saver(platform.settings) as saver:
            saved = await inspection.history(saver, thread_id)
        await _audit(platform, thread_id, "thread.replayed")
        return await inspection.replay(saved)

    done = with_platform(work)
    if as_json:
        print_json([vars(done)])
        return
    rows = [{"waking": n, "would": "\n".join(each)} for n, each in enumerate(done.effects, 1)]
    print_rows(rows, as_json)
    differing = ", ".join(done.differences)
    print(f"The copy differs in: {differing}." if differing else "The copy ends as the thread did.")


async def _audit(platform: Platform, thread_id: str, action: str) -> None:
    async with platform.transaction() as tx:
        subject = thread_id.partition("/")[0]
        tenant = await tx.db.fetchval("SELECT tenant FROM audit_trail WHERE subject = $1", subject)
        tx.audit(tenant or "*", subject, operator(), action)


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: "***" if v and k in VAULT_REFERENCES else _masked(v) for k, v in value.items()}
    return [_masked(each) for each in value] if isinstance(value, list) else value
