"""Customers as monitoring works on them: their row, their box in the vault and their hits."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from kyc_shared.events.accounts import RiskTier
from kyc_shared.events.applications import Inputs
from kyc_shared.hits import CaseHit
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform
from kyc_shared.vault import Box

# A lapsed hit ended while its entry was off the list, so it opens again if the entry comes back.
HitStatus = Literal["open", "cleared", "confirmed", "lapsed"]

ADD = """
INSERT INTO customers (id, tenant, reference, kind, inputs, subjects, account_number, risk_tier,
                       verified_on, document_expires_on)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::jsonb[], $6::text[],
                     $7::text[], $8::text[], $9::date[], $10::date[])
"""

LOAD = """
SELECT id, tenant, reference, kind, inputs, subjects, account_number, risk_tier, verified_on,
       renewal, renewing, restricted, offboarded_at IS NULL AS active
FROM customers WHERE id = ANY($1)
"""

SAVE_HIT = """
INSERT INTO customer_hits (customer_id, id, tenant, kind, status, delisted, record)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bool[],
                     $7::text[])
ON CONFLICT (customer_id, id) DO UPDATE
SET kind = excluded.kind, status = excluded.status, delisted = excluded.delisted,
    record = excluded.record, updated_at = now()
"""

ADD_LOOKUP = """
INSERT INTO vault_lookups (hash, owner, tenant, kind)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) ON CONFLICT DO NOTHING
"""


@dataclass
class KnownHit:
    id: str
    kind: str
    status: HitStatus
    delisted: bool = False
    # A verdict from onboarding names only the hit's ID. The rest comes when it is found again.
    record: str | None = None
    details: CaseHit | None = None

    @property
    def stands(self) -> bool:
        return self.status in ("open", "confirmed")


@dataclass
class Customer:
    id: str
    tenant: str
    reference: str
    kind: Literal["person", "company"]
    inputs: dict[str, object] | None
    subjects: str
    account_number: str | None
    risk_tier: RiskTier
    verified_on: date
    renewal: int
    renewing: bool
    restricted: bool
    active: bool
    box: Box
    hits: dict[str, KnownHit] = field(default_factory=dict)

    @property
    def case_inputs(self) -> Inputs:
        """The original application or, for an imported customer, what was imported."""
        imported = {"kind": self.kind, "details": self.subjects, "documents": {}}
        return Inputs.model_validate(self.inputs or imported)


def save_hit(tx: Transaction, tenant: str, customer_id: str, hit: KnownHit) -> None:
    row = (customer_id, hit.id, tenant, hit.kind, hit.status, hit.delisted, hit.record)
    tx.write(SAVE_HIT, *row, key=(customer_id, hit.id))


async def load(platform: Platform, tx: Transaction, ids: Iterable[str]) -> dict[str, Customer]:
    """These customers by ID, without the erased. Hold their subjects' locks first."""
    ids = list(ids)
    if not ids:
        return {}
    rows = await tx.db.fetch(LOAD, ids)
    boxes = await platform.vault.open_many([(r["tenant"], r["id"], None) for r in rows], tx.db)
    customers = {
        row["id"]: Customer(**row, box=box) for row, box in zip(rows, boxes, strict=True) if box
    }
    hits = await tx.db.fetch(
        "SELECT tenant, customer_id, record, id, kind, status, delisted FROM customer_hits "
        "WHERE customer_id = ANY($1)",
        list(customers),
    )
    records = await platform.vault.open_many([(row[0], row[1], row[2]) for row in hits], tx.db)
    for (_, customer_id, record, id_, kind, status, delisted), box in zip(
        hits, records, strict=True
    ):
        details = CaseHit.model_validate(await box.record(record)) if box and record else None
        customers[customer_id].hits[id_] = KnownHit(id_, kind, status, delisted, record, details)
    return customers
