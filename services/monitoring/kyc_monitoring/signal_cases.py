"""Turns the stream windows' signals into cases."""

from kyc_monitoring import book
from kyc_monitoring.cases import Cases
from kyc_monitoring.graph import Evidence
from kyc_shared.events import Event
from kyc_shared.events.checks import CheckResult
from kyc_shared.events.signals import SignalRaised
from kyc_shared.ids import digest
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

LOOKUP = "signal_case"

# The case belongs to the application that already has an open one for this value, or else to the
# earliest that has not been erased.
OWNER = """
SELECT a.id, a.inputs
FROM (SELECT owner, 0::bigint FROM vault_lookups l JOIN monitoring_cases c ON c.subject = l.owner
      WHERE hash = $1 AND concern = 'signals' AND interrupt_id IS NOT NULL
      UNION ALL SELECT * FROM unnest($2::text[]) WITH ORDINALITY) t(id, position)
JOIN application_statuses a ON a.id = t.id AND a.tenant = $3
JOIN vault_keys k ON k.owner = a.id
ORDER BY position LIMIT 1
"""

ALREADY_SHOWN = """
SELECT true FROM monitoring_cases WHERE subject = $1 AND concern = 'signals'
  AND evidence -> 'reason_codes' ? $2 AND evidence #> '{checks,0,linked}' ?& $3
"""


async def note_signal(
    platform: Platform, tx: Transaction, cases: Cases, event: Event[SignalRaised]
) -> None:
    signal, tenant = event.data, event.tenant
    lookup, reason = digest([LOOKUP, signal.value]), f"shared_{signal.kind}"
    found = await tx.db.fetchrow(OWNER, lookup, signal.applications, tenant)
    if found is None:
        return
    owner, inputs = found
    await cases.hold([owner])
    reasons, linked = {reason}, set(signal.applications) - {owner}
    # A restart can repeat a signal, even one whose case has been closed.
    if await tx.db.fetchval(ALREADY_SHOWN, owner, reason, list(linked)):
        return
    if case := cases.find(owner, "signals"):
        reasons.update(case.evidence.reason_codes)
        linked.update(case.evidence.checks[0].linked)
    result = CheckResult(
        check="identity",
        status="inconclusive",
        reason_codes=sorted(reasons),
        provider="signals",
        linked=sorted(linked),
        attempt=1,
        inputs_digest=digest(sorted(linked)),
        policy_version=(await platform.policies.in_force(tenant, tx.db)).version,
        completed_at=tx.now,
    )
    evidence = Evidence(reason_codes=result.reason_codes, checks=[result], inputs=inputs)
    await cases.present(tenant, owner, "signals", evidence)
    tx.write(book.ADD_LOOKUP, lookup, owner, tenant, LOOKUP)
