"""Reads the customer book, and takes the changes to it that need no thread."""

from collections.abc import Iterable
from typing import Any, Literal

from kyc_screening import Subject
from kyc_shared import alerts
from kyc_shared.auth import Caller
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Conflict, NotFound
from kyc_shared.events.restrictions import RestrictionReviewed
from kyc_shared.hits import CaseHit
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.parties import Party
from kyc_shared.platform import Platform
from kyc_shared.vault import Box

Review = Literal["release", "reopen"]
View = Literal["all", "restricted", "offboarded"]
VIEWS: dict[View, str] = {
    "all": "true",
    "restricted": "restricted",
    "offboarded": "offboarded_at IS NOT NULL",
}

CUSTOMERS = """
SELECT c.*, s.screened_through, CASE WHEN s.screened_through IS NOT NULL THEN s.screened_at END
       AS screened_in_full_at
FROM customer_statuses c LEFT JOIN customer_screenings s USING (id)
"""

# With no subjects, the shard's worker forgets the customer.
ASK_FOR_SCREENING = """
INSERT INTO customer_screenings AS s (id, tenant, subjects)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) ORDER BY 1
ON CONFLICT (id) DO UPDATE
SET subjects = excluded.subjects, run = 0, screened_through = NULL, held = false,
    screened_at = CASE WHEN s.run = 0 THEN s.screened_at ELSE now() END
"""

RELEASE_OBSTACLE = """
SELECT CASE
WHEN EXISTS (SELECT FROM customer_hits WHERE customer_id = $1 AND kind = 'sanction'
               AND status IN ('open', 'confirmed') AND NOT delisted) THEN 'listed'
WHEN EXISTS (SELECT FROM customer_screenings WHERE id = $1 AND subjects IS NOT NULL
               AND (held OR screened_through IS NULL)) THEN 'uncovered' END
"""
OBSTACLES = {
    "listed": "A sanctions match that is still listed stands against this customer. "
    "If it is wrong, reopen it, for two people to clear.",
    "uncovered": "This customer waits to be screened, or has a hit in a rescreen that is held.",
}


async def release_obstacle(db: Connection, customer_id: str) -> str | None:
    """Why the customer's account may not be released now."""
    return OBSTACLES.get(await db.fetchval(RELEASE_OBSTACLE, customer_id))


def add_subjects(box: Box, parties: Iterable[Party]) -> str:
    """The customer comes first, then their documents' holders and related parties."""
    return box.add("subjects", [(role, subject.pack().decode()) for role, subject in parties])


async def read_subjects(box: Box, ref: str) -> list[Party]:
    return [Party(role, Subject.unpack(packed)) for role, packed in await box.record(ref)]


def ask_for_screening(tx: Transaction, tenant: str, customer_id: str, subjects: str | None) -> None:
    """The customer is not covered until they have been screened against every list in full."""
    tx.write(ASK_FOR_SCREENING, customer_id, tenant, subjects, key=customer_id)


async def find(db: Pool | Connection, tenant: str, id_or_reference: str) -> dict[str, Any]:
    row = await db.fetchrow(
        f"{CUSTOMERS} WHERE c.tenant = $1 AND (c.id = $2 OR reference = $2) "
        "ORDER BY c.id = $2 DESC, created_at DESC LIMIT 1",
        *(tenant, id_or_reference),
    )
    if row is None:
        raise NotFound(f"There is no customer {id_or_reference}.")
    return dict(row)


async def page(
    pool: Pool, tenant: str, view: View, prefix: str, after: str, limit: int
) -> list[dict[str, Any]]:
    """Customers in order of reference, from the one after the customer whose ID is `after`."""
    start = await pool.fetchval(
        "SELECT reference FROM customers WHERE id = $1 AND tenant = $2", after, tenant
    )
    rows = await pool.fetch(
        f"{CUSTOMERS} WHERE c.tenant = $1 AND {VIEWS[view]} AND reference >= $2 "
        "AND reference < $3 AND (reference, c.id) > ($2, $4) ORDER BY reference, c.id LIMIT $5",
        *(tenant, max(prefix, start or ""), f"{prefix}\U0010ffff", after if start else "", limit),
    )
    return [dict(row) for row in rows]


async def details(platform: Platform, tenant: str, key: str, reader: str) -> dict[str, Any]:
    """A customer with their subjects, hits, cases and restrictions. It reads the vault."""
    async with platform.transaction() as tx:
        customer = await find(tx.db, tenant, key)
        id_, subjects, hits = customer["id"], [], []
        if customer["status"] != "erased":
            box = await platform.vault.open(tenant, id_, customer["subjects"], db=tx.db)
            subjects = list(map(_describe, await read_subjects(box, customer["subjects"])))
            for status, delisted, record in await tx.db.fetch(
                "SELECT status, delisted, record FROM customer_hits "
                "WHERE customer_id = $1 AND record IS NOT NULL ORDER BY updated_at DESC",
                id_,
            ):
                hit = CaseHit.model_validate(await box.record(record))
                hits.append({**hit.model_dump(), "status": status, "delisted": delisted})
            tx.audit(tenant, id_, reader, "vault.read", what="customer")
        cases = await tx.db.fetch(
            "SELECT id, kind, status, snapshot ->> 'outcome' AS outcome, opened_at FROM cases "
            "WHERE subject = $1 AND tenant = $2 ORDER BY opened_at DESC",
            *(id_, tenant),
        )
        instructions = await tx.db.fetch(
            "SELECT action, idempotency_key, requested_at, applied_at FROM restrictions "
            "WHERE customer_id = $1 ORDER BY sequence DESC",
            id_,
        )
        releasable = customer["restricted"] and not await release_obstacle(tx.db, id_)
    return customer | {
        "subjects": subjects,
        "hits": hits,
        "cases": list(map(dict, cases)),
        "restrictions": list(map(dict, instructions)),
        "releasable": releasable,
    }


def _describe(party: Party) -> dict[str, Any]:
    subject = party.subject
    born = str(subject.date_of_birth) if subject.date_of_birth else None
    return {"role": party.role, **subject._asdict(), "date_of_birth": born}


async def offboard(tx: Transaction, tenant: str, key: str, actor: str) -> dict[str, Any]:
    """Stop monitoring a customer. A case with a hit stays open, and a restriction stays."""
    id_ = (await find(tx.db, tenant, key))["id"]
    if await tx.db.fetchval(
        "UPDATE customers SET offboarded_at = now() WHERE id = $1 AND offboarded_at IS NULL "
        "RETURNING true",
        id_,
    ):
        ask_for_screening(tx, tenant, id_, None)
        alerts.resolve_alert(tx, tenant, "renewal_failed", id_)
        tx.audit(tenant, id_, actor, "customer.offboarded")
    return await find(tx.db, tenant, id_)


async def review_restriction(
    platform: Platform,
    caller: Caller,
    key: str,
    action: Review,
    justification: str,
) -> str:
    """Ask monitoring, which checks again, to release or reopen. Returns the customer's ID."""
    async with platform.transaction() as tx:
        customer = await find(tx.db, caller.tenant, key)
        if not customer["restricted"]:
            raise Conflict("This customer's account is not restricted.")
        if action == "release" and (obstacle := await release_obstacle(tx.db, customer["id"])):
            raise Conflict(obstacle)
        box = await platform.vault.open(caller.tenant, customer["id"], db=tx.db)
        words = box.add("justification", {"justification": justification})
        box.store(tx)
        request = RestrictionReviewed(action=action, person=caller.person, justification=words)
        tx.emit(caller.tenant, customer["id"], request)
    return box.owner
