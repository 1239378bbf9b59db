"""Re-KYC: a case and an invitation when it falls due, and the book brought up to date after."""

from kyc_monitoring import book, risk
from kyc_monitoring.applications import DecidedApplication
from kyc_monitoring.book import Customer
from kyc_monitoring.cases import NAME, Cases, cases_of
from kyc_monitoring.graph import Evidence, Ruling
from kyc_monitoring.hits import raise_risk
from kyc_screening import Entry, Name, Subject, compare
from kyc_shared import alerts
from kyc_shared.events.customers import RenewalDue, RenewalRejected
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.monitoring.customers import add_subjects, ask_for_screening, read_subjects
from kyc_shared.parties import Party
from kyc_shared.platform import Platform

BATCH = 100
FAILED = "renewal_failed"

# $1 to $3 give the last day on which each tenant's customers of each tier fell due.
DUE = """
(SELECT c.id, 'renewal_document_expired' FROM (SELECT DISTINCT unnest($1::text[])) t(tenant),
 LATERAL (SELECT id FROM customers WHERE tenant = t.tenant AND document_expires_on <= $4
            AND offboarded_at IS NULL AND NOT renewing ORDER BY document_expires_on LIMIT $5) c)
UNION ALL
(SELECT c.id, 'renewal_periodic'
 FROM unnest($1::text[], $2::text[], $3::date[]) t(tenant, tier, day),
 LATERAL (SELECT id FROM customers WHERE tenant = t.tenant AND risk_tier = tier
            AND verified_on <= day AND offboarded_at IS NULL AND NOT renewing
          ORDER BY verified_on LIMIT $5) c)
LIMIT $5
"""


async def open_due(platform: Platform) -> None:
    while not platform.stopping.is_set():
        async with platform.transaction() as tx:
            await tx.lock(["renewals"])
            due = await _due(platform, tx)
            if not due:
                return
            async with cases_of(tx, due) as cases:
                # Asked again under the customers' locks: one of them may just have renewed.
                still_due = due.keys() & await _due(platform, tx)
                for customer in (await book.load(platform, tx, still_due)).values():
                    await invite(tx, cases, customer, due[customer.id], NAME)


async def _due(platform: Platform, tx: Transaction) -> dict[str, str]:
    """The reason code, by customer."""
    cutoffs = []
    for (tenant,) in await tx.db.fetch("SELECT tenant FROM rescreen_runs WHERE latest"):
        policy = (await platform.policies.in_force(tenant, tx.db)).monitoring
        for tier, interval in risk.renewal_intervals(policy).items():
            cutoffs.append((tenant, tier, (tx.now - interval).date()))
    if not cutoffs:
        return {}
    rows = await tx.db.fetch(DUE, *map(list, zip(*cutoffs, strict=True)), tx.now.date(), BATCH)
    return {row[0]: row[1] for row in reversed(rows)}


async def invite(
    tx: Transaction, cases: Cases, customer: Customer, reason: str, actor: str
) -> None:
    customer.renewal += 1
    await tx.db.execute(
        "UPDATE customers SET renewing = true, renewal = $2 WHERE id = $1",
        *(customer.id, customer.renewal),
    )
    due = RenewalDue(reference=customer.reference, renewal=customer.renewal)
    tx.emit(customer.tenant, customer.id, due)
    tx.audit(customer.tenant, customer.id, actor, "customer.renewal_due", cause=reason, **dict(due))
    if not cases.find(customer.id, "renewal"):
        await _present(cases, customer, reason)


async def note_application(
    tx: Transaction, cases: Cases, customer: Customer, new: DecidedApplication
) -> None:
    known = await read_subjects(customer.box, customer.subjects)
    if not isinstance(new.event, RenewalRejected):
        await _note_approval(tx, cases, customer, known, new)
        return
    # Whoever it named is screened as the customer, so that a match reaches the open account.
    if new.event.had_hits:
        await _monitor(tx, customer, [*known, *new.parties])
    detail = {"application": new.box.owner}
    tx.audit(customer.tenant, customer.id, NAME, "customer.renewal_rejected", **detail)
    await _present(cases, customer, "renewal_rejected")


async def _note_approval(
    tx: Transaction, cases: Cases, customer: Customer, known: list[Party], new: DecidedApplication
) -> None:
    """A renewal that names someone else renews nothing, and both are screened from then on."""
    same = is_same_party(known[0].subject, new.parties[0].subject)
    # It speaks only for the roles that it declares, so an imported signatory stays.
    declared = {party.role for party in new.parties}
    others = [party for party in known[1:] if party.role not in declared]
    await _monitor(tx, customer, [*new.parties, *others] if same else [*known, *new.parties])
    for hit in new.verdicts():
        # What monitoring has open or confirmed is for its own case to settle.
        if hit.id not in customer.hits or customer.hits[hit.id].status == "lapsed":
            customer.hits[hit.id] = hit
            book.save_hit(tx, customer.tenant, customer.id, hit)
    if any(hit.status == "confirmed" for hit in customer.hits.values()):
        customer.risk_tier = "high"
    elif same:
        customer.risk_tier = new.risk_tier
    await tx.db.execute(
        "UPDATE customers SET risk_tier = $2, document_expires_on = $3, renewing = true "
        "WHERE id = $1",
        *(customer.id, customer.risk_tier, new.document_expires_on),
    )
    if same:
        await _renewed(tx, customer, NAME, application=new.box.owner)
        await cases.settle(customer.id, "renewal", "approved")
    else:
        detail = {"application": new.box.owner}
        tx.audit(customer.tenant, customer.id, NAME, "customer.renewal_differs", **detail)
        await _present(cases, customer, "renewal_details_differ")


async def note_ruling(tx: Transaction, customer: Customer, ruling: Ruling, case_id: str) -> None:
    """An approval vouches for the customer as a renewal would. A rejection restricts nothing."""
    person = ruling.decision.deciders[-1].person
    if ruling.decision.decision == "approve":
        await _renewed(tx, customer, person, case=case_id)
    elif ruling.decision.decision == "reject" and customer.active:
        await raise_risk(tx, customer, person, FAILED)
        alerts.raise_alert(tx, customer.tenant, FAILED, customer.id, reference=customer.reference)


def is_same_party(known: Subject, new: Subject) -> bool:
    was, now = known.birth, new.birth
    if was and now and not was.earliest <= now.earliest <= was.latest:
        return False
    entry = Entry("known", (Name(known.name),), known.type)
    return compare(Subject(new.name, new.type), entry) is not None


async def _monitor(tx: Transaction, customer: Customer, parties: list[Party]) -> None:
    customer.subjects = add_subjects(customer.box, dict.fromkeys(parties))
    query = "UPDATE customers SET subjects = $2 WHERE id = $1"
    await tx.db.execute(query, customer.id, customer.subjects)
    ask_for_screening(tx, customer.tenant, customer.id, customer.subjects)


async def _renewed(tx: Transaction, customer: Customer, actor: str, **detail: str) -> None:
    await tx.db.execute(
        "UPDATE customers SET renewing = false, renewed = true, verified_on = $2, "
        "document_expires_on = CASE WHEN document_expires_on > $2 THEN document_expires_on END "
        "WHERE id = $1",
        *(customer.id, tx.now.date()),
    )
    alerts.resolve_alert(tx, customer.tenant, FAILED, customer.id)
    detail |= {"risk_tier": customer.risk_tier}
    tx.audit(customer.tenant, customer.id, actor, "customer.renewed", **detail)


async def _present(cases: Cases, customer: Customer, reason: str) -> None:
    evidence = Evidence(
        reason_codes=[reason], inputs=customer.case_inputs, reference=customer.reference
    )
    await cases.present(customer.tenant, customer.id, "renewal", evidence)
