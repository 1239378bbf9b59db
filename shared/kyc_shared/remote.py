"""Calls to an outside HTTP service, with a timeout, a concurrency limit and a circuit breaker.

Nothing here retries: only the caller knows whether a request is safe to repeat.
"""

import asyncio
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import httpx
import orjson
import structlog
from pydantic import Field, HttpUrl, PositiveFloat, SecretStr

from kyc_shared.errors import Invalid, KycError
from kyc_shared.settings import KycSettings

MAX_REPLY_BYTES = 16 * 2**20
MAX_RETRY_AFTER_S = 3600.0
FAILURES_TO_OPEN = 5
FIRST_OPEN_S, MAX_OPEN_S = 5.0, 60.0
# A request that is still invisible this many timeouts after it was sent never arrived.
SETTLE_TIMEOUTS = 4
LOOPBACK = ("127.0.0.1", "[::1]", "localhost")

log = structlog.get_logger()


class RemoteSettings(KycSettings):
    """One outside service. A subclass gives the prefix, such as `KYC_ONFIDO_`."""

    url: HttpUrl | None = None  # no default: personal data goes only where an operator sends it
    token: SecretStr | None = None
    timeout_s: PositiveFloat = 30
    concurrency: int = Field(default=8, ge=1)
    allow_http: bool = False
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    proxy: SecretStr | None = None

    @property
    def prefix(self) -> str:
        return self.model_config["env_prefix"]


class NoAnswer(KycError):
    """The service gave no usable answer. The request may have taken effect all the same."""

    def __init__(self, cause: str, retry_after_s: float = 0) -> None:
        super().__init__(cause)
        self.cause, self.retry_after_s = cause, retry_after_s


class NotTaken(NoAnswer):
    """The request certainly had no effect: it was never sent, or was turned away at the door."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any  # JSON, or None if it was not


class Breaker:
    """Stops calls to a service that keeps failing, then lets one through to see if it is back."""

    def __init__(self) -> None:
        self._failures = 0
        self._open_s = FIRST_OPEN_S
        self._open_until = self._asked_until = 0.0

    def admit(self) -> None:
        now = time.monotonic()
        if now < self._asked_until:
            raise NotTaken("asked_to_wait", self._asked_until - now)
        if self._failures >= FAILURES_TO_OPEN:
            if now < self._open_until:
                raise NotTaken("circuit_open", self._open_until - now)
            self._open_s = min(2 * self._open_s, MAX_OPEN_S)
            self._open_until = now + self._open_s

    def succeeded(self) -> None:
        self._failures, self._open_s = 0, FIRST_OPEN_S

    def failed(self, retry_after_s: float) -> None:
        now = time.monotonic()
        # Retry-After is about our account, so it holds back every caller, not only this one.
        self._asked_until = max(self._asked_until, now + retry_after_s)
        self._failures += 1
        if self._failures == FAILURES_TO_OPEN:
            self._open_until = now + self._open_s


class Remote:
    def __init__(self, settings: RemoteSettings, headers: Mapping[str, str] | None = None) -> None:
        url, prefix = settings.url, settings.prefix
        if url is None:
            raise Invalid(f"{prefix}URL is not set.")
        if url.scheme == "http" and url.host not in LOOPBACK and not settings.allow_http:
            raise Invalid(f"{prefix}URL must start with https://, or set {prefix}ALLOW_HTTP=true.")
        self._name = prefix.removeprefix("KYC_").strip("_").lower()
        self._timeout_s = settings.timeout_s
        self.settle_s = SETTLE_TIMEOUTS * settings.timeout_s
        self._breaker, self._slots = Breaker(), asyncio.Semaphore(settings.concurrency)
        self._client = httpx.AsyncClient(
            base_url=str(url),
            headers=headers,
            verify=_tls(settings),
            proxy=settings.proxy.get_secret_value() if settings.proxy else None,
            trust_env=False,
            # Connecting has a shorter limit of its own, because its failure is not ambiguous.
            timeout=httpx.Timeout(None, connect=settings.timeout_s / 2),
            limits=httpx.Limits(max_connections=None, keepalive_expiry=2),
        )

    async def request(self, method: str, path: str, **content: Any) -> Reply:
        """The service's answer, which may be a refusal. Its trouble is raised as `NoAnswer`."""
        async with self._slots:
            self._breaker.admit()
            try:
                reply = await self._exchange(method, path, content)
            except NoAnswer as fault:
                # The path and query may hold personal data.
                log.warning("remote_failed", remote=self._name, method=method, cause=fault.cause)
                self._breaker.failed(fault.retry_after_s)
                raise
        self._breaker.succeeded()
        return reply

    async def _exchange(self, method: str, path: str, content: dict[str, Any]) -> Reply:
        body = bytearray()
        try:
            async with (
                asyncio.timeout(self._timeout_s),
                self._client.stream(method, path, **content) as response,
            ):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise NoAnswer("reply_too_large")
        except httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError:
            raise NotTaken("unreachable") from None
        except TimeoutError:
            raise NoAnswer("timeout") from None
        except httpx.HTTPError, OSError:
            raise NoAnswer("connection_lost") from None
        status, wait_s = response.status_code, retry_after_s(response.headers.get("retry-after"))
        if status in (401, 403):
            raise NotTaken("credentials_refused")
        if status == 429:
            raise NotTaken("rate_limited", wait_s)
        if status >= 500 or status == 408 or 300 <= status < 400:
            raise NoAnswer(f"http_{status}", wait_s)
        try:
            return Reply(status, orjson.loads(body))
        except orjson.JSONDecodeError:
            return Reply(status, None)


def retry_after_s(header: str | None) -> float:
    """`Retry-After` is seconds or an HTTP date. Anything else asks for no wait."""
    seconds = 0.0
    with suppress(ValueError, TypeError):
        if header and header[0].isdigit():
            seconds = float(header)
        elif header:
            seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    return min(max(seconds, 0), MAX_RETRY_AFTER_S)


def _tls(settings: RemoteSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
    except OSError as error:
        names = f"{settings.prefix}CA_FILE, CERT_FILE or KEY_FILE"
        raise Invalid(f"{names} cannot be read: {error.strerror}") from None
    return context
