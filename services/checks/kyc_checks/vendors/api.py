"""A vendor's HTTP API, with its troubles turned into the faults that a check understands."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ValidationError

from kyc_checks.job import Job
from kyc_checks.providers import Outage, ProviderFault, Transient
from kyc_shared.remote import NoAnswer, NotTaken, Remote, RemoteSettings


class Refused(ProviderFault):
    """The vendor understood the request and turned it down, so it made nothing."""

    def __init__(self, status: int, body: Any) -> None:
        super().__init__("provider_refused")
        self.status, self.body = status, body


def had_no_effect(fault: ProviderFault) -> bool:
    return isinstance(fault, Refused) or isinstance(fault.__cause__, NotTaken)


class VendorApi:
    def __init__(self, settings: RemoteSettings, headers: Mapping[str, str] | None = None) -> None:
        self._remote = Remote(settings, headers)
        self.settle_s = self._remote.settle_s

    async def call[Model: BaseModel](
        self, job: Job, method: str, path: str, expect: type[Model], **content: Any
    ) -> Model:
        """Make one request. The raw reply joins `job.replies`, and so reaches the vault."""
        with _as_provider_fault():
            reply = await self._remote.request(method, path, **content)
        job.replies.append(
            {"request": f"{method} {path}", "status": reply.status, "body": reply.body}
        )
        if reply.status >= 400:
            raise Refused(reply.status, reply.body)
        try:
            return expect.model_validate(reply.body)
        except ValidationError:
            # A proxy's maintenance page looks like this, and passes.
            raise Transient("provider_reply_malformed") from None


@contextmanager
def _as_provider_fault() -> Iterator[None]:
    try:
        yield
    except NoAnswer as fault:
        match fault.cause:
            case "credentials_refused":
                raise Outage("provider_credentials_refused") from fault
            case "circuit_open":
                raise Outage("provider_unavailable", fault.retry_after_s) from fault
            case "timeout":
                raise Transient("provider_timeout") from fault
            case _:
                raise Transient("provider_unavailable", fault.retry_after_s) from fault
