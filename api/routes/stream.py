"""A session's events as they arrive."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request
from fastapi.responses import StreamingResponse

from api.http.access import READ, identify
from api.http.deps import After, Types, Wired
from api.http.streams import Streams

router = APIRouter(tags=["Events"])


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


async def _streams(request: Request) -> AsyncIterator[Streams]:
    streams: Streams = request.app.state.streams
    with streams.slot():
        yield streams


@router.get("/v1/sessions/{session}/stream", dependencies=[READ], response_class=EventStream)
def stream_events(
    request: Request,
    wiring: Wired,
    streams: Annotated[Streams, Depends(_streams)],
    session: str,
    types: Types,
    after: After = 0,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63, description="Overrides `after`.")] = None,
) -> EventStream:
    """Server-sent events: those after `after`, then each new one. A message's id is the event's seq."""
    wiring.store.session(session)
    start = after if last_event_id is None else last_event_id
    frames = streams.follow(session, start, types, allowed=lambda: identify(request) is not None)
    return EventStream(frames, headers={"X-Accel-Buffering": "no"})
