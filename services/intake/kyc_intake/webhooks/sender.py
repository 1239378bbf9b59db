"""Makes one attempt to deliver one webhook."""

import errno
import socket
import time
from datetime import UTC, datetime
from functools import partial
from typing import Literal

import aiohttp
from pydantic import BaseModel, Field

from kyc_intake.webhooks.settings import WebhookSettings
from kyc_intake.webhooks.signing import signed_headers
from kyc_intake.webhooks.targets import Networks, may_connect
from kyc_shared.remote import retry_after_s

HEADERS = {"content-type": "application/json", "user-agent": "kycflow"}

Fault = Literal["address_refused", "name_not_found", "tls_failed", "timeout", "connection_failed"]


class Attempt(BaseModel):
    """What came of it. A reply's body is never read, so nothing can be fetched this way."""

    at: datetime
    duration_ms: int
    response_status: int | None = None
    error: Fault | None = None
    retry_after_s: float = Field(default=0, description="The wait that the endpoint asked for.")

    @property
    def delivered(self) -> bool:
        return self.response_status is not None and 200 <= self.response_status < 300


def _guarded_socket(allowed: Networks, tls: bool, target: aiohttp.AddrInfoType) -> socket.socket:
    """Judge the very address about to be connected to, so that no DNS answer can get round it."""
    family, kind, protocol, _, address = target
    if not may_connect(str(address[0]), allowed, tls=tls):
        raise OSError(errno.EPERM, "This address may not receive webhooks")
    return socket.socket(family, kind, protocol)


class Sender:
    def __init__(self, settings: WebhookSettings) -> None:
        allowed = settings.webhook_allowed_networks
        self._sessions = {
            tls: aiohttp.ClientSession(
                # The dispatcher bounds the connections.
                connector=aiohttp.TCPConnector(
                    limit=0, socket_factory=partial(_guarded_socket, allowed, tls)
                ),
                headers=HEADERS,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=settings.webhook_timeout_s),
                trust_env=False,  # a proxy would connect for us, unjudged
            )
            for tls in (True, False)
        }

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def send(self, url: str, keys: list[bytes], event_id: str, body: bytes) -> Attempt:
        attempt, started = Attempt(at=datetime.now(UTC), duration_ms=0), time.monotonic()
        headers = signed_headers(keys, event_id, int(attempt.at.timestamp()), body)
        session = self._sessions[url.startswith("https:")]
        try:
            async with session.post(
                url, data=body, headers=headers, allow_redirects=False
            ) as reply:
                attempt.response_status = reply.status
                attempt.retry_after_s = retry_after_s(reply.headers.get("retry-after"))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            attempt.error = _fault(error)
        attempt.duration_ms = round(1000 * (time.monotonic() - started))
        return attempt


def _fault(error: Exception) -> Fault:
    match error:
        case TimeoutError():
            return "timeout"
        case aiohttp.ClientSSLError():
            return "tls_failed"
        case aiohttp.ClientConnectorDNSError():
            return "name_not_found"
        case OSError(errno=errno.EPERM):
            return "address_refused"
    return "connection_failed"
