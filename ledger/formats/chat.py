"""Chat messages and tools, in OpenAI's or Anthropic's form, as event data.

One reader serves both forms, because litellm lets a single request mix them.
"""

from typing import Any, NamedTuple

from ledger.codec import Json, loads
from ledger.errors import BadInput
from ledger.events import TypedData, is_parts
from ledger.formats.genai import chat_messages
from ledger.formats.parts import content_of, without_cache_mark
from ledger.formats.sealed import reasoning_part

ROLES = ("user", "assistant", "system", "developer")


class _Entry(NamedTuple):
    type: str
    data: Json


class Entry(_Entry, TypedData):
    """An event that has no session or id yet."""

    __slots__ = ()


def entries(message: Any) -> list[Entry]:
    """The events in one message, in order. A server-side compaction block becomes a `compaction`."""
    if not isinstance(message, dict):
        raise BadInput("a message must be an object with a `role`")
    role, content = message.get("role"), message.get("content")
    if len(message) == 2 and role in ROLES and isinstance(content, str):  # By far the commonest kind.
        return [Entry("message", {"role": role, "content": content})]
    if not content and message.get("parts"):
        return _from_parts(message)
    if role == "tool" and (results := _ai_sdk_results(content)):
        return results
    if role in ("tool", "function"):
        call_id = message.get("tool_call_id") or message.get("name")
        return [tool_result(call_id, content, message.get("is_error"))]
    if role not in ROLES:
        raise BadInput(f"a message's role must be one of {', '.join(ROLES)} or tool")
    if not (content is None or isinstance(content, str | list)):
        raise BadInput("a message's content must be text or a list of parts")
    blocks, calls = (
        ([], []) if len(message) == 2 and content else (_beside_content(message), _openai_calls(message))
    )
    found, tool_uses = [], []
    for block in _blocks(content) if isinstance(content, list) else ():
        match block["type"]:
            case "tool_use":
                tool_uses.append(tool_call(block.get("id"), block.get("name"), block.get("input")))
            case "tool_call" | "function_call":  # LangChain's blocks, which may repeat `tool_calls`.
                given = block.get("args", block.get("arguments"))
                tool_uses.append(tool_call(block.get("call_id") or block.get("id"), block.get("name"), given))
            case "tool-call":  # The AI SDK's.
                given = block.get("input", block.get("args"))
                tool_uses.append(tool_call(block.get("toolCallId"), block.get("toolName"), given))
            case "tool_result":
                found.append(
                    tool_result(block.get("tool_use_id"), block.get("content"), block.get("is_error"))
                )
            case "compaction":
                if block.get("content") is not None:  # The server ignores a block without a summary.
                    found += [*_said(role, blocks), *tool_uses]
                    found.append(Entry("compaction", {"summary": block["content"], "trigger": "server"}))
                    blocks, tool_uses = [], []
            case _:
                blocks.append(block)
    if isinstance(content, str) and content:
        said = _said(role, [*blocks, {"type": "text", "text": content}] if blocks else content)
    else:
        said = _said(role, blocks)
    return [*found, *said, *(calls or tool_uses)] or [Entry("message", {"role": role, "content": ""})]


def message_entries(message: Any) -> list[Entry]:
    """`entries`, with the speaker's name, and the reasoning and compaction that litellm keeps apart."""
    sealed = isinstance(message, dict) and (message.get("thinking_blocks") or message.get("reasoning_items"))
    found = entries(message | {"reasoning_parts": [*map(reasoning_part, sealed)]} if sealed else message)
    if message.get("name") and found[-1].type == "message":
        found[-1].data["name"] = message["name"]
    if message.get("clear_at") and found[-1].type == "message":
        found[-1].as_message["clear_at"] = message["clear_at"]
    if blocks := (message.get("provider_specific_fields") or {}).get("compaction_blocks"):
        compactions = entries({"role": "assistant", "content": blocks})
        if compactions[-1].type == "compaction":
            return compactions + [entry for entry in found if entry.as_message.get("content") != ""]
    return found


def tool_call(call_id: Any, name: Any, arguments: Any) -> Entry:
    """Arguments become an object where they are the JSON of one, and otherwise stay the raw text."""
    if isinstance(arguments, str):
        try:
            parsed = loads(arguments.encode(errors="replace"))
        except BadInput:
            parsed = None
        arguments = parsed if isinstance(parsed, dict) else arguments
    elif not isinstance(arguments, dict):
        arguments = {} if arguments is None else {"value": arguments}
    return Entry(
        "tool_call", {"call_id": str(call_id or ""), "name": str(name or ""), "arguments": arguments}
    )


def tool_result(call_id: Any, content: Any, is_error: Any = None) -> Entry:
    data = {"call_id": str(call_id or ""), "content": content_of(content)}
    return Entry("tool_result", data | {"is_error": True} if is_error else data)


def tool_schema(tool: Json) -> Json:
    """A tool in OpenAI's chat form. One that the provider runs has no such form, and stays as it is."""
    if "input_schema" in tool or "inputSchema" in tool:  # Anthropic's form; MCP's and the AI SDK's.
        parameters = tool.get("input_schema", tool.get("inputSchema"))
    elif tool.get("type", "name" in tool and "function") == "function" and "function" not in tool:
        parameters = tool.get("parameters")  # The flat form of the Responses API, and of spans.
    else:
        return without_cache_mark(tool)
    fields = {name: tool.get(name) for name in ("name", "description", "strict")} | {"parameters": parameters}
    return {"type": "function", "function": {name: v for name, v in fields.items() if v is not None}}


def _from_parts(message: Json) -> list[Entry]:
    unknown: set[str] = set()
    messages = chat_messages(message, unknown) or [{"role": message.get("role"), "content": ""}]
    if unknown:
        raise BadInput(
            f"a message has `parts` of a type that cannot be read: {', '.join(sorted(unknown)[:3])}"
        )
    return [entry for each in messages for entry in entries(each)]


def _ai_sdk_results(content: Any) -> list[Entry]:
    parts = content if is_parts(content) else ()
    return [_ai_sdk_result(part) for part in parts if part["type"] == "tool-result"]


def _ai_sdk_result(part: Json) -> Entry:
    match part.get("output"):
        case {"type": str(kind), "value": value}:
            return tool_result(part.get("toolCallId"), value, kind.startswith("error"))
        case output:  # A denial has no value, and version 4 has `result`.
            return tool_result(
                part.get("toolCallId"), part.get("result", output), part.get("isError") or output
            )


def _said(role: str, content: str | list[Json]) -> list[Entry]:
    return [Entry("message", {"role": role, "content": content_of(content)})] if content else []


def _blocks(content: list[Any]) -> list[Json]:
    if is_parts(content):
        return content
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    if not is_parts(blocks):
        raise BadInput("each part of a message's content must be an object with a `type`")
    return blocks


def _beside_content(message: Json) -> list[Json]:
    """What OpenAI's form keeps in fields of its own, and events keep as parts."""
    reasoning, refusal = message.get("reasoning_content"), message.get("refusal")
    return [
        *(
            message.get("reasoning_parts")
            or ([{"type": "reasoning", "text": reasoning}] if reasoning else [])
        ),
        *([{"type": "refusal", "refusal": refusal}] if refusal else []),
    ]


def _openai_calls(message: Json) -> list[Entry]:
    calls = message.get("tool_calls") or []
    if isinstance(legacy := message.get("function_call"), dict) and not calls:
        calls = [{"id": legacy.get("name"), "function": legacy}]
    found = []
    for call in calls if isinstance(calls, list) else [{}]:
        match call:
            case {"function": dict(body)} | {"custom": dict(body)}:
                arguments = body.get("arguments", body.get("input"))
                found.append(tool_call(call.get("id"), body.get("name"), arguments))
            case {"name": name, "args": arguments}:  # LangChain's form.
                found.append(tool_call(call.get("id"), name, arguments))
            case _:
                raise BadInput("`tool_calls` must be a list of objects, each with a `function`")
    return found
