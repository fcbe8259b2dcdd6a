"""Make a recorded history safe and acceptable to send."""

import hashlib
from collections import defaultdict, deque
from typing import Any

from ledger.codec import Json, dumps, load_or_error

# litellm also takes an endpoint, a key and a forged reply as parameters. `seed` would make all draws equal.
SAMPLING_PARAMS = frozenset(
    {
        "frequency_penalty",
        "max_completion_tokens",
        "max_tokens",
        "parallel_tool_calls",
        "presence_penalty",
        "reasoning_effort",
        "response_format",
        "stop",
        "temperature",
        "thinking",
        "tool_choice",
        "top_k",
        "top_p",
    }
)
TOOL_PARAMS = frozenset({"parallel_tool_calls", "tool_choice"})
LONGEST_ID = 40
REMOTE_MEDIA = "[An attachment that was given by its address is left out.]"


def sampling_params(params: Json, has_tools: bool) -> Json:
    allowed = SAMPLING_PARAMS if has_tools else SAMPLING_PARAMS - TOOL_PARAMS
    return {name: value for name, value in params.items() if name in allowed and value is not None}


def function_tools(tools: list[Json]) -> list[Json]:
    """Only functions: the provider itself would run any other kind, such as a search or an MCP server."""
    return [
        {"type": "function", "function": tool["function"]}
        for tool in tools
        if isinstance(tool.get("function"), dict)
    ]


def sendable(messages: list[Json], *, to_openai: bool) -> list[Json]:
    """Copies with unique call ids and no remote media.

    OpenAI limits an id's length, and other providers need arguments that are an object.
    """
    used: set[str] = set()
    waiting: dict[str, deque[str]] = defaultdict(deque)
    copies = []
    for message in messages:
        copy = dict(message)
        if isinstance(message.get("content"), list):
            copy["content"] = [_local(part) for part in message["content"]]
        if message.get("tool_calls"):
            copy["tool_calls"] = []
            for call in message["tool_calls"]:
                unique = call["id"]
                while not unique or unique in used or (to_openai and len(unique) > LONGEST_ID):
                    unique = "call_" + hashlib.sha256(f"{len(used)} {unique}".encode()).hexdigest()[:24]
                used.add(unique)
                waiting[call["id"]].append(unique)
                function = dict(call["function"]) if to_openai else _parsed(call["function"])
                copy["tool_calls"].append({**call, "id": unique, "function": function})
        if ids := waiting.get(message.get("tool_call_id", "")):
            copy["tool_call_id"] = ids.popleft() if message["role"] == "tool" else ids[0]
        copies.append(copy)
    return copies


def with_cache_marks(messages: list[Json]) -> list[Json]:
    """Claude caches only up to a mark. Arms share the system prompt, and draws share everything."""
    marked = {len(messages) - 1, *([0] if messages and messages[0]["role"] == "system" else [])}
    return [_marked(message) if index in marked else message for index, message in enumerate(messages)]


def _marked(message: Json) -> Json:
    mark = {"cache_control": {"type": "ephemeral"}}
    content = message.get("content")
    if isinstance(content, list) and content and message["role"] != "tool":
        return {**message, "content": [*content[:-1], content[-1] | mark]}
    return message | mark


def _parsed(function: Json) -> Json:
    raw = function["arguments"]
    if isinstance(load_or_error(raw.encode()), dict):
        return dict(function)
    return {**function, "arguments": dumps({"input": raw}).decode()}


def _local(part: Json) -> Json:
    """litellm fetches the addresses that it finds in media parts, and a history may name any host."""
    if part.get("type") != "text" and _has_address(part):
        return {"type": "text", "text": REMOTE_MEDIA}
    return {name: value for name, value in part.items() if name != "cache_control"}


def _has_address(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_address, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and not value.startswith("data:") and "://" in value
