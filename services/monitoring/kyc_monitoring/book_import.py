"""Brings an existing book's customers into ours. It is safe to repeat, and opens no account."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from asyncpg import Record

from kyc_monitoring import book, risk
from kyc_monitoring.book_file import BookRow
from kyc_screening import Subject
from kyc_shared.ids import new_id
from kyc_shared.loops import through_outages
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.monitoring.customers import add_subjects, ask_for_screening, read_subjects
from kyc_shared.parties import Party
from kyc_shared.platform import Platform
from kyc_shared.policy.monitoring import MonitoringPolicy
from kyc_shared.vault import Box

BATCH = 2000
OUTCOMES = ("added", "changed", "unchanged", "offboarded")
FIELDS = ("risk_tier", "account_number", "verified_on", "document_expires_on")

KNOWN = """
SELECT c.*, inputs IS NOT NULL OR renewed AS onboarded,
       EXISTS (SELECT FROM customer_hits WHERE customer_id = c.id AND status = 'confirmed')
       OR c.id IN (SELECT subject FROM open_alerts WHERE tenant = $1 AND kind = 'renewal_failed')
       AS found_high_risk
FROM unnest($2::text[]) t(wanted), LATERAL (
    SELECT * FROM customers WHERE tenant = $1 AND reference = wanted
    ORDER BY erased, inputs IS NOT NULL LIMIT 1 FOR UPDATE) c
"""

UPDATE = """
UPDATE customers c
SET subjects = t.subjects, kind = t.kind, risk_tier = t.risk_tier,
    account_number = t.account_number, verified_on = t.verified_on,
    document_expires_on = t.document_expires_on,
    renewing = c.renewing AND c.offboarded_at IS NULL, offboarded_at = NULL
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::date[], $7::date[])
     AS t(id, subjects, kind, risk_tier, account_number, verified_on, document_expires_on)
WHERE c.id = t.id
"""


@dataclass
class Import:
    platform: Platform
    tenant: str
    actor: str
    dry_run: bool = False
    reinstate: bool = False  # whether an offboarded customer in the file becomes active again
    id: str = field(default_factory=lambda: new_id("import"))

    async def run(self, rows: Sequence[BookRow], advance: Callable[[int], object]) -> Counter[str]:
        """How many had each outcome, and how many of the added are due for re-KYC at once."""
        counts = Counter(dict.fromkeys((*OUTCOMES, "renewals_due"), 0))
        for start in range(0, len(rows), BATCH):
            batch = rows[start : start + BATCH]
            counts.update(await through_outages(self._batch, batch))
            advance(len(batch))
        return counts

    async def _batch(self, rows: Sequence[BookRow]) -> Counter[str]:
        counts, vault = Counter[str](), self.platform.vault
        policy = (await self.platform.policies.in_force(self.tenant)).monitoring
        async with self.platform.transaction() as tx:
            await tx.lock([f"book-import/{self.tenant}"])
            found = await tx.db.fetch(KNOWN, self.tenant, [row.reference for row in rows])
            wanted = [(self.tenant, each["id"], each["subjects"]) for each in found]
            boxes = await vault.open_many(list(wanted), tx.db)
            known = {each["reference"]: (each, box) for each, box in zip(found, boxes, strict=True)}
            for row in rows:
                customer, box = known.get(row.reference, (None, None))
                if customer and customer["offboarded_at"] and not self.reinstate:
                    counts["offboarded"] += 1
                elif customer and box:
                    counts[await self._update(tx, row, customer, box)] += 1
                else:
                    counts["added"] += 1
                    counts["renewals_due"] += self._add(tx, row, policy)
            if not self.dry_run:
                tx.audit(self.tenant, self.id, self.actor, "customers.imported", **counts)
        return counts

    def _add(self, tx: Transaction, row: BookRow, policy: MonitoringPolicy) -> bool:
        """Whether the customer is due for re-KYC already."""
        countries = [row.country, *(c for each in row.parties for c in each.subject.nationalities)]
        tier = row.risk_tier or risk.tier_of(policy, row.kind, "import", countries)
        today, expiry = tx.now.date(), row.document_expires_on
        if not self.dry_run:
            box = self.platform.vault.create(self.tenant, new_id("cus"))
            subjects = add_subjects(box, row.parties)
            box.store(tx)
            tx.write(
                book.ADD,
                *(box.owner, self.tenant, row.reference, row.kind, None, subjects),
                *(row.account_number, tier, row.verified_on or today, expiry),
            )
            ask_for_screening(tx, self.tenant, box.owner, subjects)
        overdue = (
            row.verified_on and row.verified_on + risk.renewal_intervals(policy)[tier] <= today
        )
        return bool(overdue or (expiry and expiry <= today))

    async def _update(self, tx: Transaction, row: BookRow, customer: Record, box: Box) -> str:
        subjects, fields = customer["subjects"], _merged_fields(row, customer)
        known = await read_subjects(box, subjects)
        parties = _with_news(known, row.parties) if customer["onboarded"] else row.parties
        changed = [name for name in FIELDS if fields[name] != customer[name]]
        changed += ["subjects"] * (parties != known) + ["status"] * bool(customer["offboarded_at"])
        if changed and not self.dry_run:
            if "subjects" in changed or "status" in changed:
                subjects = add_subjects(box, parties)
                box.store(tx)
                ask_for_screening(tx, self.tenant, box.owner, subjects)
            kind = customer["kind"] if customer["onboarded"] else row.kind
            tx.write(UPDATE, box.owner, subjects, kind, *(fields[name] for name in FIELDS))
            detail = {"fields": changed, "risk_tier": fields["risk_tier"], "import": self.id}
            tx.audit(self.tenant, box.owner, self.actor, "customer.changed", **detail)
        return "changed" if changed else "unchanged"


def _merged_fields(row: BookRow, customer: Record) -> dict[str, Any]:
    """An empty cell changes nothing, and an old export undoes no renewal and no finding."""
    fields = {name: getattr(row, name) or customer[name] for name in FIELDS}
    if customer["found_high_risk"]:
        fields["risk_tier"] = "high"
    if customer["onboarded"]:
        fields["verified_on"] = max(fields["verified_on"], customer["verified_on"])
        if fields["document_expires_on"] and fields["document_expires_on"] <= fields["verified_on"]:
            fields["document_expires_on"] = customer["document_expires_on"]
    return fields


def _with_news(known: list[Party], given: list[Party]) -> list[Party]:
    """What was verified here stays as it is, so that its cleared hits stay cleared."""
    news = [new for new in given if not any(_covers(old.subject, new.subject) for old in known)]
    return [*known, *news]


def _covers(old: Subject, new: Subject) -> bool:
    return (
        old.name.casefold() == new.name.casefold()
        and new.date_of_birth in (None, old.date_of_birth)
        and set(new.nationalities) <= set(old.nationalities)
        and set(new.identifiers) <= set(old.identifiers)
    )
