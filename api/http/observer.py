"""A log line and metrics for each request."""

import logging
import time

from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
POLLED = ("/healthz", "/readyz", "/metrics")

REQUESTS = Counter("turnledger_http_requests", "Requests answered.", ["method", "route", "status"])
SECONDS = Histogram(
    "turnledger_http_response_seconds",
    "Time until the answer starts.",
    ["route"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
)

logger = logging.getLogger("turnledger.http")


class Observer:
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
