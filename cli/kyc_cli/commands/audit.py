"""`kyc audit`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from kyc_cli.connected import operator, with_platform
from kyc_cli.output import Json, new_app, print_json, print_rows
from kyc_shared import audit, audit_search
from kyc_shared.ids import ALL_TENANTS
from kyc_shared.platform import Platform

app = new_app()

Text = Annotated[str | None, typer.Option()]
Time = Annotated[datetime | None, typer.Option(help="In UTC.")]


@app.command()
def verify(as_json: Json = False) -> None:
    """Recompute the chain. Exits non-zero if a record was changed, removed or cut off."""
    verified = with_platform(audit.verify)
    if as_json:
        print_json([vars(verified)])
    else:
        print(f"The chain is whole: {verified.records} records, {verified.heads} signed heads.")


@app.command()
def search(
    subject: Text = None,
    actor: Text = None,
    action: Text = None,
    tenant: Text = None,
    since: Time = None,
    until: Time = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 100,
    as_json: Json = False,
) -> None:
    """Show the latest records that match."""
    query = audit_search.AuditQuery(tenant, subject, actor, action, _utc(since), _utc(until))

    async def work(platform: Platform) -> list[audit_search.AuditRecord]:
        pool = platform.pool
        return await audit_search.search(pool, query, after=None, limit=limit, newest_first=True)

    hidden = None if as_json else {"hash", "tenant"}
    found = reversed(with_platform(work))
    print_rows([record.model_dump(mode="json", exclude=hidden) for record in found], as_json)


@app.command()
def export(
    subject: Text = None,
    tenant: Text = None,
    since: Time = None,
    until: Time = None,
    as_json: Json = True,
) -> None:
    """Write every record that matches to standard output, as JSON lines, oldest first."""
    query = audit_search.AuditQuery(tenant, subject, since=_utc(since), until=_utc(until))

    async def work(platform: Platform) -> None:
        async with platform.transaction() as tx:
            tx.audit(tenant or ALL_TENANTS, "audit", operator(), "audit.exported")
        async for page in audit_search.export(platform.pool, query):
            print_json(record.model_dump(mode="json") for record in page)

    with_platform(work)


def _utc(time: datetime | None) -> datetime | None:
    return time.replace(tzinfo=UTC) if time else None
