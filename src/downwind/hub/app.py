"""The ASGI application. Each request is admitted, then read within its limits, and then handled in a thread."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache, partial
from typing import Any
from urllib.parse import unquote

import anyio
import msgspec
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from downwind.hub import access, admin, events, limits, openapi, pages, publishing, questions, results
from downwind.hub import registry_routes as registry
from downwind.hub.refusal import Refusal
from downwind.hub.routes import Call, Lane, Route, Routes
from downwind.hub.state import Hub
from downwind.model.errors import DownwindError
from downwind.store.hub import Token

#: Each thread may hold one connection to the store.
_THREADS: dict[Lane, int] = {"read": 6, "write": 4, "graph": 2}
_DRAIN_SECONDS = 5
_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "private, no-cache", "Referrer-Policy": "no-referrer"}
_log = logging.getLogger("downwind.hub")
_own = Routes("Questions")


@_own("GET /openapi.json", None)
def _openapi(call: Call) -> dict[str, Any]:
    """This document."""
    return _document()


ROUTES = [
    one for part in (pages, publishing, results, events, questions, admin, registry) for one in part.route.declared
] + _own.declared
_document = cache(partial(openapi.document, ROUTES))


class App:
    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self._lanes = {lane: anyio.CapacityLimiter(threads) for lane, threads in _THREADS.items()}
        routes = [routing.Route(one.path, partial(self._answer, one), methods=[one.method]) for one in ROUTES]
        self._app = Starlette(routes=routes, exception_handlers={HTTPException: _no_route})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            # A subject may hold `/`, so paths are matched before they are decoded.
            scope["path"] = "/" + scope["raw_path"].decode(errors="replace").strip("/")
        await self._app(scope, receive, send)

    async def _answer(self, route: Route, request: Request) -> Response:
        started = time.perf_counter()
        try:
            response = await self._handled(route, request)
        except Refusal as refusal:
            if refusal.status in (401, 403) and route.method != "GET":
                _log.warning("Refused %s %r: %r", route.method, request.scope["path"][:300], str(refusal))
            response = _refused(refusal, route.media_type)
        except DownwindError as error:
            # The reason may name the store's host, and the caller may be anyone.
            _log.error("%s", error)
            code = 503 if route.path == "/health" else 50001
            response = _refused(Refusal(code, "The store cannot be used. The hub's log says why."), route.media_type)
        except Exception:
            _log.exception("Failed on %s %s", route.method, route.path)
            response = _refused(Refusal(500, "The hub itself failed. Its log says where."), route.media_type)
        response.headers.update(_HEADERS)
        self.hub.meters.count(route.method, route.path, response.status_code, time.perf_counter() - started)
        return response

    async def _handled(self, route: Route, request: Request) -> Response:
        who, body = None, b""
        if route.method != "GET":
            access.refuse_other_origins(request.headers)
        # Nothing is held in memory for a stranger. A request with no body is admitted in its own thread.
        if route.body:
            try:
                who = await anyio.to_thread.run_sync(self._admit, route, request, limiter=self._lanes["read"])
            except Refusal:
                await _drain(request.stream())
                raise
            body = await _body(request, route.size.sent)
        return await anyio.to_thread.run_sync(self._run, route, request, who, body, limiter=self._lanes[route.lane])

    def _admit(self, route: Route, request: Request) -> Token:
        if route.scope is None:
            return Token("(anyone)", "read")
        is_old = request.scope["http_version"] == "1.0"
        who = access.caller(self.hub.store, request.headers, exposed=self.hub.exposed, is_old=is_old)
        access.require(who, route.scope)
        return who

    def _run(self, route: Route, request: Request, who: Token | None, body: bytes) -> Response:
        who = who or self._admit(route, request)
        encoding = request.headers.get("content-encoding", "identity").lower()
        if body and encoding != "identity":
            if encoding not in ("gzip", "x-gzip"):
                raise Refusal(415, "A body is sent as it is, or with `Content-Encoding: gzip`.")
            body = limits.unzipped(body, route.size.unzipped)
        if limits.depth(body) > limits.DEEPEST:
            raise Refusal(413, f"The body is nested more than {limits.DEEPEST} levels deep.")
        path = {name: unquote(value) for name, value in request.path_params.items()}
        answer = route.handle(Call(self.hub, who, path, request.query_params, request.headers, body))
        return (
            answer
            if isinstance(answer, Response)
            else Response(msgspec.json.encode(answer), 200, None, route.media_type)
        )


async def _body(request: Request, most: int) -> bytes:
    body, parts = bytearray(), request.stream()
    try:
        with anyio.fail_after(limits.BODY_SECONDS):
            async for part in parts:
                body += part
                if len(body) > most:
                    await _drain(parts)
                    raise Refusal(413, f"The body is larger than {most // limits.MB} MB. Send less, or use gzip.")
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, f"The body did not arrive whole within {limits.BODY_SECONDS} seconds.") from None
    return bytes(body)


async def _drain(parts: AsyncIterator[bytes]) -> None:
    """A client that is cut off while it sends sees a reset, and never the refusal."""
    with anyio.move_on_after(_DRAIN_SECONDS), suppress(ClientDisconnect):
        async for _ in parts:
            pass


def _refused(refusal: Refusal, media_type: str) -> Response:
    headers = (
        {"WWW-Authenticate": 'Basic realm="Downwind: give a token as the password"'} if refusal.status == 401 else {}
    )
    message = str(refusal).encode(errors="replace").decode()
    return Response(msgspec.json.encode(openapi.Error(refusal.code, message)), refusal.status, headers, media_type)


def _no_route(request: Request, error: Exception) -> Response:
    status = error.status_code if isinstance(error, HTTPException) else 404
    what = "There is no such path" if status == 404 else "This path does not take that method"
    return _refused(Refusal(status, f"{what}. /openapi.json lists what there is."), "application/json")
