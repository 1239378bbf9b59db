"""Webhooks from vendors. One only wakes a check, which then asks the vendor for the result.

So a webhook that is replayed, late or lost cannot change an outcome.
"""

import hmac
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Header, Request
from pydantic import AliasPath, BaseModel, Field, SecretStr

from kyc_shared import vendor_waits
from kyc_shared.errors import Unauthenticated
from kyc_shared.events.envelope import Token
from kyc_shared.http import as_request_fault, platform_of
from kyc_shared.settings import KycSettings

router = APIRouter(prefix="/v1/vendors", tags=["vendors"])


class HookSettings(KycSettings):
    onfido_webhook_token: SecretStr = SecretStr("")  # several, separated by commas, to rotate


class OnfidoEvent(BaseModel):
    resource_type: str = Field(validation_alias=AliasPath("payload", "resource_type"))
    id: Token | None = Field(default=None, validation_alias=AliasPath("payload", "object", "id"))


@cache
def _onfido_tokens() -> list[bytes]:
    tokens = HookSettings.load().onfido_webhook_token.get_secret_value().split(",")
    return [token.strip().encode() for token in tokens if token.strip()]


@router.post("/onfido/webhook", status_code=204)
async def onfido_webhook(request: Request, x_sha2_signature: Annotated[str, Header()] = "") -> None:
    """For Onfido, which signs the body with the webhook's token: HMAC-SHA256, in hexadecimal."""
    # A form may be as large as an upload, and nobody has proved who they are yet.
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise Unauthenticated("A webhook is signed JSON.")
    body, given = await request.body(), x_sha2_signature.lower().encode()
    expected = (hmac.digest(token, body, "sha256").hex().encode() for token in _onfido_tokens())
    if not any(hmac.compare_digest(given, each) for each in expected):
        raise Unauthenticated("X-SHA2-Signature does not match KYC_ONFIDO_WEBHOOK_TOKEN.")
    with as_request_fault():
        event = OnfidoEvent.model_validate_json(body)
    if event.resource_type == "check" and event.id:
        async with platform_of(request).transaction() as tx:
            await vendor_waits.wake(tx, "onfido", event.id)
