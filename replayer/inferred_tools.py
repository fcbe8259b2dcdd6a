"""Tool schemas for a transcript that recorded none, made from the calls that it holds."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ledger.codec import Json
from ledger.events import Event
from replayer.decisions import ParsedCall

MAX_DEPTH = 3

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def infer_tools(events: Iterable[Event]) -> list[Json]:
    """Names and types only. A recorded value would tell the model what a compaction had dropped."""
    seen: dict[str, list[Json]] = defaultdict(list)
    for event in events:
        if event.kind == "tool_call":
            seen[event.as_call["name"]].append(
                ParsedCall.of(event.as_call["name"], event.as_call["arguments"]).fields
            )
    return [
        {"type": "function", "function": {"name": name, "description": name, "parameters": _schema(calls, 0)}}
        for name, calls in sorted(seen.items())
    ]


def _schema(values: list[Any], depth: int) -> Json:
    kinds = [type(value) for value in values if value is not None] or [str]
    kind = float if {int, float} == set(kinds) else kinds[0]
    alike: list[Any] = [value for value in values if type(value) is kind and depth < MAX_DEPTH]
    if kind is list:
        return {"type": "array", "items": _schema([item for value in alike for item in value], depth + 1)}
    if kind is not dict:
        return {"type": _TYPES[kind]}
    fields: dict[str, list[Any]] = defaultdict(list)
    for value in alike:
        for name, inner in value.items():
            fields[name].append(inner)
    return {
        "type": "object",
        "properties": {name: _schema(inner, depth + 1) for name, inner in fields.items()},
        "required": [name for name, inner in fields.items() if len(inner) == len(alike)],
    }
