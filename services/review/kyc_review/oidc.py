"""OpenID Connect: the code flow with PKCE, and roles from the ID token's claims."""

from collections.abc import Mapping
from typing import Any, Self

import structlog
from pydantic import SecretStr, model_validator

from kyc_shared.auth import DEFAULT_TENANT
from kyc_shared.errors import Forbidden, Unauthenticated
from kyc_shared.settings import KycSettings
from kyc_shared.telemetry import describe
from kyc_shared.web.sessions import STAFF, Session, StaffRole

log = structlog.get_logger()


class OidcSettings(KycSettings):
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: str = "openid email profile"
    oidc_person_claim: str = "email"
    oidc_roles_claim: str = "roles"
    # Prefixed, so that being `admin` of something else at the same provider grants nothing here.
    oidc_roles: dict[str, StaffRole] = {f"kyc-{role}": role for role in STAFF}
    oidc_tenant_claim: str | None = None
    oidc_tenant: str = DEFAULT_TENANT

    @model_validator(mode="after")
    def _names_the_client(self) -> Self:
        if self.oidc_issuer and not self.oidc_client_id:
            raise ValueError("KYC_OIDC_ISSUER needs KYC_OIDC_CLIENT_ID")
        return self


class Provider:
    def __init__(self, settings: OidcSettings, redirect_uri: str) -> None:
        from authlib.integrations.starlette_client import OAuth

        self._settings, self._redirect_uri = settings, redirect_uri
        issuer, secret = settings.oidc_issuer or "", settings.oidc_client_secret
        self._client: Any = OAuth().register(
            "staff",
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": settings.oidc_scopes, "code_challenge_method": "S256"},
        )

    async def begin(self) -> dict[str, str]:
        """The provider's `url`, and the `state`, `nonce` and `code_verifier` to keep meanwhile."""
        try:
            return dict(await self._client.create_authorization_url(self._redirect_uri))
        except Exception as error:
            log.warning("oidc_failed", **describe(error))
            raise Unauthenticated("The identity provider does not answer. Try again.") from None

    async def finish(self, code: str, begun: dict[str, str]) -> Session:
        try:
            token = await self._client.fetch_access_token(
                self._redirect_uri, code=code, code_verifier=begun["code_verifier"]
            )
            claims = dict(await self._client.parse_id_token(token, nonce=begun["nonce"]))
        except Exception as error:
            log.warning("oidc_failed", **describe(error))
            raise Unauthenticated("The identity provider did not confirm who you are.") from None
        return session_from(claims, self._settings)


def session_from(claims: Mapping[str, Any], settings: OidcSettings) -> Session:
    person = _claim(claims, settings.oidc_person_claim)
    tenant_claim = settings.oidc_tenant_claim
    tenant = _claim(claims, tenant_claim) if tenant_claim else settings.oidc_tenant
    for name, value in ((settings.oidc_person_claim, person), (tenant_claim, tenant)):
        if not isinstance(value, str):
            raise Forbidden(f"The identity provider sent no claim `{name}`.")
    # Two-person rules compare persons, so nobody may choose their own.
    if settings.oidc_person_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise Forbidden("The identity provider has not verified your email address.")
    named = _claim(claims, settings.oidc_roles_claim)
    granted = {settings.oidc_roles.get(str(n)) for n in (named if type(named) is list else [named])}
    if not (roles := [role for role in STAFF if role in granted]):
        raise Forbidden("Your account has no role in kycflow. Ask your administrator for one.")
    return Session(tenant, person, roles)


def _claim(claims: Any, name: str) -> Any:
    """A claim by its own name, or by a path such as `realm_access.roles`."""
    if not isinstance(claims, Mapping):
        return None
    first, _, rest = name.partition(".")
    return claims.get(name) if name in claims or not rest else _claim(claims.get(first), rest)
