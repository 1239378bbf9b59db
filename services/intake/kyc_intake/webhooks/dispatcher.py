"""Tails the event feed for each endpoint, and delivers what is due, at least once.

Any number of dispatchers may run. Each endpoint has its own task, so a slow one delays no other.
"""

import asyncio
import random
from collections.abc import Sequence

import structlog
from asyncpg import Record
from prometheus_client import Counter

from kyc_intake.feed import public_event
from kyc_intake.webhooks.sender import Attempt, Sender
from kyc_intake.webhooks.settings import WebhookSettings
from kyc_intake.webhooks.signing import secrets_in_use
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

QUEUE_PAGE = 1000
IN_FLIGHT_PER_ENDPOINT = 32
MAX_BUSY_ENDPOINTS = 25
LEASE_MARGIN_S = 30
MAX_LOGGED_ATTEMPTS = 30
OVERLOADED = (429, 502, 503, 504)
MAX_BACK_OFF_S = 60

ATTEMPTS = Counter("kyc_webhook_attempts_total", "Attempts to deliver a webhook.", ["result"])

log = structlog.get_logger()

# A disabled endpoint keeps its place in the feed, and catches up when it is enabled again.
QUEUE = """
WITH endpoints AS (
    SELECT * FROM webhook_endpoints e WHERE enabled AND EXISTS (
        SELECT FROM public_events WHERE tenant = e.tenant AND position > e.queued_through)
    FOR NO KEY UPDATE SKIP LOCKED
), news AS (
    SELECT e.id, e.tenant, p.position, e.event_types = '{}' OR p.type = ANY(e.event_types) AS wanted
    FROM endpoints e, LATERAL (
        SELECT position, type FROM public_events
        WHERE tenant = e.tenant AND position > e.queued_through ORDER BY position LIMIT $1) p
), queued AS (
    INSERT INTO webhook_deliveries (endpoint_id, tenant, position)
    SELECT id, tenant, position FROM news WHERE wanted ON CONFLICT DO NOTHING
)
UPDATE webhook_endpoints e SET queued_through = last.position
FROM (SELECT id, max(position) AS position FROM news GROUP BY id) last WHERE e.id = last.id
"""

# In random order, so that every endpoint gets turns when more are due than may be busy.
DUE_ENDPOINTS = """
SELECT id FROM webhook_endpoints e
WHERE enabled AND id <> ALL($1) AND EXISTS (
    SELECT FROM webhook_deliveries WHERE endpoint_id = e.id AND due_at <= now())
ORDER BY random() LIMIT $2
"""

# Moving the due time is the lease: if this process dies, the delivery falls due again.
CLAIM = """
WITH due AS (
    SELECT d.position, e.url FROM webhook_deliveries d JOIN webhook_endpoints e ON e.id = $1
    WHERE d.endpoint_id = $1 AND d.due_at <= now() AND e.enabled
    ORDER BY d.due_at LIMIT $2 FOR UPDATE OF d SKIP LOCKED
), claimed AS (
    UPDATE webhook_deliveries d SET due_at = now() + make_interval(secs => $3)
    FROM due WHERE d.endpoint_id = $1 AND d.position = due.position
    RETURNING d.position, d.failures, d.due_at AS lease, due.url
)
SELECT * FROM claimed JOIN public_events USING (position) ORDER BY position
"""

# A delivery that was resent meanwhile has another due time, and only its log changes.
RECORD = f"""
UPDATE webhook_deliveries d
SET attempts = CASE WHEN jsonb_array_length(attempts) < {MAX_LOGGED_ATTEMPTS} THEN attempts
                    ELSE attempts - 0 END || t.attempt,
    status = CASE WHEN due_at = $2 THEN t.status ELSE d.status END,
    failures = CASE WHEN due_at = $2 THEN failures + 1 ELSE failures END,
    due_at = CASE WHEN due_at = $2 THEN now() + make_interval(secs => t.wait_s) ELSE due_at END
FROM unnest($3::bigint[], $4::jsonb[], $5::text[], $6::float8[])
     AS t(position, attempt, status, wait_s)
WHERE d.endpoint_id = $1 AND d.position = t.position
"""


def next_step(
    attempt: Attempt, failures: int, delays_s: Sequence[float]
) -> tuple[str, float | None]:
    """A delivery's status after an attempt, and how long until the next if there is one."""
    if attempt.delivered:
        return "delivered", None
    if failures >= len(delays_s):
        return "failed", None
    # Jitter, so that an outage's retries do not all return together.
    return "pending", max(delays_s[failures], attempt.retry_after_s) * random.uniform(1, 1.1)


class Dispatcher:
    def __init__(self, platform: Platform, settings: WebhookSettings, sender: Sender) -> None:
        self._platform, self._settings, self._sender = platform, settings, sender
        self._busy: dict[str, asyncio.Task[None]] = {}

    async def turn(self) -> None:
        pool = self._platform.pool
        await pool.execute(QUEUE, QUEUE_PAGE)
        room = MAX_BUSY_ENDPOINTS - len(self._busy)
        for (endpoint_id,) in await pool.fetch(DUE_ENDPOINTS, list(self._busy), room):
            self._busy[endpoint_id] = asyncio.create_task(self._serve(endpoint_id))
        self._platform.health.beat("webhooks")

    async def drain(self) -> None:
        await asyncio.gather(*self._busy.values())

    async def prune(self) -> None:
        await self._platform.pool.execute(
            "DELETE FROM webhook_deliveries "
            "WHERE due_at IS NULL AND queued_at < now() - $1::float8 * interval '1 day'",
            self._settings.webhook_log_days,
        )
        await self._platform.pool.execute("DELETE FROM webhook_secrets WHERE expires_at < now()")

    async def _serve(self, endpoint_id: str) -> None:
        try:
            more = True
            while more and not self._platform.stopping.is_set():
                more = await self._deliver(endpoint_id) and len(self._busy) < MAX_BUSY_ENDPOINTS
        except Exception as error:
            log.warning("webhooks_failed", endpoint=endpoint_id, **describe(error))
        finally:
            del self._busy[endpoint_id]

    async def _deliver(self, endpoint_id: str) -> bool:
        """Attempt a batch of due deliveries, and say whether another should follow at once."""
        platform, settings = self._platform, self._settings
        lease_s = settings.webhook_timeout_s + LEASE_MARGIN_S
        rows = await platform.pool.fetch(CLAIM, endpoint_id, IN_FLIGHT_PER_ENDPOINT, lease_s)
        if not rows:
            return False
        keys = await secrets_in_use(platform.pool, platform.keyring, endpoint_id)
        attempts = await asyncio.gather(*(self._send(row, keys) for row in rows))
        results = []
        for row, attempt in zip(rows, attempts, strict=True):
            status, wait_s = next_step(attempt, row["failures"], settings.webhook_retry_delays_s)
            results.append((row["position"], attempt.model_dump(mode="json"), status, wait_s))
            ATTEMPTS.labels("will_retry" if status == "pending" else status).inc()
        columns = zip(*results, strict=True)
        await platform.pool.execute(RECORD, endpoint_id, rows[0]["lease"], *columns)
        if any(attempt.response_status == 410 for attempt in attempts):
            await self._disable(endpoint_id, rows[0])
        if waits_s := [a.retry_after_s for a in attempts if a.response_status in OVERLOADED]:
            await platform.pause(min(max(1, *waits_s), MAX_BACK_OFF_S))
        return len(rows) == IN_FLIGHT_PER_ENDPOINT and any(a.delivered for a in attempts)

    async def _send(self, row: Record, keys: list[bytes]) -> Attempt:
        event = public_event(row, self._platform.settings.environment)
        return await self._sender.send(row["url"], keys, event.id, event.model_dump_json().encode())

    async def _disable(self, endpoint_id: str, row: Record) -> None:
        async with self._platform.transaction() as tx:
            if await tx.db.fetchval(
                "UPDATE webhook_endpoints SET enabled = false WHERE id = $1 AND url = $2 "
                "RETURNING true",
                endpoint_id,
                row["url"],
            ):
                tx.audit(row["tenant"], endpoint_id, "webhooks", "webhook.disabled", cause="gone")
