"""Who is asking for a page, and whether a form really came from one of ours."""

import hmac
from collections.abc import Awaitable, Callable

from fastapi import Request

from kyc_shared.auth import Caller, Role
from kyc_shared.errors import Forbidden, Unauthenticated
from kyc_shared.http import platform_of
from kyc_shared.web import sessions
from kyc_shared.web.sessions import STAFF, Session

__all__ = ["STAFF", "session_of", "session_secret", "signed_in"]


def signed_in(*roles: Role) -> Callable[[Request], Awaitable[Caller]]:
    """A dependency that admits staff with one of these roles, and checks CSRF on each change."""

    async def caller(request: Request) -> Caller:
        platform, secret = platform_of(request), session_secret(request)
        active = "x-background" not in request.headers
        session = await sessions.find(platform.pool, secret, active=active) if secret else None
        if session is None:
            raise Unauthenticated("You are signed out. Sign in, and try again.")
        request.state.session = session
        request.state.csrf = sessions.csrf_token(platform.keyring, secret)
        found = session.acting_as(*roles)
        if request.method not in ("GET", "HEAD"):
            await _check_csrf(request)
        return found

    return caller


def session_secret(request: Request) -> str:
    return request.cookies.get(sessions.cookie_name(platform_of(request).settings), "")


def session_of(request: Request) -> Session:
    """All the roles of whoever `signed_in` admitted."""
    session: Session = request.state.session
    return session


async def _check_csrf(request: Request) -> None:
    sent = request.headers.get("x-csrf-token") or (await request.form()).get("csrf")
    if not isinstance(sent, str) or not hmac.compare_digest(
        sent.encode(), request.state.csrf.encode()
    ):
        raise Forbidden("This form is out of date. Go back, reload the page, and try again.")
