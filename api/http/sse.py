"""What the routes that answer with server-sent events share."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Header, Request
from fastapi.responses import StreamingResponse

from api.http.deps import After
from api.http.streams import Streams


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, frames: AsyncIterator[bytes], status_code: int = 200) -> None:
        super().__init__(frames, status_code, {"X-Accel-Buffering": "no"})


async def _slot(request: Request) -> AsyncIterator[Streams]:
    streams: Streams = request.app.state.streams
    with streams.slot():
        yield streams


async def _start(
    after: After = 0,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63, description="Overrides `after`.")] = None,
) -> int:
    return after if last_event_id is None else last_event_id


Slot = Annotated[Streams, Depends(_slot)]
Start = Annotated[int, Depends(_start)]
