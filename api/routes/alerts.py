"""What the monitor found."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from api.http.access import READ, identify
from api.http.deps import After, Limit, SessionFilter, SessionId, Wired
from api.http.streams import EventStream, Slot, Start, Streams, frame
from api.monitor.alerts import Alert, Kind, latest_alert, list_alerts
from api.monitor.followups import Monitoring, monitoring
from api.paging import Page, page_of
from ledger.store import Store

POLL_SECONDS = 0.5
PAGE = 200
router = APIRouter(prefix="/v1", tags=["Monitoring"])

Kinds = Annotated[list[Kind], Query(alias="kind", default_factory=list, description="Only these kinds.")]


@router.get("/alerts", dependencies=[READ])
def get_alerts(
    wiring: Wired, kinds: Kinds, session: SessionFilter = None, after: After = 0, limit: Limit = 100
) -> Page[Alert]:
    """Violations, sessions past a limit, and what compactions lost or changed, oldest first."""
    return page_of(list_alerts(wiring.store, session, kinds, after, limit + 1), limit, lambda alert: alert.id)


@router.get("/alerts/stream", dependencies=[READ], response_class=EventStream)
def stream_alerts(
    request: Request, wiring: Wired, streams: Slot, kinds: Kinds, start: Start, session: SessionFilter = None
) -> EventStream:
    """Server-sent events: the alerts after `after`, then each new one. A message's id is the alert's."""
    if session is not None:
        wiring.store.session(session)
    frames = _follow(wiring.store, streams, session, kinds, start, lambda: identify(request) is not None)
    return EventStream(frames)


@router.get("/sessions/{session}/monitoring", dependencies=[READ])
def get_monitoring(wiring: Wired, session: SessionId) -> Monitoring:
    """How far the session is checked and audited, and the state of its probes and replays."""
    return monitoring(wiring.store, session)


def _follow(
    store: Store,
    streams: Streams,
    session: str | None,
    kinds: Collection[str],
    after: int,
    allowed: Callable[[], bool],
) -> AsyncIterator[bytes]:
    async def more() -> bytes:
        nonlocal after
        page, after = await run_in_threadpool(_next_page, store, session, kinds, after)
        if not page:
            await asyncio.sleep(POLL_SECONDS)
        return b"".join(frame(each.id, each.model_dump_json().encode()) for each in page)

    return streams.send(more, allowed)


def _next_page(
    store: Store, session: str | None, kinds: Collection[str], after: int
) -> tuple[list[Alert], int]:
    """The position also moves past what the filters left out, so that it is not searched again."""
    if (latest := latest_alert(store)) <= after:
        return [], after
    page = list_alerts(store, session, kinds, after, PAGE)
    return page, page[-1].id if page else latest
