"""What every request passes through before its route."""

import logging
import time

from fastapi import HTTPException, Request
from prometheus_client import Counter, Histogram
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.http.access import HEADERS, identify, unauthorized
from api.http.limits import Bodies
from api.server.problems import answer_error
from ledger.stream.names import LEDGER_HEADER

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
POLLED = ("/healthz", "/readyz", "/metrics", "/live")

REQUESTS = Counter("turnledger_http_requests", "Requests answered.", ["method", "route", "status"])
SECONDS = Histogram(
    "turnledger_http_response_seconds",
    "Time until the answer starts.",
    ["route"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
)

logger = logging.getLogger("turnledger.http")
PROBES = ("/healthz", "/readyz")
"""They answer under any host name, and while the database is down."""


class Admission:
    """Checks who sent a request and how large it is, and answers any error."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._bodies = Bodies()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if scope["method"] == "GET":
            scope["query_string"] = _without_blanks(scope["query_string"])
        request, started = Request(scope, receive), False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                if scope.get("state", {}).get("caller"):
                    headers[LEDGER_HEADER] = request.app.state.ledger
            await send(message)

        try:
            await _admit(request)
            with self._bodies.metered(request) as metered:
                await self._app(scope, metered, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            if started:
                raise  # The connection is cut, so that half an answer is never taken for a whole one.
            response = await answer_error(request, error)
            await response(scope, receive, send_with_headers)


def _without_blanks(query: bytes) -> bytes:
    """Forms, and clients that are given a null, send `after=` for a parameter that has no value."""
    return b"&".join(pair for pair in query.split(b"&") if pair.partition(b"=")[2])


async def _admit(request: Request) -> None:
    path = request.scope["path"]
    request.state.caller = None if path in PROBES else await run_in_threadpool(identify, request)
    # FastAPI parses a body before it checks the route's scope, so strangers are turned away here.
    if request.state.caller is None and path.startswith("/v1/"):
        raise unauthorized()
    if request.headers.get(LEDGER_HEADER) not in (None, request.app.state.ledger):
        raise HTTPException(409, f"this is another ledger than `{LEDGER_HEADER}` names")


class RequestLog:
    """Writes a log line and metrics for each request."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def watch(message: Message) -> None:
            if message["type"] == "http.response.start":
                _record(scope, message["status"], time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, watch)


def _record(scope: Scope, status: int, seconds: float) -> None:
    # Labels come from fixed lists, so that no client can make the metrics grow.
    route = getattr(scope.get("route"), "path", "unmatched")
    method = scope["method"] if scope["method"] in METHODS else "other"
    REQUESTS.labels(method, route, status).inc()
    SECONDS.labels(route).observe(seconds)
    caller = scope.get("state", {}).get("caller")
    # The query is left out, because a search's words may have to be erased.
    fields = {"method": method, "path": scope["path"][:500], "status": status, "ms": round(seconds * 1000, 1)}
    level = logging.DEBUG if route in POLLED and status == 200 else logging.INFO
    logger.log(level, "request", extra=fields | {"caller": caller and caller.id})
