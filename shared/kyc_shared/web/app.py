"""Fits an app out for pages: static files, security headers, and faults shown as pages."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import orjson
from fastapi import APIRouter, FastAPI, Request
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kyc_shared.http import platform_of, problem_for
from kyc_shared.web.pages import STATIC, Pages, redirect
from kyc_shared.web.sessions import is_https

HEADERS = {
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",  # addresses may hold invitation tokens
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
# Signing out of a brief's page posts to the review service, which may be on another port.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; form-action 'self' {review_url}; base-uri 'none'; frame-ancestors 'none'"
)

_pages = Pages()


class _Headers:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                settings = scope["app"].state.platform.settings
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                policy = POLICY.format(review_url=settings.review_url)
                headers.setdefault("content-security-policy", policy)
                # Only static files have an ETag, and nothing else may rest in a cache.
                headers.setdefault("cache-control", "no-cache" if "etag" in headers else "no-store")
                if is_https(settings):
                    headers["strict-transport-security"] = "max-age=31536000"
            await send(message)

        await self._app(scope, receive, with_headers)


class _PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def page(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                return _fault_page(request, problem_for(error))

        return page


def _fault_page(request: Request, problem: Response) -> Response:
    if "x-background" in request.headers:
        return problem
    signing_in = request.url.path.startswith("/login")
    if problem.status_code == 401 and request.method == "GET" and not signing_in:
        wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        review_url = platform_of(request).settings.review_url
        return redirect(f"{review_url}/login?{urlencode({'next': wanted})}")
    return _pages.render(
        request, "fault.html", problem.status_code, fault=orjson.loads(problem.body)
    )


def page_router(prefix: str = "") -> APIRouter:
    """A router whose faults are pages, and whose routes stay out of the OpenAPI document."""
    return APIRouter(prefix=prefix, route_class=_PageRoute, include_in_schema=False)


def mount_static(app: FastAPI, path: str, folder: Path) -> None:
    app.mount(path, StaticFiles(directory=folder))


def install(app: FastAPI) -> None:
    mount_static(app, "/static", STATIC)
    app.add_middleware(_Headers)
