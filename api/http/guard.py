"""What every request passes before any route sees it: who sent it, and how large it is."""

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.http.access import identify, unauthorized
from api.http.limits import Bodies
from api.http.problems import answer_error

PROBES = ("/healthz", "/readyz")
"""They answer under any host name, and while the database is down."""

HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
"""On every response that does not set its own."""


class Guard:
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
