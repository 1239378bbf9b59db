"""The one way in for a list: into force, or into quarantine for an admin to accept or discard."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from kyc_screening import Watchlist
from kyc_shared import alerts, list_sequence, lists
from kyc_shared.errors import Conflict, Invalid, NotFound, Unavailable
from kyc_shared.events.lists import ListChanged
from kyc_shared.ids import ALL_TENANTS, new_id
from kyc_shared.lists import ListsUnusable, ListVersion
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.monitoring.changes import changes_path, compare_versions, store_changes
from kyc_shared.monitoring.quarantine import Age, Causes, age_faults, content_faults
from kyc_shared.platform import Platform

DEMO_PROGRAM = "KYCFLOW-DEMO"
NO_CHANGES = {"added": 0, "changed": 0, "removed": 0}

IN_FORCE = """
SELECT f.version, d.published, d.revision
FROM lists_in_force f LEFT JOIN LATERAL (
    SELECT published, revision FROM list_deliveries
    WHERE (tenant, list, version) = (f.tenant, f.list, f.version) AND status = 'in_force'
    ORDER BY received_at DESC LIMIT 1) d ON true
WHERE f.tenant = $1 AND f.list = $2
"""

RECORD = """
INSERT INTO list_deliveries (id, tenant, list, version, status, causes, entries, added, changed,
                             removed, published, revision, source)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
"""

# A feed serves the same faulty file at every fetch. It is one delivery, and a discard holds
# until the list is next found good.
SEEN_BEFORE = """
SELECT id, status FROM list_deliveries
WHERE tenant = $1 AND list = $2 AND version IS NOT DISTINCT FROM $3 AND causes = $4
  AND (status = 'quarantined' OR status = 'discarded' AND $5 AND received_at > ALL (
       SELECT refreshed_at FROM lists_in_force WHERE tenant = $1 AND list = $2))
ORDER BY status DESC LIMIT 1
"""


@dataclass(frozen=True)
class Origin:
    tenant: str
    source: str  # import, fetch or feed
    actor: str


@dataclass(frozen=True)
class Delivery:
    """Its status is `in_force`, `unchanged`, `quarantined` or `discarded`."""

    list: str
    version: str | None = None
    status: str = "quarantined"
    entries: int = 0
    counts: dict[str, int] = field(default_factory=NO_CHANGES.copy)
    causes: Causes = field(default_factory=dict)
    age: Age = field(default_factory=Age)
    id: str | None = None

    @property
    def serves(self) -> bool:
        return self.status in ("in_force", "unchanged")

    def describe(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in ("list", "version", "status", "entries")}
        return {**shown, **self.counts, "causes": self.causes, "id": self.id}


Commit = Callable[[Transaction], Awaitable[Delivery]]


class Overtaken(Unavailable):
    """Another version came into force meanwhile, so the comparison must be made again."""


async def deliver(platform: Platform, origin: Origin, watchlist: Watchlist) -> Delivery:
    while True:
        commit = await examine(platform, origin, watchlist)
        try:
            async with platform.transaction() as tx:
                return await commit(tx)
        except Overtaken:
            continue


async def examine(
    platform: Platform, origin: Origin, watchlist: Watchlist, revision: int | None = None
) -> Commit:
    """Store a version and compare it with the one in force. Returns what is left to commit."""
    if platform.settings.environment == "live" and any(
        DEMO_PROGRAM in map(str.upper, entry.programs) for entry in watchlist.entries
    ):
        raise Invalid("This is the demo's fictional list, which a live install never uses.")
    stored = await lists.store_entries(platform.objects, origin.tenant, watchlist)
    previous, previous_age = await version_in_force(platform, origin.tenant, stored.name)
    age = Age(watchlist.published, revision)
    delivery = Delivery(stored.name, stored.version, entries=len(watchlist.entries), age=age)
    if previous != stored.version:
        counts, causes = await _compare(platform, stored, watchlist, previous)
        if previous:
            causes |= age_faults(age, previous_age, await _was_replaced(platform, stored))
        elif (await version_in_force(platform, ALL_TENANTS, stored.name))[0]:
            causes["replaces_shared"] = "it would take the place of the shared list of this name"
        delivery = replace(delivery, counts=counts, causes=causes)

    async def commit(tx: Transaction) -> Delivery:
        if await lists.hold_version(tx, origin.tenant, stored.name) != previous:
            raise Overtaken("Another version of this list has just arrived. Try again.")
        if previous == stored.version:
            await refresh(tx, stored, origin.actor, age)
            return replace(delivery, status="unchanged")
        await lists.add_version(tx, stored, delivery.entries)
        if delivery.causes:
            return await quarantine(tx, origin, delivery)
        await _put_in_force(tx, stored, previous, delivery.counts, origin.actor)
        return await _record(tx, origin, replace(delivery, status="in_force"))

    return commit


async def version_in_force(platform: Platform, tenant: str, name: str) -> tuple[str | None, Age]:
    row = await platform.pool.fetchrow(IN_FORCE, tenant, name)
    return (row["version"], Age(row["published"], row["revision"])) if row else (None, Age())


async def refresh(tx: Transaction, stored: ListVersion, actor: str, age: Age | None = None) -> None:
    """The version in force is still the publisher's latest. Hold it first."""
    await lists.put_in_force(tx, stored)
    await tx.db.execute(
        "UPDATE list_deliveries SET published = greatest(published, $4), "
        "revision = greatest(revision, $5) "
        "WHERE (tenant, list, version) = ($1, $2, $3) AND status = 'in_force'",
        *(*stored, *(age or Age())),
    )
    _resolve_alerts(tx, stored.tenant, stored.name)
    tx.audit(stored.tenant, stored.name, actor, "list.refreshed", version=stored.version)


async def quarantine(tx: Transaction, origin: Origin, delivery: Delivery) -> Delivery:
    tenant, name = origin.tenant, delivery.list
    await lists.hold_version(tx, tenant, name)
    seen = await tx.db.fetchrow(
        SEEN_BEFORE, tenant, name, delivery.version, delivery.causes, origin.source == "fetch"
    )
    if seen:
        return replace(delivery, **seen)
    delivery = await _record(tx, origin, delivery)
    detail = {"version": delivery.version, "causes": sorted(delivery.causes)}
    alerts.raise_alert(tx, tenant, "list_quarantined", name, **detail)
    tx.audit(tenant, name, origin.actor, "list.quarantined", delivery=delivery.id, **detail)
    return delivery


async def accept(
    platform: Platform, delivery_id: str, actor: str, tenants: list[str] | None
) -> Delivery:
    """Put a quarantined version in force. An operator at the command line passes no tenants."""
    row = await _quarantined(platform.pool, delivery_id, tenants)
    if row["version"] is None:
        raise Conflict("This file could not be read, so it can only be discarded.")
    stored = ListVersion(row["tenant"], row["list"], row["version"])
    watchlist = await lists.read_entries(platform.objects, stored)
    previous, _ = await version_in_force(platform, stored.tenant, stored.name)
    counts, _ = await _compare(platform, stored, watchlist, previous)
    async with platform.transaction() as tx:
        if await lists.hold_version(tx, stored.tenant, stored.name) != previous:
            raise Conflict("Another version of this list has just come into force.")
        await _quarantined(tx.db, delivery_id, tenants)
        await tx.db.execute(
            "UPDATE list_deliveries SET status = 'in_force', decided_by = $2, added = $3, "
            "changed = $4, removed = $5, received_at = now() WHERE id = $1",
            *(delivery_id, actor, *counts.values()),
        )
        tx.audit(stored.tenant, stored.name, actor, "list.accepted", delivery=delivery_id)
        await _put_in_force(tx, stored, previous, counts, actor, row["received_at"])
    return Delivery(stored.name, stored.version, "in_force", row["entries"], counts, id=delivery_id)


async def discard(
    platform: Platform, delivery_id: str, actor: str, tenants: list[str] | None
) -> None:
    async with platform.transaction() as tx:
        row = await _quarantined(tx.db, delivery_id, tenants)
        tenant, name = row["tenant"], row["list"]
        await lists.hold_version(tx, tenant, name)
        await _quarantined(tx.db, delivery_id, tenants)
        await tx.db.execute(
            "UPDATE list_deliveries SET status = 'discarded', decided_by = $2 WHERE id = $1",
            *(delivery_id, actor),
        )
        tx.audit(tenant, name, actor, "list.discarded", delivery=delivery_id)
        await _resolve_quarantine_alert(tx, tenant, name)


async def withdraw(tx: Transaction, tenant: str, name: str, actor: str) -> None:
    """Stop screening against a list. Its versions stay on record."""
    version = await lists.hold_version(tx, tenant, name)
    if version is None:
        raise NotFound(f"No list named {name} is in force.")
    await tx.db.execute("DELETE FROM lists_in_force WHERE tenant = $1 AND list = $2", tenant, name)
    seq = await list_sequence.append(tx, tenant, name, None, version)
    _resolve_alerts(tx, tenant, name)
    tx.audit(tenant, name, actor, "list.withdrawn", version=version, seq=seq)


async def _compare(
    platform: Platform, stored: ListVersion, watchlist: Watchlist, previous: str | None
) -> tuple[dict[str, int], Causes]:
    everything = NO_CHANGES | {"added": len(watchlist.entries)}
    if previous is None:
        return everything, {}
    try:
        before = await lists.read_entries(platform.objects, stored._replace(version=previous))
    except ListsUnusable:
        before = None  # so every entry is rescreened
    changes = await asyncio.to_thread(compare_versions, before, watchlist)
    await store_changes(platform.objects, stored, previous, changes)
    if before is None:
        return everything, {"uncompared": "the version in force is damaged, and cannot be compared"}
    policy = (await platform.policies.in_force(stored.tenant)).monitoring
    causes = await asyncio.to_thread(content_faults, before, watchlist, changes, policy)
    return changes.counts(), causes


async def _was_replaced(platform: Platform, stored: ListVersion) -> bool:
    query = "SELECT true FROM list_changes WHERE (tenant, list, version) = ($1, $2, $3)"
    return bool(await platform.pool.fetchval(query, *stored))


async def _put_in_force(
    tx: Transaction,
    stored: ListVersion,
    previous: str | None,
    counts: dict[str, int],
    actor: str,
    received_at: datetime | None = None,
) -> None:
    tenant, name, version = stored
    # What arrived after an accepted version may hold newer entries, so it stays in view.
    await tx.db.execute(
        "UPDATE list_deliveries SET status = 'superseded' "
        "WHERE (tenant, list, status) = ($1, $2, 'quarantined') "
        "AND coalesce(received_at <= $3, true)",
        *(tenant, name, received_at),
    )
    await _resolve_quarantine_alert(tx, tenant, name)
    _resolve_alerts(tx, tenant, name)
    if seq := await lists.put_in_force(tx, stored):
        change = {"seq": seq, "version": version, "previous_version": previous, **counts}
        changes = previous and changes_path(stored, previous)
        tx.emit(tenant, name, ListChanged(list=name, changes=changes, **change))
        tx.audit(tenant, name, actor, "list.in_force", **change)


async def _resolve_quarantine_alert(tx: Transaction, tenant: str, name: str) -> None:
    query = "SELECT true FROM list_deliveries WHERE (tenant, list, status) = ($1, $2, $3)"
    if not await tx.db.fetchval(query, tenant, name, "quarantined"):
        alerts.resolve_alert(tx, tenant, "list_quarantined", name)


def _resolve_alerts(tx: Transaction, tenant: str, name: str) -> None:
    for kind in ("list_stale", "list_fetch_failed"):
        alerts.resolve_alert(tx, tenant, kind, name)


async def _record(tx: Transaction, origin: Origin, delivery: Delivery) -> Delivery:
    delivery = replace(delivery, id=new_id("delivery"))
    await tx.db.execute(
        RECORD,
        *(delivery.id, origin.tenant, delivery.list, delivery.version, delivery.status),
        *(delivery.causes, delivery.entries, *delivery.counts.values(), *delivery.age),
        origin.source,
    )
    return delivery


async def _quarantined(db: Any, delivery_id: str, tenants: list[str] | None) -> Any:
    row = await db.fetchrow(
        "SELECT * FROM list_deliveries WHERE id = $1 AND coalesce(tenant = ANY($2), true)",
        *(delivery_id, tenants),
    )
    if row is None:
        raise NotFound(f"There is no delivery {delivery_id}.")
    if row["status"] != "quarantined":
        raise Conflict(f"This delivery is no longer in quarantine: it is {row['status']}.")
    return row
