"""An event cut down to what a page shows of it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from api.web.filters import line, pretty
from ledger.codec import Json, dumps, loads
from ledger.context.view import entries_of
from ledger.errors import BadInput
from ledger.events import Event, is_parts, text_of
from ledger.schema import Body, field_names
from ledger.search.text import fold, searchable

MAX_CHARACTERS = 6000
MAX_FIELDS = 20
FOLD_LINES = 10
FOLD_CHARACTERS = 1000
FOUND_CHARACTERS = 800

BODY_FIELDS = field_names(Body)
KNOWN_FIELDS = field_names()
"""Pages rely on these, however many unknown fields come before them."""

_LONG_PATH = re.compile(r"^(?:/[^/ ]+){2,}((?:/[^/ ]+){3})$")
_ESCAPE = re.compile(r'\\([nt"\\])')


@dataclass(slots=True)
class Excerpt:
    text: str
    length: int
    """Of the whole text."""
    terms: Sequence[str] = ()
    """The patterns of a search that it holds, the longest first."""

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
    kind: str
    time: str
    body: Excerpt
    reasoning: Excerpt
    fields: dict[str, str]
    """The rest of its data, as text."""
    arguments: dict[str, Excerpt]
    gist: str
    """Of a call: its arguments on one line."""
    found: Excerpt | None = None
    """What a search found in it, where the parts above do not hold that."""
    refers_to: dict[str, int | None] = field(default_factory=dict)
    """The ids of the events that it names, each with its seq."""


def excerpt(text: str, length: int = MAX_CHARACTERS, terms: Sequence[str] = ()) -> Excerpt:
    """The start of a text or, where one of the `terms` is further on, the part around that."""
    held = {term: match for term in terms if (match := re.search(term, text, re.IGNORECASE))}
    first = next(iter(held.values()), None)
    start = max(first.start() - length // 4, 0) if first and first.end() > length else 0
    return Excerpt("…" * (start > 0) + text[start : start + length - (start > 0)], len(text), list(held))


def show(event: Event, terms: Sequence[str] = ()) -> Shown:
    data, terms = event.data, sorted(terms, key=len, reverse=True)
    names = (name for name in (*islice(data, MAX_FIELDS), *KNOWN_FIELDS) if name not in BODY_FIELDS)
    fields = {name: _field(data[name]) for name in names if data.get(name) is not None}
    if event.kind == "config" and (tools := event.as_config.get("tools")):
        fields["tools"] = _field([_tool_name(tool) for tool in tools])
    arguments = _arguments(event)
    named = islice(arguments.items(), MAX_FIELDS) if isinstance(arguments, dict) else ()
    shown = Shown(
        seq=event.seq,
        kind=event.kind,
        time=str(event.time or event.received),
        body=excerpt(body_of(event), terms=terms),
        reasoning=excerpt(_reasoning(event.as_message.get("content")), terms=terms),
        fields=fields,
        arguments={name: excerpt(readable_data(value), MAX_CHARACTERS // 3, terms) for name, value in named},
        gist=gist(arguments or ""),
        refers_to=dict.fromkeys(_references(event)[:MAX_FIELDS]),
    )
    parts = list(shown.arguments.values()) or [shown.body, shown.reasoning]
    if terms and not any(terms[0] in part.terms for part in parts):
        whole = searchable(dumps(data))
        # The search folds letter case and Unicode forms further than a pattern can.
        found = (excerpt(text, FOUND_CHARACTERS, terms[:1]) for text in (whole, fold(whole)))
        shown.found = next((each for each in found if each.terms), None)
    return shown


def sections_of(event: Event) -> list[tuple[str, str]]:
    """All the text of an event, in parts with a heading each. A lone part has none."""
    arguments, body = _arguments(event), body_of(event)
    if isinstance(arguments, dict) and len(arguments) <= MAX_FIELDS:
        sections = [(name, readable_data(value)) for name, value in arguments.items()]
    elif reasoning := _reasoning(event.as_message.get("content")):
        sections = [("Reasoning", reasoning), ("Answer", body)]
    else:
        sections = [("", body)]
    return [(heading, text) for heading, text in sections if text]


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
            return readable_data(_arguments(event))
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
        return "" if content is None else readable_data(content)
    parts = (part for part in content if part["type"] != "reasoning")
    return "\n".join(
        text_of([part]) if part["type"] in ("text", "refusal") else f"[{part['type']}]" for part in parts
    )


def readable_data(value: Any) -> str:
    """JSON whose strings have their own line ends and quotes, as a file that a call writes must."""
    if isinstance(value, str):
        return value
    return _ESCAPE.sub(lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), pretty(value))


def _arguments(event: Event) -> Any:
    """Some runtimes record a call's arguments as JSON text."""
    arguments = event.body if event.kind == "tool_call" else None
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        with suppress(BadInput):
            return loads(arguments.encode())
    return arguments


def _references(event: Event) -> list[str]:
    match event.kind:
        case "edit":
            return event.as_edit["targets"]
        case "decision":
            return event.as_decision.get("because") or []
    return [event.refers_to] if event.refers_to else []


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
