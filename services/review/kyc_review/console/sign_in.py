"""Signing in and out. These are the only pages that admit the anonymous."""

import base64
import re
import time
from typing import Annotated, Any

import orjson
from fastapi import Query, Request
from starlette.responses import Response

from kyc_review import staff
from kyc_review.console.shell import Staff, pages
from kyc_review.oidc import Provider
from kyc_shared import web
from kyc_shared.errors import NotFound, Unauthenticated
from kyc_shared.http import platform_of
from kyc_shared.keyring import WrongKey
from kyc_shared.messaging.transaction import Transaction
from kyc_shared.settings import Settings
from kyc_shared.web import sessions
from kyc_shared.web.access import session_secret

HOME = "/cases"
ATTEMPT_S = 600

router = web.page_router()

Wanted = Annotated[str, Query(alias="next", max_length=1000)]


@router.get("/")
async def home(caller: Staff) -> Response:
    return web.redirect(HOME)


@router.get("/login")
async def login(request: Request, wanted: Wanted = HOME) -> Response:
    single_sign_on = request.app.state.provider is not None
    return pages.render(request, "login.html", wanted=wanted, single_sign_on=single_sign_on)


@router.get("/login/link")
async def by_link(request: Request, token: str) -> Response:
    platform = platform_of(request)
    async with platform.transaction() as tx:
        who = await sessions.use_link(tx, platform.settings, token)
        return await _admit(request, tx, who, "link", HOME)


@router.get("/login/start")
async def start(request: Request, wanted: Wanted = HOME) -> Response:
    platform = platform_of(request)
    begun = await _provider(request).begin()
    response = web.redirect(begun.pop("url"))
    attempt = orjson.dumps({**begun, "wanted": wanted, "until": time.time() + ATTEMPT_S})
    sealed = base64.urlsafe_b64encode(platform.keyring.wrap(attempt, "sign-in")).decode()
    response.set_cookie(value=sealed, max_age=ATTEMPT_S, **_cookie(platform.settings, "_attempt"))
    return response


@router.get("/login/callback")
async def callback(request: Request, state: str = "", code: str = "") -> Response:
    platform = platform_of(request)
    keyring, cookie = platform.keyring, _cookie(platform.settings, "_attempt")
    try:
        sealed = base64.urlsafe_b64decode(request.cookies[cookie["key"]])
        attempt = orjson.loads(keyring.unwrap(sealed, keyring.master_id, "sign-in"))
    except KeyError, ValueError, WrongKey:
        attempt = None
    if attempt is None or attempt["state"] != state or attempt["until"] < time.time():
        raise Unauthenticated("This sign-in took too long, or began in another browser.")
    if not code:
        raise Unauthenticated("The identity provider did not let you in.")
    who = await _provider(request).finish(code, attempt)
    async with platform.transaction() as tx:
        response = await _admit(request, tx, who, "oidc", attempt["wanted"])
    response.delete_cookie(**cookie)
    return response


@router.post("/logout")
async def logout(request: Request, caller: Staff) -> Response:
    platform = platform_of(request)
    async with platform.transaction() as tx:
        await sessions.end(tx, session_secret(request))
    response = web.redirect("/login", "You are signed out.")
    response.delete_cookie(**_cookie(platform.settings))
    return response


async def _admit(
    request: Request, tx: Transaction, who: sessions.Session, method: str, wanted: str
) -> Response:
    settings = platform_of(request).settings
    await sessions.end(tx, session_secret(request))
    await staff.note_sign_in(tx, who)
    # Only a path is taken from the address, so that a link cannot lead on to another site.
    path = wanted if re.fullmatch(r"/[!-~]*", wanted) else HOME
    origin = settings.briefing_url if path.startswith("/briefs") else settings.review_url
    response = web.redirect(origin + path)
    response.set_cookie(value=await sessions.start(tx, who, method), **_cookie(settings))
    return response


def _cookie(settings: Settings, suffix: str = "") -> dict[str, Any]:
    name = sessions.cookie_name(settings) + suffix
    return {"key": name, "httponly": True, "samesite": "lax", "secure": sessions.is_https(settings)}


def _provider(request: Request) -> Provider:
    provider: Provider | None = request.app.state.provider
    if provider is None:
        raise NotFound("This install has no identity provider.")
    return provider
