"""The HTTP interface.

Aegra's own routes are not served. Its store, state, assistant and cron routes, and the config and
commands of its runs, would each let a client around the policy.
"""

import hmac
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from aegra_api.core.health import health_check
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Lifespan, Receive, Scope, Send

from headway.errors import HeadwayError, UsageError
from headway.server.masking import Mask
from headway.server.run_service import Missing, RunService

MAX_REQUEST_BYTES = 2**20
HEALTH = "/health"


class SettingsRequest(BaseModel, extra="forbid"):
    settings: dict[str, Any] = {}


class StartRequest(SettingsRequest):
    goal: str


class ResumeRequest(SettingsRequest):
    answer: str | None = None


Body = TypeVar("Body", bound=SettingsRequest)
Handler = Callable[[RunService, str, Request], Awaitable[Any]]


async def _read(request: Request, shape: type[Body]) -> Body:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise HTTPException(413, f"A request may have up to {MAX_REQUEST_BYTES:,} bytes.")
    try:
        return shape.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the body"
        raise UsageError(
            f"{where}: {problem['msg']}. Send JSON with: {', '.join(shape.model_fields)}."
        ) from None


async def _terms(service: RunService, name: str, request: Request) -> Any:
    return await to_thread(service.terms, (await _read(request, SettingsRequest)).settings)


async def _start(service: RunService, name: str, request: Request) -> Any:
    body = await _read(request, StartRequest)
    return await service.start(name, body.goal, body.settings)


async def _resume(service: RunService, name: str, request: Request) -> Any:
    body = await _read(request, ResumeRequest)
    return await service.resume(name, body.answer, body.settings)


ROUTES: dict[str, Handler] = {
    "POST /terms": _terms,
    "POST /runs/{name}/start": _start,
    "POST /runs/{name}/resume": _resume,
    "POST /runs/{name}/stop": lambda service, name, _: service.stop(name),
    "GET /runs/{name}": lambda service, name, _: service.record(name),
    "GET /runs/{name}/events": lambda service, name, request: service.events(
        name, request.query_params.get("after", "")
    ),
    "GET /runs/{name}/result": lambda service, name, _: service.result(name),
    "GET /runs/{name}/outdated": lambda service, name, _: service.outdated(name),
    "GET /runs/{name}/files/{file:path}": (
        lambda service, name, request: to_thread(service.file, name, request.path_params["file"])
    ),
}


def _route(where: str, handler: Handler, mask: Mask) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            result = await handler(request.state.service, request.path_params.get("name", ""), request)
        except HeadwayError as error:
            status = 404 if isinstance(error, Missing) else 400 if isinstance(error, UsageError) else 500
            return JSONResponse(mask.json({"error": str(error)}), status)
        if isinstance(result, bytes):
            content = await to_thread(mask.file, request.path_params["file"], result)
            return Response(content, media_type="application/octet-stream")
        return JSONResponse(mask.json(result))

    method, path = where.split()
    return Route(path, endpoint, methods=[method])


async def _health(request: Request) -> Response:
    return JSONResponse({"status": (await health_check(request)).status})


async def _http_error(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    unknown = "This server has only the routes that Headway's docs/server.md lists."
    return JSONResponse({"error": unknown if error.status_code == 404 else error.detail}, error.status_code)


def _require_token(app: ASGIApp, token: str) -> ASGIApp:
    expected = f"Bearer {token}".encode()
    refusal = {"error": "The token is missing or wrong. Set HEADWAY_TOKEN to the server's token."}

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        is_open = scope["type"] == "lifespan" or scope["path"] == HEALTH
        if is_open or hmac.compare_digest(dict(scope["headers"]).get(b"authorization", b""), expected):
            await app(scope, receive, send)
        else:
            await JSONResponse(refusal, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    return checked


def application(token: str, mask: Mask, lifespan: Lifespan[Starlette]) -> Starlette:
    return Starlette(
        routes=[Route(HEALTH, _health), *(_route(where, handler, mask) for where, handler in ROUTES.items())],
        middleware=[Middleware(_require_token, token)],
        exception_handlers={HTTPException: _http_error},
        lifespan=lifespan,
    )
