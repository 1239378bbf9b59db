"""Who may take and decide a case. Claims, decisions, "take next" and the scheduler all ask here."""

from dataclasses import dataclass

from kyc_review.cases import Case
from kyc_shared.auth import Caller
from kyc_shared.db import Connection, Pool
from kyc_shared.errors import Forbidden

READ = """
SELECT (SELECT case_types FROM staff WHERE tenant = $1 AND person = $2),
       ARRAY(SELECT owner FROM staff_links WHERE tenant = $1 AND person = $2)
"""


@dataclass(frozen=True)
class Permit:
    caller: Caller
    case_types: list[str] | None  # None is all of them
    links: frozenset[str]

    def bar(self, case: Case) -> str | None:
        """Why this person must leave the case to another, if they must."""
        person, role = self.caller.person, self.caller.role
        if role not in ("analyst", "senior"):
            return "Only analysts and seniors decide cases."
        if self.is_linked_to(case):
            return "You are linked to this applicant, so someone else must decide."
        if person in case.supplied_by:
            return "Your key or link supplied this evidence, so someone else must decide."
        if self.case_types is not None and (barred := set(case.types) - set(self.case_types)):
            return f"You are not cleared for cases of the type {min(barred)}."
        if first := case.first_approval:
            if first.deciders[0].person == person:
                return "The second approval must come from another person."
            if role != "senior":
                return "The second approval must come from a senior."
        return None

    def is_linked_to(self, case: Case) -> bool:
        return not self.links.isdisjoint([case.snapshot.owner, *case.linked])

    def check(self, case: Case) -> None:
        if cause := self.bar(case):
            raise Forbidden(cause)


async def read_permit(db: Pool | Connection, caller: Caller) -> Permit:
    [(case_types, links)] = await db.fetch(READ, caller.tenant, caller.person)
    return Permit(caller, case_types, frozenset(links))
