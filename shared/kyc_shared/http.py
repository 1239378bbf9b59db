"""What the HTTP services share: problem details, key checks, body limits and the server."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import structlog
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kyc_shared import errors
from kyc_shared.auth import Caller, Role
from kyc_shared.db import is_outage
from kyc_shared.platform import Platform
from kyc_shared.rate_limits import LimitSettings, Load, RateLimiter, TooManyRequests
from kyc_shared.telemetry import describe

MAX_JSON_BYTES = 1024 * 1024
MAX_SMALL_BODIES_IN_HAND, MAX_SMALL_BYTES_IN_HAND = 2000, 64 * 2**20
BODY_STALL_S = 30
PROBLEM_TYPE = "application/problem+json"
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


class FieldFault(BaseModel):
    field: str
    detail: str


class Problem(BaseModel):
    """An RFC 9457 problem."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldFault] = Field(default=[], description="The fields at fault, if any.")


def problem(
    status: int, detail: str, headers: dict[str, str] | None = None, **extra: Any
) -> Response:
    """An RFC 9457 response."""
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    return JSONResponse({**body, "detail": detail, **extra}, status, headers, PROBLEM_TYPE)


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
        if isinstance(error.__cause__, errors.KycError):
            return problem_for(error.__cause__)
        return problem(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, TooManyRequests):
        return problem(429, str(error), {"Retry-After": str(error.retry_after_s)})
    if isinstance(error, ClientDisconnect):
        return problem(400, "The request was cut short.")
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
    """Cuts a body off at its limit, sheds load, and answers any fault with a problem."""

    def __init__(
        self, app: ASGIApp, max_upload_bytes: int, upload_paths: str, limits: LimitSettings
    ) -> None:
        self._app, self._max_upload_bytes = app, max_upload_bytes
        self._upload_paths = re.compile(upload_paths)
        in_hand_bytes = max(limits.max_upload_mb_in_hand * 2**20, max_upload_bytes)
        self._uploads = Load(limits.max_uploads_in_hand, in_hand_bytes)
        # Counted apart, because a JSON body is read before its sender's key is checked.
        self._small_bodies = Load(MAX_SMALL_BODIES_IN_HAND, MAX_SMALL_BYTES_IN_HAND)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def noting(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                raise errors.Invalid("An address must not contain a null character.")
            await self._within_limits(scope, receive, noting)
        except Exception as error:
            response = problem_for(error)
            if not started:
                await response(scope, receive, send)

    async def _within_limits(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        declared = int(headers.get(b"content-length", 0))
        if not declared and b"transfer-encoding" not in headers:
            return await self._app(scope, receive, send)
        multipart = headers.get(b"content-type", b"").lower().startswith(b"multipart/")
        upload = multipart and self._upload_paths.fullmatch(scope["path"])
        limit = self._max_upload_bytes if upload else MAX_JSON_BYTES
        load = self._uploads if upload else self._small_bodies
        received, whole = 0, False

        async def limited() -> Message:
            nonlocal received, whole
            if whole:
                return await receive()  # a streaming response, listening for a disconnect
            if declared <= limit:
                message = await _unless_stalled(receive)
                size, whole = len(message.get("body", b"")), not message.get("more_body")
                if received + size <= limit:
                    load.take(size)
                    received += size
                    return message
            raise errors.TooLarge(f"A request may be at most {limit // 2**20} MB.")

        load.enter(declared if declared <= limit else 0)
        try:
            return await self._app(scope, limited, send)
        finally:
            load.leave(received)


async def _unless_stalled(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(BODY_STALL_S):
            return await receive()
    except TimeoutError:
        raise HTTPException(408, f"No part of the body came for {BODY_STALL_S} s.") from None


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI's description, with our problems in place of its own kind of error."""
        document = super().openapi()
        schemas = document.setdefault("components", {}).setdefault("schemas", {})
        problem_schema = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas.update(problem_schema.pop("$defs"), Problem=problem_schema)
        for unused in ("HTTPValidationError", "ValidationError"):
            schemas.pop(unused, None)
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                statuses = [401, 403, 422, 429, 500, 503]
                statuses += [404] * ("{" in path or "404" in operation["responses"])
                statuses += [409] * (method != "get")
                statuses += [400, 408, 413, 415] * ("requestBody" in operation)
                operation["responses"] |= {str(n): _described(n) for n in sorted(statuses)}
        for operations in document.get("webhooks", {}).values():
            operations["post"]["responses"].pop("422", None)
        return document


def _described(status: int) -> dict[str, Any]:
    content = {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    response: dict[str, Any] = {"description": HTTPStatus(status).phrase, "content": content}
    if status in (429, 503):
        wait = {"description": "Seconds to wait.", "schema": {"type": "integer"}}
        response["headers"] = {"Retry-After": wait}
    return response


def new_app(
    platform: Platform | None, title: str, max_upload_bytes: int = 0, upload_paths: str = ".*"
) -> FastAPI:
    """An app whose faults are problem details. With no platform it can only describe itself.

    Only a multipart body at a path that matches `upload_paths` may be larger than JSON.
    """

    async def answer(request: Request, error: Exception) -> Response:
        return problem_for(error)

    # The interactive documentation pages load scripts from a CDN.
    app = _App(title=title, version="1", docs_url=None, redoc_url=None, openapi_url=None)
    limits = LimitSettings.load() if platform else LimitSettings.model_construct()
    app.state.platform = platform
    app.state.rate_limiter = RateLimiter(limits.rate_limit_per_s)
    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, answer)
    max_upload_bytes = max(max_upload_bytes, MAX_JSON_BYTES)
    app.add_middleware(
        _Guard, max_upload_bytes=max_upload_bytes, upload_paths=upload_paths, limits=limits
    )
    return app


def platform_of(request: Request) -> Platform:
    platform: Platform = request.app.state.platform
    return platform


class _Require(SecurityBase):
    """A security scheme itself, because FastAPI's own would be one more dependency to solve."""

    def __init__(self, roles: Sequence[Role]) -> None:
        self.model, self.scheme_name, self.roles = HTTPBearer(), "HTTPBearer", roles

    async def __call__(self, request: Request) -> Caller:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not key:
            raise errors.Unauthenticated("Send your key as `Authorization: Bearer KEY`.")
        found = await platform_of(request).keys.caller(key.strip())
        request.app.state.rate_limiter.admit(found.key_id)
        if found.role not in self.roles:
            raise errors.Forbidden(f"This needs a key with the role {' or '.join(self.roles)}.")
        return found


def require(*roles: Role) -> Callable[..., Awaitable[Caller]]:
    """A dependency that admits only keys with one of these roles, and within their rate."""
    return _Require(roles)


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
