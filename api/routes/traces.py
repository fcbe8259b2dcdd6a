"""Recording from OpenTelemetry: an OTLP/HTTP receiver."""

import gc
import gzip
import zlib
from contextlib import ExitStack
from io import BytesIO

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import Counter
from starlette.concurrency import run_in_threadpool

from api.http.access import WRITE
from api.http.deps import Wired
from api.http.limits import MAX_EVENTS_BODY, MIB, check_values
from ledger.codec import BOM, loads
from ledger.errors import BadInput, TooLarge
from ledger.store import Store

router = APIRouter(tags=["Events"])

PROTOBUF, JSON = "application/x-protobuf", "application/json"
SPANS = Counter("turnledger_spans", "Spans of model calls that were received.", ["outcome"])

_BODY = {PROTOBUF: {"schema": {"type": "string", "format": "binary"}}, JSON: {"schema": {"type": "object"}}}


@router.post(
    "/v1/traces",
    dependencies=[WRITE],
    response_class=Response,
    responses={200: {"content": _BODY}},
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def receive_traces(request: Request, wiring: Wired) -> Response:
    """Store the model calls among OTLP spans, plain or gzip. A bad one is refused alone."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if media_type not in _BODY:
        raise HTTPException(415, f"set `Content-Type` to {PROTOBUF} or {JSON}")
    if encoding not in ("", "identity", "gzip"):
        raise HTTPException(415, "send the body plain, or with `Content-Encoding: gzip`")
    body = await request.body()
    answer = await run_in_threadpool(_receive, wiring.store, body, media_type == JSON, encoding == "gzip")
    return Response(answer, media_type=media_type)


def _receive(store: Store, body: bytes, is_json: bool, is_packed: bool) -> bytes:
    from ledger.traces.calls import CONTENT_SETTINGS
    from ledger.traces.intake import receive_spans
    from ledger.traces.otlp import answer_to, spans_of_json, spans_of_protobuf

    try:
        body = _unpacked(body) if is_packed else body
        if is_json:
            check_values(body)
        spans = spans_of_json(loads(body.removeprefix(BOM))) if is_json else spans_of_protobuf(body)
        with ExitStack() as stack:
            # Messages make many objects and no cycles, and collecting them takes a seventh more time.
            if gc.isenabled():
                gc.disable()
                stack.callback(gc.enable)
            receipt = receive_spans(store, spans)
    except TooLarge:
        raise
    except BadInput as error:
        raise HTTPException(400, f"the body is {error}") from None
    SPANS.labels("taken").inc(receipt.calls)
    SPANS.labels("refused").inc(len(receipt.refused))
    SPANS.labels("without_content").inc(sum(receipt.faults[source] for source in CONTENT_SETTINGS))
    return answer_to(receipt.refused, as_json=is_json)


def _unpacked(body: bytes) -> bytes:
    try:
        plain = gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_EVENTS_BODY + 1)
    except (OSError, EOFError, zlib.error):
        raise BadInput("not valid gzip") from None
    if len(plain) > MAX_EVENTS_BODY:
        raise TooLarge(f"the body unpacks to more than {MAX_EVENTS_BODY // MIB} MiB; send less at once")
    return plain
