"""The model call in a span, with its session, agent and labels."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from ledger.codec import Json, load_or_error
from ledger.errors import BadInput
from ledger.formats.chat import Entry, message_entries
from ledger.formats.reply import ProviderReply
from ledger.formats.usage import counts
from ledger.traces.content import SpanContent
from ledger.traces.genai import read_genai
from ledger.traces.openinference import read_openinference
from ledger.traces.otlp import Span
from ledger.tracking.call import ModelCall, SpanIds, reply_entries
from ledger.tracking.request import read_plain_request
from ledger.validation import validate

MODEL_CALLS = ("chat", "text_completion", "generate_content")
CONTENT_SETTINGS = {
    "pydantic-ai": "set `include_content=True` in Pydantic AI's `InstrumentationSettings`",
    "openinference": "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_INPUT_MESSAGES and "
    "OPENINFERENCE_HIDE_INPUT_TEXT",
    "genai": "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental",
}
"""For each source, what makes it put the messages in its spans."""

MAX_LABEL = 200
# The call's own fields, what differs for each process or request, and what may hold a secret.
_NOT_LABELS = (
    *("gen_ai.", "llm.", "input.", "output.", "openinference.", "logfire.", "pydantic_ai.", "ai.", "model_"),
    *("telemetry.", "process.", "host.", "os.", "container.id", "k8s.pod.", "service.instance."),
    "session.id",
    *("server.", "http.", "url.", "error.", "exception.", "code.", "thread.", "operation.", "metadata"),
)
_AGENT_LABELS = ("gen_ai.agent.id", "gen_ai.agent.version")


class WithoutContent(BadInput):
    def __init__(self, source: str) -> None:
        super().__init__(f"a model call's span holds no messages; in the agent, {CONTENT_SETTINGS[source]}")
        self.source = source


class SpanCall(NamedTuple):
    session: str
    id: str
    time: str
    call: ModelCall

    @property
    def order(self) -> tuple[str, int]:
        """By its start. Where the clock is too coarse, the shorter request came first."""
        return self.time, len(self.call.request.pieces) if self.call.request else 0

    def event(self) -> Json:
        data = self.call.to_data()
        return {"session": self.session, "id": self.id, "type": "model_call", "time": self.time, "data": data}

    @classmethod
    def from_event(cls, event: Json) -> "SpanCall":
        return cls(event["session"], event["id"], event["time"], ModelCall.from_data(event["data"]))


def read_span(span: Span) -> SpanCall | None:
    """None for a span that is no model call. A `BadInput` names the span."""
    try:
        content = _content(span)
        return _call(span, content) if content else None
    except WithoutContent:
        raise
    except BadInput as error:
        raise BadInput(f"span {span.span_id[:16]}: {error}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise BadInput(
            f"span {span.span_id[:16]}: an attribute does not have its convention's form"
        ) from None


def _content(span: Span) -> SpanContent | None:
    fields = span.attributes
    operation, kind = fields.get("gen_ai.operation.name"), fields.get("openinference.span.kind")
    if (operation or kind) and not (operation in MODEL_CALLS or kind == "LLM"):
        return None
    if "gen_ai.input.messages" in fields:
        return read_genai(span)
    if kind or any(name.startswith("llm.input_messages.") for name in fields):
        return read_openinference(span)
    return read_genai(span) if operation else None


def _call(span: Span, content: SpanContent) -> SpanCall:
    if not (content.request.get("messages") or content.truncated):
        raise WithoutContent(content.convention)
    if len(span.trace_id) != 32 or len(span.span_id) != 16 or not span.span_id.strip("0"):
        raise BadInput("it needs a trace id of 16 bytes and a span id of 8")
    session = str(_first(span, "gen_ai.conversation.id", "session.id") or span.trace_id)
    validate({"session": session, "type": "other", "data": {}})
    request = read_plain_request(content.request)
    request.missing, request.truncated = sorted({*request.missing, *content.missing}), content.truncated
    ids = SpanIds(span.trace_id, span.span_id, span.parent_id)
    call = ModelCall(request, _reply(span, content), exact=request.exact, span=ids, about=_about(span))
    started = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=span.start // 1000)
    return SpanCall(session, ids.event_id(span.span_id), f"{started:%Y-%m-%dT%H:%M:%S.%f}Z", call)


def _reply(span: Span, content: SpanContent) -> list[Entry]:
    said = [entry for each in content.said for entry in message_entries(each | {"role": "assistant"})]
    status = "error" if span.failed else None
    reply = ProviderReply(said, content.response_id, counts(content.usage) or None, status)
    failure = Entry("other", {"model_error": str(span.attributes.get("error.type", "error"))[:100]})
    return [*(reply_entries(reply) if said else ()), *([failure] if span.failed else ())]


def _about(span: Span) -> Json:
    metadata = span.attributes.get("metadata")
    given = load_or_error(metadata.encode(errors="replace")) if isinstance(metadata, str) else None
    fields = span.resource | span.attributes | (given if isinstance(given, dict) else {})
    labels = {
        name[:MAX_LABEL]: value
        for name, value in fields.items()
        if (name in _AGENT_LABELS or not name.startswith(_NOT_LABELS)) and _is_label(value)
    }
    agent = _first(span, "gen_ai.agent.name", "agent.name", "service.name")
    if str(agent).startswith("unknown_service"):  # What an SDK says when it was given no name.
        agent = None
        labels.pop("service.name", None)
    return ({"agent": str(agent)[:MAX_LABEL]} if agent else {}) | ({"labels": labels} if labels else {})


def _is_label(value: Any) -> bool:
    return (
        len(value) <= MAX_LABEL
        if isinstance(value, str)
        else isinstance(value, int | float) and math.isfinite(value)
    )


def _first(span: Span, *names: str) -> Any:
    return next(filter(None, (span.attributes.get(name) or span.resource.get(name) for name in names)), None)
