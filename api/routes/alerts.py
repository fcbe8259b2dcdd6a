"""What the monitor found."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from api.http.access import READ, identify
from api.http.deps import After, Limit, Wired
from api.http.sse import EventStream, Slot, Start
from api.monitor.alerts import Alert, Kind, list_alerts
from api.monitor.status import Monitoring, monitoring
from api.monitor.stream import follow_alerts
from api.paging import Page, page_of

router = APIRouter(prefix="/v1", tags=["Monitoring"])

Kinds = Annotated[list[Kind], Query(alias="kind", default_factory=list, description="Only these kinds.")]


@router.get("/alerts", dependencies=[READ])
def get_alerts(
    wiring: Wired, kinds: Kinds, session: str | None = None, after: After = 0, limit: Limit = 100
) -> Page[Alert]:
    """Violations, sessions past a limit, and what compactions lost or changed, oldest first."""
    return page_of(list_alerts(wiring.store, session, kinds, after, limit + 1), limit, lambda alert: alert.id)


@router.get("/alerts/stream", dependencies=[READ], response_class=EventStream)
def stream_alerts(
    request: Request, wiring: Wired, streams: Slot, kinds: Kinds, start: Start, session: str | None = None
) -> EventStream:
    """Server-sent events: the alerts after `after`, then each new one. A message's id is the alert's."""
    if session is not None:
        wiring.store.session(session)
    frames = follow_alerts(
        wiring.store, streams, session, kinds, start, lambda: identify(request) is not None
    )
    return EventStream(frames)


@router.get("/sessions/{session}/monitoring", dependencies=[READ])
def get_monitoring(wiring: Wired, session: str) -> Monitoring:
    """How far the session is checked and audited, and the state of its probes and replays."""
    return monitoring(wiring.store, session)
