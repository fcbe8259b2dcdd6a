"""What one item of the history says to the model."""

import re
from collections.abc import Iterator
from typing import Any

from ledger.codec import Json
from ledger.events import without_preamble
from ledger.formats.chat import Entry, tool_call, tool_result, tool_schema
from ledger.formats.parts import text_or_parts
from ledger.formats.sealed import reasoning_part
from ledger.importers.reader import present, text

RUNTIME_TEXT = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<skill>",
    "<user_shell_command>",
    "<subagent_notification>",
)
_TAGGED = re.compile(r"<([a-z][\w-]+)[^<>]{0,300}>")
PASTED_TAGS = (
    "html",
    "head",
    "body",
    "div",
    "span",
    "table",
    "form",
    "svg",
    "script",
    "style",
    "code",
    "pre",
)
"""Text that is all one element is the runtime's, whatever its tag, unless it is pasted markup."""
FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


def entry_of(item: Json) -> Entry | None:
    """The item as an event, or None for one that has no form in a chat."""
    match item.get("type"):
        case "message":
            data = {"role": item["role"], "content": _content(item["content"])}
            if item["role"] == "user":
                data["origin"] = "human" if _is_typed(item) else "runtime"
            return Entry("message", data | present(phase=text(item.get("phase"))))
        case "agent_message":  # From the parent agent, or from a subagent.
            parts = [part for part in item["content"] if text(part.get("text"))]
            return Entry("message", {"role": "user", "content": _content(parts), "origin": "runtime"})
        case "reasoning":
            return Entry("message", {"role": "assistant", "content": [reasoning_part(item)]})
        case "function_call":
            return tool_call(item["call_id"], item["name"], item.get("arguments"))
        case "custom_tool_call":
            return Entry(
                "tool_call",
                tool_call(item["call_id"], item["name"], None).data | {"arguments": item["input"]},
            )
        case "local_shell_call":
            return tool_call(item.get("call_id") or item.get("id"), "local_shell", item.get("action"))
        case "tool_search_call" if item.get("call_id"):
            return tool_call(item["call_id"], "tool_search", item.get("arguments"))
        case "function_call_output" | "custom_tool_call_output":
            return tool_result(item["call_id"], _content(item.get("output")))
        case "tool_search_output" if item.get("call_id"):
            return tool_result(item["call_id"], {"tools": item.get("tools")})
    return None


def is_summary(value: Json) -> bool:
    """Whether this record is the summariser's reply, which is no turn of the conversation."""
    metadata = value.get("metadata")
    return isinstance(metadata, dict) and bool(metadata.get("compaction_output"))


def tools_of(holder: Json) -> list[Json]:
    return list(_tools(holder["tools"]))


def _tools(tools: list[Json]) -> Iterator[Json]:
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from _tools(tool["tools"])
        elif tool.get("type") == "custom":  # Chat has no tool that takes free text.
            yield tool_schema(tool | {"type": "function", "parameters": FREE_TEXT})
        else:
            yield tool_schema(tool)


def _content(content: Any) -> Any:
    return text_or_parts(content) if isinstance(content, list) else content


def _is_typed(item: Json) -> bool:
    kinds = (item.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds")
    if kinds and "unknown" not in kinds:
        return any(kind.startswith("user.") for kind in kinds) and _has_own_words(item, marked_typed=True)
    return _has_own_words(item)


def _has_own_words(item: Json, *, marked_typed: bool = False) -> bool:
    parts = item["content"] if isinstance(item["content"], list) else [{"text": item["content"]}]
    said = (text(part.get("text")) for part in parts)
    return any(each is None or _is_own(without_preamble(each).rstrip(), marked_typed) for each in said)


def _is_own(words: str, marked_typed: bool) -> bool:
    tag = None if marked_typed else _TAGGED.match(words)
    is_one_element = (
        tag
        and tag[1] not in PASTED_TAGS
        and words.find(f"</{tag[1]}") == words.rfind("<")
        and words.endswith(">")
    )
    return bool(words) and not (is_one_element or words.startswith(RUNTIME_TEXT))
