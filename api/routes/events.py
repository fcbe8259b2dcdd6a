"""Recording over HTTP, the events' schema, and a session's events as they arrive."""

from io import BytesIO
from itertools import islice
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from api.http.access import READ, WRITE, identify
from api.http.deps import SessionId, Types, Wired
from api.http.limits import MAX_BATCH_LINES, check_values
from api.http.streams import EventStream, Slot, Start
from ledger.codec import BOM, check_count, load_batch, load_or_error
from ledger.errors import BadInput, TooLarge
from ledger.events import EVENT_TYPES, MAX_BATCH_EVENTS, MAX_EVENT_BYTES
from ledger.store import Receipt, Store
from ledger.validation import event_json_schema, too_large

router = APIRouter(tags=["Events"])

JSON, JSON_LINES = "application/json", "application/x-ndjson"
MAX_SENT_BYTES = MAX_EVENT_BYTES + 64 * 1024
"""An event with its envelope. A longer one is refused unparsed, since parsing can take over a second."""

_EVENT = {
    "type": "object",
    "required": ["session", "type", "data"],
    "properties": {
        "session": {"type": "string", "minLength": 1, "maxLength": 200},
        "id": {"type": "string", "minLength": 1, "maxLength": 200},
        "type": {"enum": list(EVENT_TYPES)},
        "time": {"type": "string", "format": "date-time"},
        "producer": {"type": "string", "minLength": 1, "maxLength": 200},
        "n": {"type": "integer", "minimum": 1},
        "data": {"type": "object"},
    },
}
_BODY = {
    JSON: {
        "schema": {"anyOf": [_EVENT, {"type": "array", "items": _EVENT}]},
        "example": {"session": "checkout-7", "type": "message", "data": {"role": "user", "content": "Hi"}},
    },
    JSON_LINES: {"schema": {"type": "string"}},
}


@router.post(
    "/v1/events", dependencies=[WRITE], openapi_extra={"requestBody": {"required": True, "content": _BODY}}
)
async def append_events(request: Request, wiring: Wired) -> Receipt:
    """Store one event, an array or JSON Lines. A bad event is refused alone, and the answer is still 200."""
    media_type = request.headers.get("content-type", JSON).partition(";")[0].strip().lower()
    if media_type not in (JSON, JSON_LINES, "application/jsonl"):
        raise HTTPException(415, f"set `Content-Type` to {JSON} or {JSON_LINES}")
    body = BytesIO()
    async for chunk in request.stream():
        body.write(chunk)
    append = _append_json if media_type == JSON else _append_lines
    return await run_in_threadpool(append, wiring.store, body.getvalue())


def _append_json(store: Store, body: bytes) -> Receipt:
    if len(body) > MAX_SENT_BYTES and body.startswith(b"{"):
        return store.append([too_large()])
    check_values(body)
    try:
        batch = load_batch(body, MAX_BATCH_EVENTS)
    except TooLarge:
        raise
    except BadInput as error:
        raise HTTPException(400, f"the body is {error}") from None
    return store.append(batch)


def _append_lines(store: Store, body: bytes) -> Receipt:
    unread = BytesIO(body.removeprefix(BOM))
    numbered = enumerate(islice(unread, MAX_BATCH_LINES), 1)
    lines = [(number, line) for number, line in numbered if not line.isspace()]
    if unread.read(1):
        raise TooLarge(f"a batch holds at most {MAX_BATCH_LINES:,} lines, empty ones included")
    check_count(len(lines), MAX_BATCH_EVENTS)
    check_values(*(line for _, line in lines if len(line) <= MAX_SENT_BYTES))
    receipt = store.append(
        too_large() if len(line) > MAX_SENT_BYTES else load_or_error(line) for _, line in lines
    )
    for rejection in receipt.rejected:
        rejection.line, rejection.index = lines[rejection.index or 0][0], None
    return receipt


@router.get("/v1/sessions/{session}/stream", dependencies=[READ], response_class=EventStream)
def stream_events(
    request: Request, wiring: Wired, streams: Slot, session: SessionId, types: Types, start: Start
) -> EventStream:
    """Server-sent events: those after `after`, then each new one. A message's id is the event's seq."""
    wiring.store.session(session)
    return EventStream(streams.follow(session, start, types, allowed=lambda: identify(request) is not None))


@router.get("/v1/schema", dependencies=[READ])
def get_schema() -> dict[str, Any]:
    """The JSON Schema of an event."""
    return event_json_schema()
