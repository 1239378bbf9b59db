"""Reads decided applications, and puts approved applicants into the book."""

from dataclasses import dataclass
from datetime import date

from kyc_monitoring import book, risk
from kyc_monitoring.book import KnownHit
from kyc_monitoring.cases import NAME
from kyc_shared.application import Application, DocumentHolder
from kyc_shared.events import Event
from kyc_shared.events.accounts import RiskTier
from kyc_shared.events.customers import CustomerApproved, RenewalRejected
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.monitoring.customers import add_subjects, ask_for_screening
from kyc_shared.parties import Party, parties_of
from kyc_shared.platform import Platform
from kyc_shared.vault import Box

Decided = CustomerApproved | RenewalRejected


@dataclass(frozen=True)
class DecidedApplication:
    """What an application says of its customer."""

    box: Box  # the application's
    event: Decided
    reference: str
    parties: list[Party]
    risk_tier: RiskTier
    document_expires_on: date | None

    def verdicts(self) -> list[KnownHit]:
        """An approval can have confirmed only a PEP."""
        return [
            KnownHit(id_, "pep", "confirmed")
            if verdict == "true_match"
            else KnownHit(id_, "sanction", "cleared")
            for id_, verdict in self.event.outcome.hit_verdicts.items()
        ]


async def read(
    platform: Platform, tx: Transaction, events: list[Event[Decided]]
) -> list[DecidedApplication]:
    """One for each application that has not been erased, with one query for all their records."""
    refs = [[e.data.outcome.inputs.details, *e.data.outcome.holders] for e in events]
    wanted = [
        (e.tenant, e.subject, ref) for e, own in zip(events, refs, strict=True) for ref in own
    ]
    boxes = iter(await platform.vault.open_many(list(wanted), tx.db))
    found = []
    for event, own in zip(events, refs, strict=True):
        opened = [(box, ref) for ref in own if (box := next(boxes))]
        if not opened:
            continue
        details, *named = [await box.record(ref) for box, ref in opened]
        application, outcome = Application.model_validate(details), event.data.outcome
        holders = [DocumentHolder.model_validate(holder) for holder in named]
        parties = parties_of(application, holders)
        policy = (await platform.policies.in_force(event.tenant, tx.db)).monitoring
        approval = "automatic" if outcome.automatic else "analyst"
        countries = _countries(application, parties)
        tier = outcome.risk_tier or risk.tier_of(policy, outcome.inputs.kind, approval, countries)
        expiry = holders[-1].expires_on if holders else None
        box, reference = opened[0][0], application.reference
        found.append(DecidedApplication(box, event.data, reference, parties, tier, expiry))
    return found


def _countries(application: Application, parties: list[Party]) -> list[str | None]:
    party, company = application.applicant or application.company, application.company
    return [
        party.address.country if party and party.address else None,
        company.country if company else None,
        *(country for each in parties for country in each.subject.nationalities),
    ]


def enrol(tx: Transaction, approval: DecidedApplication) -> None:
    """The customer has the application's ID and key, so its hits keep their IDs and verdicts."""
    box, outcome = approval.box, approval.event.outcome
    subjects = add_subjects(box, approval.parties)
    box.store(tx)
    tx.write(
        book.ADD,
        *(box.owner, box.tenant, approval.reference, outcome.inputs.kind),
        *(outcome.inputs.model_dump(mode="json"), subjects, outcome.account_number),
        *(approval.risk_tier, outcome.at.date(), approval.document_expires_on),
    )
    for hit in approval.verdicts():
        book.save_hit(tx, box.tenant, box.owner, hit)
    ask_for_screening(tx, box.tenant, box.owner, subjects)
    tx.audit(box.tenant, box.owner, NAME, "customer.added", risk_tier=approval.risk_tier)
