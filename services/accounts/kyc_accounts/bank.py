"""The HTTP API that the bridge expects of core banking. docs/core-banking.md states it."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, ValidationError
from pydantic_settings import SettingsConfigDict

from kyc_shared.events.accounts import AccountNumber, AccountRequested
from kyc_shared.events.envelope import Code
from kyc_shared.remote import NoAnswer, Remote, RemoteSettings, Reply
from kyc_shared.settings import Environment


class BankSettings(RemoteSettings):
    model_config = SettingsConfigDict(env_prefix="KYC_BANK_")


@dataclass(frozen=True)
class Instruction:
    """An opening, a restriction or a release. `data` is its event's."""

    idempotency_key: str
    tenant: str
    subject: str
    type: str
    data: dict[str, Any]
    traceparent: str | None

    @property
    def is_opening(self) -> bool:
        return self.type == AccountRequested.type


class Done(BaseModel):
    """It repeats the key and the environment, so no other page or record can pass for it."""

    idempotency_key: str
    environment: Environment
    account_number: AccountNumber | None = None


class Refusal(BaseModel):
    reason_code: Code


class Bank:
    """Whatever leaves the outcome open, such as `202 Accepted`, is raised as `NoAnswer`."""

    def __init__(self, settings: BankSettings, environment: Environment) -> None:
        headers: dict[str, str] = {"Kycflow-Environment": environment}
        if settings.token:
            headers["Authorization"] = f"Bearer {settings.token.get_secret_value()}"
        self._remote, self._environment = Remote(settings, headers), environment
        self.settle_s = self._remote.settle_s

    async def look_up(self, instruction: Instruction) -> Done | None:
        """None only if the bank says that it has never carried this out."""
        path = f"{self._path(instruction)}/{quote(instruction.idempotency_key, safe='')}"
        reply = await self._remote.request("GET", path, headers=_trace(instruction))
        return None if reply.status == 404 else self._done(instruction, reply)

    async def send(self, instruction: Instruction) -> Done | Refusal:
        about = {"type": instruction.type, "tenant": instruction.tenant}
        reply = await self._remote.request(
            "POST",
            self._path(instruction),
            json={**about, "environment": self._environment, **instruction.data},
            headers={"Idempotency-Key": instruction.idempotency_key, **_trace(instruction)},
        )
        # A conflict means that the bank already has this key, which a look-up will explain.
        if reply.status < 400 or reply.status == 409:
            return self._done(instruction, reply)
        try:
            return Refusal.model_validate(reply.body)
        except ValidationError:
            return Refusal(reason_code=f"bank_http_{reply.status}")

    def _path(self, instruction: Instruction) -> str:
        # A bank may ignore a header or a field that it does not know, but never a path.
        prefix = "/sandbox" if self._environment == "sandbox" else ""
        return prefix + ("/account-openings" if instruction.is_opening else "/account-restrictions")

    def _done(self, instruction: Instruction, reply: Reply) -> Done:
        if reply.status not in (200, 201):
            raise NoAnswer(f"http_{reply.status}")
        try:
            done = Done.model_validate(reply.body)
        except ValidationError:
            raise NoAnswer("reply_malformed") from None
        ours = (instruction.idempotency_key, self._environment)
        if (done.idempotency_key, done.environment) != ours:
            raise NoAnswer("reply_for_another")
        if instruction.is_opening and not done.account_number:
            raise NoAnswer("reply_malformed")
        return done


def _trace(instruction: Instruction) -> dict[str, str]:
    return {"traceparent": instruction.traceparent} if instruction.traceparent else {}
