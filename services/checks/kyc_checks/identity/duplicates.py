"""Finds other applications that showed the same document, by a keyed hash of its number."""

import re

from kyc_checks.job import Job

MAX_LINKED = 20

# The key's row is locked, so that an erasure either comes first or takes these rows with it.
REMEMBER = """
INSERT INTO vault_lookups (hash, owner, tenant, kind)
SELECT hash, owner, tenant, kind
FROM (SELECT owner, tenant FROM vault_keys WHERE owner = $1 FOR KEY SHARE) AS box,
     unnest($2::text[], $3::text[]) AS t(hash, kind)
ON CONFLICT DO NOTHING
"""

OTHERS = """
SELECT owner FROM vault_lookups AS seen
WHERE hash = $1 AND owner <> ALL($2::text[])
  AND NOT EXISTS (SELECT FROM vault_lookups WHERE hash = $3 AND owner = seen.owner)
ORDER BY owner LIMIT $4
"""


async def others_with(job: Job, document_key: str) -> list[str]:
    """Record the document, and name the applications of other customers that showed it.

    This commits before the check's result does, under a lock on the number. So of two
    applications that arrive together, the second to take the lock always sees the first.
    """
    keyring, renews = job.platform.keyring, job.request.inputs.renews
    customer = renews or job.application_id
    # An O and a zero are the commonest misreading, and no issuer relies on the difference.
    number = re.sub(r"\W", "", document_key.upper()).replace("O", "0")
    document = keyring.hash("document", job.tenant, number)
    renewal = keyring.hash("renews", job.tenant, customer)
    lookups = {document: "document", **({renewal: "renews"} if renews else {})}
    async with job.platform.transaction() as tx:
        await tx.lock([f"document/{document}"])
        await tx.db.execute(REMEMBER, job.application_id, list(lookups), list(lookups.values()))
        own = [job.application_id, customer]
        return [
            row["owner"] for row in await tx.db.fetch(OTHERS, document, own, renewal, MAX_LINKED)
        ]
