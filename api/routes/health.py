"""What an orchestrator and a monitor ask."""

import logging

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest

from api.http.access import READ
from api.http.deps import Wired
from api.metrics import Scrape
from ledger.errors import Unavailable

router = APIRouter(tags=["Operations"])

logger = logging.getLogger("turnledger")


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def health() -> dict[str, str]:
    """Whether the process answers. It needs no token and asks nothing of the database."""
    return {"status": "ok"}


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz")
async def readiness(request: Request) -> dict[str, str]:
    """Whether the database takes a write too. NATS is left out, because requests are served without it."""
    try:
        await request.app.state.readiness.check()
    except Unavailable as error:
        logger.warning("not ready: %s", error)  # The cause names the database, and anyone may ask this.
        raise Unavailable("the database cannot be written; the server's log has the cause") from None
    return {"status": "ready"}


@router.get("/metrics", dependencies=[READ], response_class=PlainTextResponse)
def metrics(wiring: Wired) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(generate_latest(Scrape(wiring)), media_type="text/plain; version=0.0.4")
