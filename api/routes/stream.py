"""A session's events as they arrive."""

from fastapi import APIRouter, Request

from api.http.access import READ, identify
from api.http.deps import Types, Wired
from api.http.sse import EventStream, Slot, Start

router = APIRouter(tags=["Events"])


@router.get("/v1/sessions/{session}/stream", dependencies=[READ], response_class=EventStream)
def stream_events(
    request: Request, wiring: Wired, streams: Slot, session: str, types: Types, start: Start
) -> EventStream:
    """Server-sent events: those after `after`, then each new one. A message's id is the event's seq."""
    wiring.store.session(session)
    return EventStream(streams.follow(session, start, types, allowed=lambda: identify(request) is not None))
