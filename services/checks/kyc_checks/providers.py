"""The provider interface: who does a check's work, and how patiently they are called."""

import asyncio
import pkgutil
import random
import time
from datetime import timedelta
from typing import Protocol

import structlog

from kyc_checks.job import Job
from kyc_checks.registry import PROVIDERS
from kyc_shared.errors import Invalid, KycError
from kyc_shared.events.checks import Check
from kyc_shared.metrics import PROVIDER_FAULTS, PROVIDER_RETRIES, PROVIDER_SECONDS
from kyc_shared.platform import Platform

FIRST_PAUSE_S = 0.25
MAX_PAUSE_S = 10.0

log = structlog.get_logger()


class ProviderFault(KycError):
    """A fault that calling again will not cure. The check ends in `vendor_error` with this code."""

    def __init__(self, reason_code: str) -> None:
        super().__init__(reason_code)
        self.reason_code = reason_code


class Outage(ProviderFault):
    """The provider cannot work for now. The application is parked, to try again by itself."""

    def __init__(self, reason_code: str, retry_after_s: float = 0) -> None:
        super().__init__(reason_code)
        self.retry_after_s = retry_after_s


class Transient(Outage):
    """A fault that may pass in a moment. It is retried at once, a few times, before parking."""


class Pending(ProviderFault):
    """The vendor has the work and is not done. This is no outage, and holds no worker.

    The check runs again when the vendor's webhook names `reference`, or after `poll_s` or more.
    """

    def __init__(self, provider: str, reference: str, waited: timedelta, poll_s: float) -> None:
        super().__init__("vendor_never_finished")
        self.provider, self.reference = provider, reference
        self.waited, self.poll_s = waited, poll_s


class Provider[Report](Protocol):
    concurrency: int

    async def examine(self, job: Job) -> Report:
        """Do the work. A bad document is a report; only the provider's own trouble is a fault."""
        ...


class Providers[Report]:
    """One check's providers, each made when the policy first names it."""

    def __init__(self, platform: Platform, check: Check) -> None:
        self._platform, self._check, self._makers = platform, check, PROVIDERS[check]
        self._made: dict[str, tuple[Provider[Report], asyncio.Semaphore]] = {}

    def chosen(self, by_policy: str) -> str:
        """Only the settings choose the sandbox: no policy can bring it into a live install."""
        if self._platform.settings.sandbox_providers:
            return "sandbox"
        if by_policy == "sandbox" or by_policy not in self._makers:
            raise ProviderFault("provider_unknown")
        return by_policy

    def get(self, name: str) -> Provider[Report]:
        if name not in self._made:
            try:
                provider = pkgutil.resolve_name(self._makers[name])(self._platform)
            except Invalid as fault:
                # The message names a setting. An operator can mend it; an analyst cannot.
                log.error("provider_not_configured", provider=name, detail=str(fault))
                raise Outage("provider_not_configured") from None
            self._made[name] = provider, asyncio.Semaphore(provider.concurrency)
        return self._made[name][0]

    async def call(self, name: str, job: Job) -> Report:
        """Call with a timeout, and with bounded retries of transient faults only."""
        for tried in range(1, job.policy.onboarding.provider_tries):
            try:
                return await self._call_once(name, job)
            except Transient as fault:
                if fault.retry_after_s > MAX_PAUSE_S:
                    raise
                PROVIDER_RETRIES.labels(self._check, name).inc()
                backoff_s = random.uniform(0.5, 1) * min(FIRST_PAUSE_S * 2**tried, MAX_PAUSE_S)
                await asyncio.sleep(max(fault.retry_after_s, backoff_s))
        return await self._call_once(name, job)

    async def _call_once(self, name: str, job: Job) -> Report:
        try:
            return await self._call_in_time(name, job)
        except ProviderFault as fault:
            if not isinstance(fault, Pending):
                PROVIDER_FAULTS.labels(self._check, name, fault.reason_code).inc()
            raise

    async def _call_in_time(self, name: str, job: Job) -> Report:
        provider = self.get(name)
        # The clock starts once a slot is free, so a backlog only makes an application wait.
        async with self._made[name][1]:
            started = time.monotonic()
            try:
                async with asyncio.timeout(job.policy.onboarding.provider_timeout_s) as deadline:
                    return await provider.examine(job)
            except TimeoutError:
                if not deadline.expired():
                    raise
                raise Transient("provider_timeout") from None
            finally:
                PROVIDER_SECONDS.labels(self._check, name).observe(time.monotonic() - started)
