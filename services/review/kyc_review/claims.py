"""Claims: exclusive, and they expire."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from kyc_review.cases import Case, read_case
from kyc_review.permits import read_permit
from kyc_review.queue import Filters, read_queue
from kyc_shared.auth import Caller
from kyc_shared.errors import Conflict, Forbidden, NotFound
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.platform import Platform

CANDIDATES = 20


async def claim(platform: Platform, caller: Caller, case_id: str, *, renew: bool = True) -> Case:
    """Take a case, or renew one's own claim on it."""
    minutes = (await platform.policies.in_force(caller.tenant)).review.claim_minutes
    async with platform.transaction() as tx:
        case = await read_case(tx.db, caller.tenant, case_id, lock=True)
        if not case.claimable:
            raise Conflict(f"This case is {case.status.replace('_', ' ')}, and cannot be claimed.")
        if case.claimed_by and not (renew and case.claimed_by == caller.person):
            raise Conflict(f"{case.claimed_by} holds this case.")
        (await read_permit(tx.db, caller)).check(case)
        expires_at = tx.now + timedelta(minutes=minutes)
        await tx.db.execute(
            "UPDATE cases SET claimed_by = $2, claim_expires_at = $3 WHERE id = $1",
            *(case.id, caller.person, expires_at),
        )
        tx.audit(case.tenant, case.subject, caller.person, "case.claimed", case=case.id)
    return case.model_copy(update={"claimed_by": caller.person, "claim_expires_at": expires_at})


async def take_next(platform: Platform, caller: Caller, wanted: Filters) -> Case:
    """Claim the most urgent case that the caller may decide and nobody holds."""
    permit = await read_permit(platform.pool, caller)
    wanted = replace(
        wanted,
        view=wanted.view or "review",
        status="open" if caller.role != "senior" else None,
        free_for=caller.person,
        within_types=permit.case_types,
    )
    cursor = None
    while True:
        cases, cursor = await read_queue(platform.pool, caller.tenant, wanted, cursor, CANDIDATES)
        for case in cases:
            if permit.bar(case) is None:
                with suppress(Conflict, Forbidden):  # someone else was quicker
                    return await claim(platform, caller, case.id, renew=False)
        if cursor is None:
            raise NotFound("No case is waiting that you may take.")


async def release(platform: Platform, caller: Caller, case_id: str) -> Case:
    """Give a case back to the queue. A senior may do so for someone who is away."""
    async with platform.transaction() as tx:
        case = await read_case(tx.db, caller.tenant, case_id, lock=True)
        if case.claimed_by not in (None, caller.person) and caller.role != "senior":
            raise Conflict(f"{case.claimed_by} holds this case.")
        await drop_claim(tx, case, caller.person)
    return case.model_copy(update={"claimed_by": None, "claim_expires_at": None})


async def drop_claim(tx: Transaction, case: Case, actor: str) -> None:
    if case.claimed_by:
        await tx.db.execute(
            "UPDATE cases SET claimed_by = NULL, claim_expires_at = NULL WHERE id = $1", case.id
        )
        detail = {"case": case.id, "holder": case.claimed_by}
        tx.audit(case.tenant, case.subject, actor, "case.released", **detail)
