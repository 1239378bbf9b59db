"""One database transaction, with its rows, audit records and outgoing events written together."""

from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from typing import Any

import orjson

from kyc_shared import tracing
from kyc_shared.db import Connection
from kyc_shared.events.envelope import Payload, encode
from kyc_shared.ids import new_id
from kyc_shared.messaging.publisher import Outgoing
from kyc_shared.settings import Environment

# Sorted, so that two batches cannot each hold what the other needs.
LOCK = """
SELECT pg_advisory_xact_lock(key)
FROM (SELECT DISTINCT hashtextextended(name, 0) AS key FROM unnest($1::text[]) name ORDER BY 1) keys
"""

ADD_TO_OUTBOX = """
INSERT INTO outbox (id, tenant, topic, subject, body, consumers, due_at)
SELECT id, tenant, topic, subject, body, string_to_array(consumers, ','), coalesce(due_at, now())
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bytea[], $6::text[],
            $7::timestamptz[]) AS t(id, tenant, topic, subject, body, consumers, due_at)
ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at, sent_at = NULL
"""

ADD_TO_AUDIT = """
INSERT INTO audit_unsealed (tenant, at, subject, actor, action, detail)
SELECT tenant, at, subject, actor, action, detail::json
FROM unnest($1::text[], $2::timestamptz[], $3::text[], $4::text[], $5::text[], $6::text[])
     AS t(tenant, at, subject, actor, action, detail)
"""


class Transaction:
    """Read through `db`. Buffered writes reach the database at `flush`, one statement per kind."""

    def __init__(self, db: Connection, service: str, environment: Environment) -> None:
        self.db = db
        self.now = datetime.now(UTC)
        self.outgoing: list[Outgoing] = []
        self.traces: dict[str, str | None] = {}  # the W3C traceparent to pass on, by subject
        self._service = service
        self._environment = environment
        self._rows: dict[str, dict[Hashable, tuple[Any, ...]]] = {}

    async def lock(self, names: Iterable[str]) -> None:
        """Hold these threads until the transaction ends."""
        await self.db.execute(LOCK, list(names))

    def write(self, statement: str, *row: Any, key: Hashable = None) -> None:
        """Buffer a row for a statement that takes one array per column, through `unnest`.

        A later row with the same `key` replaces the earlier one. Pass a JSON list as a tuple.
        """
        rows = self._rows.setdefault(statement, {})
        rows[object() if key is None else key] = row

    def audit(self, tenant: str, subject: str, actor: str, action: str, **detail: Any) -> None:
        """Record a step. The detail holds codes, IDs and references, never personal data."""
        text = orjson.dumps(detail).decode()
        self.write(ADD_TO_AUDIT, tenant, self.now, subject, actor, action, text)

    def emit(self, tenant: str, subject: str, data: Payload, due_at: datetime | None = None) -> str:
        """Publish an event once this commits or, with `due_at`, set it as a timer."""
        event_id = new_id("evt")
        if subject not in self.traces:
            with tracing.span(f"publish {data.type}", subject, None) as traceparent:
                self.traces[subject] = traceparent
        body = encode(
            data,
            event_id=event_id,
            tenant=tenant,
            subject=subject,
            time=self.now,
            service=self._service,
            environment=self._environment,
            traceparent=self.traces[subject],
        )
        topic, consumers = data.route()
        self.enqueue(tenant, Outgoing(event_id, topic, subject, body), consumers, due_at)
        return event_id

    def enqueue(
        self, tenant: str, row: Outgoing, consumers: Iterable[str], due_at: datetime | None = None
    ) -> None:
        names = ",".join(consumers)
        self.write(ADD_TO_OUTBOX, row.id, tenant, row.topic, row.subject, row.body, names, due_at)
        if due_at is None:
            self.outgoing.append(row)

    async def flush(self) -> None:
        """Run the buffered statements, in the order in which each was first used."""
        buffered, self._rows = self._rows, {}
        for statement, rows in buffered.items():
            await self.db.execute(statement, *map(list, zip(*rows.values(), strict=True)))
