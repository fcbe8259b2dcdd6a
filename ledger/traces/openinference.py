"""Read a span in OpenInference's convention, which has an attribute for each field of each message."""

from typing import Any

from ledger.codec import Json, load_or_error
from ledger.errors import BadInput
from ledger.events import text_of
from ledger.formats.genai import role_of
from ledger.traces.content import CUT_COUNT, CUT_VALUE, SpanContent
from ledger.traces.otlp import Span

HIDDEN = "__REDACTED__"


def read_openinference(span: Span) -> SpanContent:
    fields, content = span.attributes, SpanContent("openinference")
    tree = _unflattened(fields)
    messages = _joined([_message(each) for each in _listed(tree.get("input_messages"))])
    whole = load_or_error(str(fields.get("input.value", "")).encode(errors="replace"))
    params = load_or_error(str(fields.get("llm.invocation_parameters", "")).encode(errors="replace"))
    params = params if isinstance(params, dict) else {}
    if not messages or _is_hidden(messages):
        return content
    tools = [_schema(each["tool"]["json_schema"], content) for each in _listed(tree.get("tools"))]
    model = params.get("model") or fields.get("llm.request.model_name") or fields.get("llm.model_name")
    content.request = {name: v for name, v in params.items() if name not in ("input", "system", "thread")}
    content.request |= {
        "messages": messages,
        "model": model,
        "tools": [*filter(None, tools)] or params.get("tools"),
    }
    said = _joined([_message(each) for each in _listed(tree.get("output_messages"))])
    content.said = [] if _is_hidden(said) else said[:1] if params.get("n") not in (None, 1) else said
    if any(name.startswith("llm.input_messages.") and value == HIDDEN for name, value in fields.items()):
        content.missing.add("images that the tracer hid; raise OPENINFERENCE_BASE64_IMAGE_MAX_LENGTH")
    content.usage = {
        f"{name}_tokens": fields.get(f"llm.token_count.{name}") for name in ("prompt", "completion")
    }
    if span.dropped_attributes:
        _recover(content, whole, load_or_error(str(fields.get("output.value", "")).encode(errors="replace")))
    elif isinstance(whole, BadInput) and str(fields.get("input.value")).startswith(("{", "[")):
        # The whole request, as JSON, was cut at the limit. So was any other text that is just as long.
        limit = len(fields["input.value"])
        if any(
            isinstance(v, str) and len(v) == limit
            for name, v in fields.items()
            if name.startswith("llm.input_m")
        ):
            content.missing.add(CUT_VALUE)
    return content


def _is_hidden(messages: list[Json]) -> bool:
    return any(text_of(message["content"]).startswith(HIDDEN) for message in messages)


def _recover(content: SpanContent, request: Any, reply: Any) -> None:
    """A few dozen messages pass the default limit of 128 attributes. The span may hold the raw call too."""
    if isinstance(request, dict) and isinstance(request.get("messages"), list):
        content.request = request
    else:
        content.request["messages"] = [
            m for m in content.request["messages"] if m["role"] and (m["role"] != "tool" or m["tool_call_id"])
        ]
        content.missing.add(CUT_COUNT)
        content.truncated = True
    match reply:
        case {"choices": [{"message": dict(message)}, *_]} | (
            {"role": "assistant", "content": list()} as message
        ):
            content.said = [message]


def _unflattened(fields: Json) -> Json:
    """`llm.tools.0.tool.json_schema` and its like, as nested objects."""
    tree: Json = {}
    for name, value in fields.items():
        if name.startswith(("llm.input_messages.", "llm.output_messages.", "llm.tools.")):
            *path, last = name.split(".", 20)[1:]
            holder = tree
            for step in path:
                holder = holder.setdefault(step, {})
            holder[last] = value
    return tree


def _listed(numbered: Json | None) -> list[Json]:
    return [(numbered or {})[place] for place in sorted(numbered or (), key=int)]


def _message(entry: Json) -> Json:
    fields, parts = entry["message"], []
    for part in (each.get("message_content", {}) for each in _listed(fields.get("contents"))):
        match part:
            case {"image": {"image": {"url": url}}} if url != HIDDEN:
                parts.append({"type": "image_url", "image_url": {"url": url}})
            case {"text": text}:
                parts.append(
                    {"type": "reasoning" if part.get("type") == "reasoning" else "text", "text": text}
                )
    is_plain = len(parts) == 1 and parts[0]["type"] == "text"
    role = fields.get("role") and role_of(fields["role"])
    return {
        "role": "tool" if fields.get("tool_call_id") else role,
        "content": (parts[0]["text"] if is_plain else parts) or fields.get("content"),
        "tool_call_id": fields.get("tool_call_id"),
        "name": fields.get("name"),
        "tool_calls": [{"function": {}} | each["tool_call"] for each in _listed(fields.get("tool_calls"))],
    }


def _joined(messages: list[Json]) -> list[Json]:
    """With the Responses API, each call of one response is a message of its own."""
    found: list[Json] = []
    for message in messages:
        if found and found[-1]["role"] == message["role"] == "assistant" and not message["content"]:
            found[-1]["tool_calls"] += message["tool_calls"]
        else:
            found.append(message)
    return found


def _schema(text: Any, content: SpanContent) -> Json | None:
    schema = load_or_error(text.encode(errors="replace")) if isinstance(text, str) else text
    if not isinstance(schema, dict):
        content.missing.add(CUT_VALUE)
    return schema if isinstance(schema, dict) else None
