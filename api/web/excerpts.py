"""An event cut down to what a page shows of it."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from api.web.filters import line, pretty
from ledger.codec import Json
from ledger.context.view import entries_of
from ledger.events import Event, is_parts, text_of
from ledger.schema import Body, field_names

MAX_CHARACTERS = 6000
MAX_FIELDS = 20
FOLD_LINES = 10
FOLD_CHARACTERS = 1000

BODY_FIELDS = field_names(Body)
KNOWN_FIELDS = field_names()
"""Pages rely on these, however many unknown fields come before them."""

_LONG_PATH = re.compile(r"^(?:/[^/ ]+){2,}((?:/[^/ ]+){3})$")


@dataclass(slots=True)
class Excerpt:
    text: str
    length: int
    """Of the whole text."""

    @property
    def cut(self) -> bool:
        return self.length > len(self.text)

    @property
    def long(self) -> bool:
        return self.length > FOLD_CHARACTERS or self.text.count("\n") > FOLD_LINES


@dataclass(slots=True)
class Shown:
    """An event without its bulk, so that a page of huge events stays small."""

    seq: int
    id: str
    kind: str
    time: str
    body: Excerpt
    reasoning: Excerpt
    fields: dict[str, str]
    """The rest of its data, as text."""
    arguments: dict[str, Excerpt]
    gist: str
    """Of a call: its arguments on one line."""


def excerpt(text: str, length: int = MAX_CHARACTERS) -> Excerpt:
    return Excerpt(text[:length], len(text))


def show(event: Event) -> Shown:
    data = event.data
    names = (name for name in (*islice(data, MAX_FIELDS), *KNOWN_FIELDS) if name not in BODY_FIELDS)
    fields = {name: _field(data[name]) for name in names if data.get(name) is not None}
    if event.kind == "config" and (tools := event.as_config.get("tools")):
        fields["tools"] = _field([_tool_name(tool) for tool in tools])
    arguments = event.body if event.kind == "tool_call" else None
    named = islice(arguments.items(), MAX_FIELDS) if isinstance(arguments, dict) else ()
    return Shown(
        seq=event.seq,
        id=event.id,
        kind=event.kind,
        time=str(event.time or event.received),
        body=excerpt(body_of(event)),
        reasoning=excerpt(_reasoning(event.as_message.get("content"))),
        fields=fields,
        arguments={name: excerpt(pretty(value), MAX_CHARACTERS // 3) for name, value in named},
        gist=gist(arguments or ""),
    )


def gist(arguments: Json | str) -> str:
    values = list(islice(arguments.values(), MAX_FIELDS)) if isinstance(arguments, dict) else [arguments]
    texts = [value for value in values if isinstance(value, str)] or map(pretty, values)
    return line(" · ".join(_LONG_PATH.sub(r"…\1", line(text)) for text in texts))


def body_of(event: Event) -> str:
    """The main text of an event."""
    match event.kind:
        case "message" | "tool_result" | "edit":
            return readable(event.as_message.get("content"))
        case "tool_call":
            return pretty(event.as_call["arguments"])
        case "config":
            return readable(event.as_config.get("system"))
        case "compaction":
            return "\n\n".join(readable(entry["content"]) for entry in entries_of(event) if "role" in entry)
        case "other":
            return pretty(event.data)
    return ""


def readable(content: Any) -> str:
    """Text, with a note in place of each image or file. A page never loads what an event points to."""
    if not is_parts(content):
        return "" if content is None else pretty(content)
    parts = (part for part in content if part["type"] != "reasoning")
    return "\n".join(
        text_of([part]) if part["type"] in ("text", "refusal") else f"[{part['type']}]" for part in parts
    )


def _reasoning(content: Any) -> str:
    parts = content if is_parts(content) else ()
    return "\n".join(str(part.get("text") or "") for part in parts if part["type"] == "reasoning").strip()


def _field(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value)
    return value[:1000] if isinstance(value, str) else line(pretty(value), 1000)


def _tool_name(tool: Json) -> str:
    function = tool.get("function")
    return str((function if isinstance(function, dict) else tool).get("name", "unnamed"))
