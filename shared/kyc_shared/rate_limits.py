"""Two reasons to answer 429: one caller asks too often, or the process holds too much.

Both are counted in memory, by each process for itself, so they cost no query.
"""

import math
import time
from collections.abc import Callable

from prometheus_client import Counter
from pydantic import Field

from kyc_shared.errors import KycError
from kyc_shared.settings import KycSettings

BURST_S = 2  # a caller who was idle may send this many seconds' worth at once
MAX_CALLERS = 10_000

REFUSED = Counter("kyc_http_throttled_total", "Requests answered with 429.", ["cause"])


class LimitSettings(KycSettings):
    rate_limit_per_s: float = Field(default=1000, ge=1)
    max_uploads_in_hand: int = Field(default=256, ge=1)
    max_upload_mb_in_hand: int = Field(default=256, ge=1)


class TooManyRequests(KycError):
    """Nothing was done. The same request may succeed after `retry_after_s`."""

    def __init__(self, message: str, cause: str, retry_after_s: float = 1) -> None:
        super().__init__(message)
        self.retry_after_s = math.ceil(retry_after_s)
        REFUSED.labels(cause).inc()


class RateLimiter:
    """A token bucket for each caller. A refused request uses up nothing."""

    def __init__(self, per_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_s, self._clock = per_s, clock
        self._full_at: dict[str, float] = {}  # when each bucket will be full again

    def admit(self, caller: str) -> None:
        now = self._clock()
        full_at = max(self._full_at.get(caller, now), now) + 1 / self._per_s
        if (wait_s := full_at - now - BURST_S) > 0:
            message = f"The limit is {self._per_s:g} requests a second."
            raise TooManyRequests(message, "rate", wait_s)
        if len(self._full_at) >= MAX_CALLERS and caller not in self._full_at:
            self._full_at = {name: at for name, at in self._full_at.items() if at > now}
        self._full_at[caller] = full_at


class Load:
    """The request bodies that a process holds in memory.

    Bytes count as they arrive, not as they are announced, so a caller who announces much and sends
    nothing cannot shut others out.
    """

    def __init__(self, max_requests: int, max_bytes: int) -> None:
        self._max_requests, self._max_bytes = max_requests, max_bytes
        self._requests = self._bytes = 0

    def enter(self, announced_bytes: int) -> None:
        if self._requests >= self._max_requests or self._bytes + announced_bytes > self._max_bytes:
            raise self._busy()
        self._requests += 1

    def take(self, more_bytes: int) -> None:
        if self._bytes + more_bytes > self._max_bytes:
            raise self._busy()
        self._bytes += more_bytes

    def leave(self, taken_bytes: int) -> None:
        self._requests -= 1
        self._bytes -= taken_bytes

    @staticmethod
    def _busy() -> TooManyRequests:
        return TooManyRequests("The service is busy. Send the same request again.", "load")
