"""A customer's hits: which are new, which have been delisted, and what a decision does to them."""

from collections.abc import Callable
from dataclasses import dataclass

from kyc_monitoring import book, restrictions
from kyc_monitoring.book import Customer, HitStatus, KnownHit
from kyc_monitoring.cases import NAME, Cases
from kyc_monitoring.graph import Evidence, Ruling
from kyc_shared import alerts
from kyc_shared.events.checks import CheckResult, HitRef, Screening
from kyc_shared.events.restrictions import RestrictionReviewed
from kyc_shared.hits import HIT_REASONS, CaseHit
from kyc_shared.keyring import Keyring
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.monitoring.customers import release_obstacle
from kyc_shared.platform import Platform

LISTED_ENTRY = "listed_entry"
RELEASABLE = "restriction_releasable"
DELISTED_NOTE = "This entry has since been removed from its list. "

# Whether a hit's entry is on its list, or None if this screening cannot tell.
Listed = Callable[[CaseHit], bool | None]


def entry_hash(keyring: Keyring, list_name: str, entry_id: str) -> str:
    """How a delisting finds its customers. Which entry a customer matches is personal data."""
    return keyring.hash(LISTED_ENTRY, list_name, entry_id)


@dataclass(frozen=True)
class Desk:
    """Works on customers whose subjects this transaction holds."""

    platform: Platform
    tx: Transaction
    cases: Cases

    async def note_screening(
        self, customer: Customer, found: list[CaseHit], listed: Listed, screening: Screening
    ) -> None:
        changed = [self._note_found(customer, hit) for hit in found]
        for known in customer.hits.values():
            if known.stands and known.details:
                delisted = {True: False, False: True, None: known.delisted}[listed(known.details)]
                if delisted != known.delisted:
                    known.delisted = delisted
                    self._set(customer, known, known.status)
                    action = "hit.delisted" if delisted else "hit.relisted"
                    self.tx.audit(customer.tenant, customer.id, NAME, action, hit=known.id)
                    changed.append(True)
        if any(changed):
            await self._follow_up(customer, screening)

    async def note_ruling(self, customer: Customer, ruling: Ruling, case_id: str) -> None:
        person = ruling.decision.deciders[-1].person
        for hit in (customer.hits[each.id] for each in ruling.cleared):
            self._set(customer, hit, "lapsed" if hit.delisted else "cleared")
        for hit in (customer.hits[each.id] for each in ruling.confirmed):
            self._set(customer, hit, "confirmed")
        if ruling.confirmed:
            await raise_risk(self.tx, customer, person, "confirmed_match")
        if any(hit.kind != "pep" for hit in ruling.confirmed):
            await restrictions.instruct(
                self.platform, self.tx, customer, "restricted", person, case=case_id
            )
        await self._follow_up(customer, None)

    async def review_restriction(self, customer: Customer, request: RestrictionReviewed) -> bool:
        """Whether the request stands. Nothing that is still listed is released by one person."""
        standing = [hit for hit in customer.hits.values() if hit.stands and hit.kind != "pep"]
        confirmed = [hit for hit in standing if hit.status == "confirmed" and hit.details]
        detail = {"justification": request.justification}
        if request.action == "reopen":
            for hit in confirmed:
                self._set(customer, hit, "open")
            self.tx.audit(customer.tenant, customer.id, request.person, "hits.reopened", **detail)
        elif await self._releasable(customer):
            for hit in confirmed:
                self._set(customer, hit, "lapsed")
            await restrictions.instruct(
                self.platform, self.tx, customer, "released", request.person, **detail
            )
        else:
            return False
        await self._follow_up(customer, None)
        return True

    async def _releasable(self, customer: Customer) -> bool:
        await self.tx.flush()
        return await release_obstacle(self.tx.db, customer.id) is None

    def _note_found(self, customer: Customer, hit: CaseHit) -> bool:
        """Whether this is news for an analyst."""
        known = customer.hits.setdefault(hit.id, KnownHit(hit.id, hit.kind, "lapsed"))
        new = known.status == "lapsed"
        if new or known.record is None:
            known.kind, known.details, known.delisted = hit.kind, hit, False
            known.record = customer.box.add("hit", hit)
            self._set(customer, known, "open" if new else known.status)
            lookup = entry_hash(self.platform.keyring, hit.list, hit.entry_id)
            self.tx.write(book.ADD_LOOKUP, lookup, customer.id, customer.tenant, LISTED_ENTRY)
        return new

    async def _follow_up(self, customer: Customer, screening: Screening | None) -> None:
        """Bring the customer's case and alert into line with their hits."""
        standing = [hit for hit in customer.hits.values() if hit.stands]
        if waiting := [hit for hit in standing if hit.status == "open"]:
            evidence = await self._evidence(customer, waiting, screening)
            await self.cases.present(customer.tenant, customer.id, "hits", evidence)
        if customer.restricted and all(hit.delisted for hit in standing if hit.kind != "pep"):
            alerts.raise_alert(
                self.tx, customer.tenant, RELEASABLE, customer.id, reference=customer.reference
            )
        else:
            alerts.resolve_alert(self.tx, customer.tenant, RELEASABLE, customer.id)

    async def _evidence(
        self, customer: Customer, waiting: list[KnownHit], screening: Screening | None
    ) -> Evidence:
        shown = [
            hit.details.model_copy(update={"why": DELISTED_NOTE * hit.delisted + hit.details.why})
            for hit in waiting
            if hit.details
        ]
        shown.sort(key=lambda hit: (-hit.score, hit.id))
        delisted = sorted(hit.id for hit in waiting if hit.delisted)
        reasons = sorted({HIT_REASONS[hit.kind] for hit in shown}) + ["entry_delisted"] * bool(
            delisted
        )
        policy = await self.platform.policies.in_force(customer.tenant, self.tx.db)
        result = CheckResult(
            check="sanctions",
            status="inconclusive",
            reason_codes=reasons,
            evidence={"hits": customer.box.add("hits", [hit.model_dump() for hit in shown])},
            provider=NAME,
            hits=[HitRef(id=hit.id, kind=hit.kind) for hit in shown],
            screening=screening or await self._last_screening(customer),
            attempt=1,
            inputs_digest=customer.subjects,
            policy_version=policy.version,
            completed_at=self.tx.now,
        )
        return Evidence(
            reason_codes=reasons,
            checks=[result],
            delisted=delisted,
            inputs=customer.case_inputs,
            reference=customer.reference,
        )

    async def _last_screening(self, customer: Customer) -> Screening:
        """The one behind the customer's last case, for hits that come back without a new one."""
        found = await self.tx.db.fetchval(
            "SELECT evidence #> '{checks,0,screening}' FROM monitoring_cases "
            "WHERE subject = $1 AND concern = 'hits' ORDER BY id DESC LIMIT 1",
            customer.id,
        )
        return Screening.model_validate(found)

    def _set(self, customer: Customer, hit: KnownHit, status: HitStatus) -> None:
        hit.status = status
        book.save_hit(self.tx, customer.tenant, customer.id, hit)


async def raise_risk(tx: Transaction, customer: Customer, actor: str, cause: str) -> None:
    if customer.risk_tier != "high":
        await tx.db.execute("UPDATE customers SET risk_tier = 'high' WHERE id = $1", customer.id)
        detail = {"tier": "high", "previous": customer.risk_tier, "cause": cause}
        tx.audit(customer.tenant, customer.id, actor, "customer.risk_raised", **detail)
        customer.risk_tier = "high"
