"""The spans of an OTLP export request, from protobuf or JSON."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import Any, NamedTuple

from ledger.codec import Json, dumps
from ledger.errors import BadInput

_HEX = re.compile(r"(?:[0-9a-fA-F]{16}){1,2}")
ERROR = 2
DETAILS = "gen_ai.client.inference.operation.details"
"""Some instrumentations put a call's messages in an event of this name, on its span."""


class Span(NamedTuple):
    trace_id: str
    span_id: str
    parent_id: str
    start: int
    """In nanoseconds since 1970."""
    attributes: Json
    resource: Json
    scope: str
    failed: bool
    dropped_attributes: int


def spans_of_protobuf(body: bytes) -> Iterator[Span | BadInput]:
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise BadInput("not an OTLP trace request in protobuf; for JSON, set `Content-Type`") from None
    for source in request.resource_spans:
        resource = _proto_fields(source.resource.attributes)
        for scoped in source.scope_spans:
            for span in scoped.spans:
                attributes = _proto_fields(span.attributes)
                for event in span.events:
                    attributes |= _proto_fields(event.attributes) if event.name == DETAILS else {}
                ids = span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()
                failed, dropped = span.status.code == ERROR, span.dropped_attributes_count
                yield Span(
                    *ids, span.start_time_unix_nano, attributes, resource, scoped.scope.name, failed, dropped
                )


def spans_of_json(request: Any) -> Iterator[Span | BadInput]:
    """Protobuf's own JSON parser takes OTLP's hex ids for base64, and cannot refuse one span alone."""
    if not isinstance(request, dict) or (request and not is_otlp(request)):
        raise BadInput("not an OTLP trace request, which is an object with `resourceSpans`")
    for source in _objects(request, "resourceSpans"):
        for scoped in _objects(source, "scopeSpans"):
            resource: Json | None = None
            for span in _objects(scoped, "spans", each=False):
                try:
                    resource = resource or _json_fields((source.get("resource") or {}).get("attributes"))
                    yield _json_span(span, resource, str((scoped.get("scope") or {}).get("name", "")))
                except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
                    yield BadInput("a span has a field of the wrong type")


def answer_to(refused: list[str], *, as_json: bool) -> bytes:
    """The export's response: empty, or a partial success with the first few reasons."""
    reasons = "; ".join(list(dict.fromkeys(refused))[:3])
    if as_json:
        return dumps(
            {"partialSuccess": {"rejectedSpans": str(len(refused)), "errorMessage": reasons}}
            if refused
            else {}
        )
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    answer = ExportTraceServiceResponse()
    if refused:
        answer.partial_success.rejected_spans, answer.partial_success.error_message = len(refused), reasons
    return bytes(answer.SerializeToString())


def is_otlp(value: Json) -> bool:
    return "resourceSpans" in value or "resource_spans" in value


def _json_span(span: Json, resource: Json, scope: str) -> Span:
    attributes = _json_fields(span.get("attributes"))
    for event in span.get("events") or ():
        attributes |= _json_fields(event.get("attributes")) if event.get("name") == DETAILS else {}
    return Span(
        _id(_get(span, "traceId")),
        _id(_get(span, "spanId")),
        _id(_get(span, "parentSpanId")),
        int(_get(span, "startTimeUnixNano") or 0),
        attributes,
        resource,
        scope,
        (span.get("status") or {}).get("code") in (ERROR, "STATUS_CODE_ERROR"),
        int(_get(span, "droppedAttributesCount") or 0),
    )


def _get(holder: Json, name: str) -> Any:
    """Protobuf's JSON allows a field's own name too, and Python's `MessageToDict` can write that."""
    return holder[name] if name in holder else holder.get(re.sub("[A-Z]", r"_\g<0>", name).lower())


def _objects(holder: Json, name: str, *, each: bool = True) -> list[Any]:
    found = _get(holder, name) or []
    if not isinstance(found, list) or (each and not all(isinstance(item, dict) for item in found)):
        raise BadInput(f"not an OTLP trace request: `{name}` must be a list of objects")
    return found


def _id(text: str | None) -> str:
    """Hex as OTLP has it, or base64 as protobuf's libraries write it. Their lengths tell them apart."""
    return text.lower() if text and _HEX.fullmatch(text) else b64decode(text or "").hex()


def _json_fields(pairs: list[Json] | None) -> Json:
    return {str(pair["key"]): _json_value(pair.get("value") or {}) for pair in pairs or ()}


def _json_value(value: Json) -> Any:
    kind, held = next(iter(value.items()), ("", None))
    if kind.startswith("int"):
        return int(held or 0)
    if kind.startswith("array"):
        return [_json_value(each) for each in (held or {}).get("values") or ()]
    return _json_fields((held or {}).get("values")) if kind.startswith("kvlist") else held


def _proto_fields(pairs: Any) -> Json:
    return {pair.key: _proto_value(pair.value) for pair in pairs}


def _proto_value(value: Any) -> Any:
    if text := value.string_value:
        return text
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_proto_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return _proto_fields(value.kvlist_value.values)
        case "bytes_value":
            return b64encode(value.bytes_value).decode()
    return getattr(value, kind) if kind else None
