"""Alerts: what staff should look at. One of a kind is open for a subject at a time."""

from typing import Any

from kyc_shared.ids import digest
from kyc_shared.messaging.transaction import Transaction

# One statement for both, so that the later of a raising and a resolving in one batch stands.
SET = """
INSERT INTO alerts AS a (id, tenant, kind, subject, detail, resolved_at)
SELECT id, tenant, kind, subject, detail, CASE WHEN NOT raised THEN now() END
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::jsonb[], $6::bool[])
     AS t(id, tenant, kind, subject, detail, raised)
WHERE raised OR EXISTS (SELECT FROM open_alerts WHERE id = t.id)
ORDER BY id
ON CONFLICT (id) DO UPDATE
SET resolved_at = excluded.resolved_at,
    detail = CASE WHEN excluded.resolved_at IS NULL THEN excluded.detail ELSE a.detail END,
    opened_at = CASE WHEN a.resolved_at IS NULL THEN a.opened_at ELSE now() END
"""


def raise_alert(tx: Transaction, tenant: str, kind: str, subject: str, **detail: Any) -> None:
    """The detail holds codes, IDs and numbers, never personal data."""
    _set(tx, tenant, kind, subject, detail, raised=True)


def resolve_alert(tx: Transaction, tenant: str, kind: str, subject: str) -> None:
    _set(tx, tenant, kind, subject, {}, raised=False)


def _set(
    tx: Transaction, tenant: str, kind: str, subject: str, detail: dict[str, Any], *, raised: bool
) -> None:
    alert = f"alert_{digest([tenant, kind, subject])}"
    tx.write(SET, alert, tenant, kind, subject, detail, raised, key=alert)
