"""Claims: exclusive, and they expire."""

from datetime import timedelta

from kyc_review.cases import DECIDABLE, Case, read_case
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict, Forbidden
from kyc_shared.platform import Platform


async def claim(platform: Platform, caller: Caller, case_id: str) -> Case:
    """Take a case, or renew one's own claim on it."""
    minutes = (await platform.policies.in_force(caller.tenant)).review.claim_minutes
    async with platform.transaction() as tx:
        case = await read_case(tx.db, caller.tenant, case_id, lock=True)
        if case.status not in DECIDABLE:
            raise Conflict(f"This case is {case.status.replace('_', ' ')}, and cannot be claimed.")
        if case.claimed_by not in (None, caller.person):
            raise Conflict(f"{case.claimed_by} holds this case.")
        if first := case.first_approval:
            if first.deciders[0].person == caller.person:
                raise Forbidden("The second approval must come from another person.")
            if caller.role != "senior":
                raise Forbidden("The second approval must come from a senior.")
        expires_at = tx.now + timedelta(minutes=minutes)
        await tx.db.execute(
            "UPDATE cases SET claimed_by = $2, claim_expires_at = $3 WHERE id = $1",
            *(case.id, caller.person, expires_at),
        )
        tx.audit(case.tenant, case.subject, caller.person, "case.claimed", case=case.id)
    return case.model_copy(update={"claimed_by": caller.person, "claim_expires_at": expires_at})
