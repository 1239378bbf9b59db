"""What the HTTP services share: problem details, key checks, body limits and the server."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Annotated, Any

import structlog
import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kyc_shared import errors
from kyc_shared.auth import Caller, Role, caller_for_key
from kyc_shared.db import is_outage
from kyc_shared.platform import Platform
from kyc_shared.telemetry import describe

MAX_JSON_BYTES = 1024 * 1024
STATUSES: dict[type[Exception], int] = {
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.UnsupportedType: 415,
    errors.Invalid: 422,
}

log = structlog.get_logger()
_bearer = HTTPBearer(auto_error=False)


def problem(
    status: int, detail: str, headers: dict[str, str] | None = None, **extra: Any
) -> Response:
    """An RFC 9457 response."""
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return JSONResponse(
        {**body, "detail": detail, **extra}, status, headers, "application/problem+json"
    )


def field_faults(faults: Sequence[Any]) -> list[dict[str, str]]:
    """Pydantic's errors by field, without the values that were sent."""
    return [
        {
            "field": ".".join(str(step) for step in fault["loc"] if step != "body"),
            "detail": fault["msg"].removeprefix("Value error, "),
        }
        for fault in faults[:50]
    ]


def problem_for(error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = field_faults(error.errors())
        summary = "; ".join(f"{f['field']}: {f['detail']}".removeprefix(": ") for f in faults)
        return problem(422, summary, errors=faults)
    if isinstance(error, HTTPException):
        # FastAPI wraps whatever is raised while it reads a body.
        if isinstance(error.__cause__, errors.TooLarge):
            return problem_for(error.__cause__)
        return problem(error.status_code, error.detail, dict(error.headers or {}))
    for kind, status in STATUSES.items():
        if isinstance(error, kind):
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            return problem(status, str(error), challenge)
    log.error("request_failed", **describe(error))
    if is_outage(error):
        return problem(503, "Storage is away. Send the same request again.", {"Retry-After": "2"})
    return problem(500, "The request failed. It is safe to send it again.")


@contextmanager
def as_request_fault() -> Iterator[None]:
    """Report a validation error in this block as the caller's, not ours."""
    try:
        yield
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


class _Guard:
    """Cuts a body off at its limit, and answers any fault with a problem."""

    def __init__(self, app: ASGIApp, max_upload_bytes: int) -> None:
        self._app, self._max_upload_bytes = app, max_upload_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        upload = headers.get(b"content-type", b"").lower().startswith(b"multipart/")
        limit = self._max_upload_bytes if upload else MAX_JSON_BYTES
        declared, received, started = int(headers.get(b"content-length", 0)), 0, False

        async def limited() -> Message:
            nonlocal received
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise errors.TooLarge(f"A request may be at most {limit // 2**20} MB.")

        async def noting(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                raise errors.Invalid("An address must not contain a null character.")
            await self._app(scope, limited, noting)
        except Exception as error:
            response = problem_for(error)
            if not started:
                await response(scope, receive, send)


def new_app(platform: Platform | None, title: str, max_upload_bytes: int = 0) -> FastAPI:
    """An app whose faults are problem details. With no platform it can only describe itself."""

    async def answer(request: Request, error: Exception) -> Response:
        return problem_for(error)

    # The interactive documentation pages load scripts from a CDN.
    app = FastAPI(title=title, version="1", docs_url=None, redoc_url=None, openapi_url=None)
    app.state.platform = platform
    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, answer)
    app.add_middleware(_Guard, max_upload_bytes=max(max_upload_bytes, MAX_JSON_BYTES))
    return app


def platform_of(request: Request) -> Platform:
    platform: Platform = request.app.state.platform
    return platform


def require(*roles: Role) -> Callable[..., Awaitable[Caller]]:
    """A dependency that admits only keys with one of these roles."""

    async def caller(
        request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
    ) -> Caller:
        if bearer is None:
            raise errors.Unauthenticated("Send your key as `Authorization: Bearer KEY`.")
        found = await caller_for_key(platform_of(request).pool, bearer.credentials)
        if found.role not in roles:
            raise errors.Forbidden(f"This needs a key with the role {' or '.join(roles)}.")
        return found

    return caller


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the process, which may hold several servers."""
        yield


async def serve(platform: Platform, app: ASGIApp, port: int) -> None:
    """Serve until the service stops, then finish the requests in hand."""
    config = uvicorn.Config(
        app,
        host=platform.settings.host,
        port=port,
        log_config=None,
        access_log=False,  # addresses may hold invitation tokens
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    name = f"http:{port}"
    platform.health.expect(name)
    serving = asyncio.create_task(server.serve())
    try:
        while not platform.stopping.is_set() and not serving.done():
            platform.health.beat(name, ready=server.started)
            await platform.pause(5 if server.started else 0.02)
    finally:
        server.should_exit = True
        await serving
