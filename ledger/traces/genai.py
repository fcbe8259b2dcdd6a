"""Read a span in OpenTelemetry's GenAI convention."""

import re
from typing import Any

from pydantic_core import from_json

from ledger.codec import Json, load_or_error
from ledger.errors import BadInput, TooLarge
from ledger.formats.genai import chat_messages
from ledger.traces.content import CUT_COUNT, CUT_VALUE, SpanContent
from ledger.traces.otlp import Span

MAX_VALUES = 1_000_000
_MERGING_PROVIDERS = ("anthropic", "aws", "bedrock", "gcp", "google", "gemini", "vertex")


def read_genai(span: Span) -> SpanContent:
    fields, unknown = span.attributes, set[str]()
    content = SpanContent("pydantic-ai" if span.scope == "pydantic-ai" else "genai")
    sent = _json(fields, "gen_ai.input.messages", content)
    content.truncated = bool(content.missing)
    if sent and not _has_words(sent) and not content.truncated:
        return content
    # Pydantic AI reports neighbouring user messages as one, and sends them so only to some providers.
    provider = str(fields.get("gen_ai.provider.name") or fields.get("gen_ai.system"))
    apart = span.scope == "pydantic-ai" and not provider.startswith(_MERGING_PROVIDERS)
    prefix = "gen_ai.request."
    content.request = {
        name.removeprefix(prefix): v for name, v in fields.items() if name.startswith(prefix)
    } | {
        "messages": _chat(sent, unknown, content.truncated, apart),
        "system": _instructions(fields, content),
        "tools": [tool for tool in _json(fields, "gen_ai.tool.definitions", content) if tool],
    }
    content.request.setdefault("model", fields.get("gen_ai.response.model"))
    content.said = _chat(_json(fields, "gen_ai.output.messages", content)[:1], unknown, bool(content.missing))
    content.response_id = fields.get("gen_ai.response.id")
    content.usage = {name: fields.get(f"gen_ai.usage.{name}") for name in ("input_tokens", "output_tokens")}
    content.missing |= {
        f"the {kind} parts, which the span does not hold in a form for a chat" for kind in unknown
    }
    if span.dropped_attributes:
        content.missing.add(CUT_COUNT)
    return content


def _has_words(messages: list[Any]) -> bool:
    """With content switched off, Pydantic AI still lists each part, but with only its type and ids."""
    for message in messages:
        parts = message.get("parts") if isinstance(message, dict) else None
        if not isinstance(parts, list) or any(
            not isinstance(p, dict) or p.keys() - {"type", "id", "name", "modality", "mime_type"}
            for p in parts
        ):
            return True
    return False


def _chat(messages: list[Any], unknown: set[str], is_cut: bool, apart: bool = False) -> list[Json]:
    found: list[Json] = []
    for place, message in enumerate(messages, 1):
        if is_cut and place == len(messages) and isinstance(message, dict):
            whole = [part for part in message.get("parts") or () if part.keys() - {"type", "id", "name"}]
            if not (whole and message.get("role")):
                break
            message = message | {"parts": [part for part in whole if "type" in part]}
        has_parts = isinstance(message, dict) and "parts" in message
        found += chat_messages(message, unknown, apart=apart) if has_parts else [message]
    return found


def _instructions(fields: Json, content: SpanContent) -> str | list[Json]:
    given = fields.get("gen_ai.system_instructions")
    if isinstance(given, str) and not re.match(r"\s*\[\s*[{\]]", given):
        return given
    parts = _json(fields, "gen_ai.system_instructions", content)
    texts = [text for part in parts if (text := part if isinstance(part, str) else part.get("content"))]
    return texts[0] if len(texts) == 1 else [{"type": "text", "text": text} for text in texts]


def _json(fields: Json, name: str, content: SpanContent) -> list[Any]:
    """A list that is structured, or JSON in a string. Of one that was cut short, as much as is there."""
    value = fields.get(name) or []
    if isinstance(value, str):
        raw = value.encode(errors="replace")
        if len(raw) > MAX_VALUES and raw.count(b",") > MAX_VALUES:
            raise TooLarge(f"{name}: holds more than {MAX_VALUES:,} values")
        if isinstance(value := load_or_error(raw), BadInput):
            value = _start_of(raw, name)
            content.missing.add(CUT_VALUE)
    if not isinstance(value, list):
        raise BadInput(f"{name}: must be a list")
    return [
        load_or_error(each.encode()) if isinstance(each, str) and each[:1] == "{" else each for each in value
    ]


def _start_of(raw: bytes, name: str) -> Any:
    try:
        if start := from_json(raw, allow_partial="trailing-strings", allow_inf_nan=False):
            return start
    except ValueError:
        pass
    raise BadInput(f"{name}: not valid JSON")
