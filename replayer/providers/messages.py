"""A recorded history, in a form that is safe to send and that the target accepts."""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from ledger.codec import Json, dumps, load_or_error
from ledger.events import text_of
from replayer.providers.target import Target
from replayer.providers.tools import valid_name
from replayer.sealed import without_reasoning

LONGEST_ID = 40
REMOTE_MEDIA = "[An attachment that was given by its address is left out.]"
MEDIA_FOLLOWS = "[The attachment follows.]"
NO_OUTPUT = "[No output.]"
OPENING = "[The conversation so far follows.]"
GO_ON = "Continue."
MEDIA = ("image_url", "input_audio", "file")


def sendable_messages(messages: list[Json], target: Target, missing: list[str]) -> list[Json]:
    """What is left out or added is named in `missing`."""
    sent = [_message(message, target, missing) for message in _with_valid_calls(messages, target)]
    sent = [
        message for message in sent if message["content"] or message.keys() & {"tool_calls", "tool_call_id"}
    ]
    if not target.speaks_openai:
        sent = _between_user_turns(sent, missing)
    elif not target.uses_responses:
        sent = list(_media_after_results(sent))
    return _with_cache_marks(sent) if target.needs_cache_marks else sent


def _message(message: Json, target: Target, missing: list[str]) -> Json:
    sent = without_reasoning(message)
    content = message.get("content")
    if isinstance(content, list):
        content = list(_parts(content, message["role"], target, missing))
    elif content and not content.strip():
        content = None
    if not content and message["role"] == "tool":
        content = "" if target.speaks_openai else NO_OUTPUT
    sent["content"] = content if content or message["role"] == "tool" else None
    if target.uses_responses and "phase" in message:
        sent["phase"] = message["phase"]
    return sent | _reasoning(message.get("reasoning", ()), target)


def _parts(parts: list[Json], role: str, target: Target, missing: list[str]) -> Iterator[Json]:
    # Anthropic refuses its own tool's call without the result, and the reverse.
    paired = {part.get("id") for part in parts} & {part.get("tool_use_id") for part in parts} - {None}
    for given in parts:
        part, kind = {name: value for name, value in given.items() if name != "cache_control"}, given["type"]
        if kind in ("text", "refusal"):
            if (text := text_of([part])).strip():
                yield {"type": "text", "text": text}
        elif kind == "compaction" and target.uses_responses and len(parts) == 1:
            yield part
        elif kind == "tool_reference":
            yield {"type": "text", "text": f"[The tool {part.get('tool_name')} is available.]"}
        elif kind not in MEDIA or role == "assistant":
            is_own = target.provider == "anthropic" and role == "assistant" and "mcp" not in kind
            if is_own and part.get("id", part.get("tool_use_id")) in paired:
                yield part
            else:
                missing.append(f"the history's `{kind[:60]}` parts, which {target.name} cannot be sent")
        elif _has_address(part):  # litellm would fetch it, and a history may name any host.
            missing.append("attachments that were given by their address")
            yield {"type": "text", "text": REMOTE_MEDIA}
        elif kind == "file" and isinstance(part.get("file"), dict) and "file_data" in part["file"]:
            yield part | {"file": {"filename": "document.pdf"} | part["file"]}
        else:
            yield part


def _has_address(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_address, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and not value.startswith("data:") and "://" in value


def is_readable_by(reasoning: Json, target: Target) -> bool:
    """Only the provider that sealed a reasoning part takes it back."""
    if "encrypted_content" in reasoning:
        return target.uses_responses
    return target.is_claude and bool(reasoning.keys() & {"signature", "redacted"})


def _reasoning(recorded: list[Json], target: Target) -> Json:
    """In the fields where litellm looks for it."""
    if not (parts := [part for part in recorded if is_readable_by(part, target)]):
        return {}
    if target.is_claude:
        return {"thinking_blocks": [_thinking_block(part) for part in parts]}
    return {"reasoning_items": [_reasoning_item(part) for part in parts]}


def _thinking_block(part: Json) -> Json:
    if "redacted" in part:
        return {"type": "redacted_thinking", "data": part["redacted"]}
    return {"type": "thinking", "thinking": part.get("text", ""), "signature": part["signature"]}


def _reasoning_item(part: Json) -> Json:
    summary = [{"type": "summary_text", "text": part["text"]}] if part.get("text") else []
    return {"type": "reasoning", "summary": summary, "encrypted_content": part["encrypted_content"]}


def _with_valid_calls(messages: list[Json], target: Target) -> Iterator[Json]:
    """Unique ids, valid names, and arguments that are an object."""
    # For Gemini, litellm keeps a call's thought signature in its id.
    valid = re.compile(".+" if "gemini" in target.name else rf"[\w-]{{1,{LONGEST_ID}}}", re.ASCII)
    used: set[str] = set()
    waiting: dict[str, deque[str]] = defaultdict(deque)
    for message in messages:
        calls = []
        for call in message.get("tool_calls") or ():
            unique = call["id"]
            while unique in used or not valid.fullmatch(unique):
                unique = "call_" + hashlib.sha256(f"{len(used)} {unique}".encode()).hexdigest()[:24]
            used.add(unique)
            waiting[call["id"]].append(unique)
            name, arguments = valid_name(call["function"]["name"]), as_object(call["function"]["arguments"])
            calls.append({**call, "id": unique, "function": {"name": name, "arguments": arguments}})
        if calls:
            yield message | {"tool_calls": calls}
        elif ids := waiting.get(message.get("tool_call_id", "")):
            yield message | {"tool_call_id": ids.popleft()}
        else:
            yield message


def as_object(arguments: str) -> str:
    """Free text becomes the argument `input`, as in the schema that such a tool is offered with."""
    is_object = isinstance(load_or_error(arguments.encode()), dict)
    return arguments if is_object else dumps({"input": arguments}).decode()


def _between_user_turns(messages: list[Json], missing: list[str]) -> list[Json]:
    """Bedrock and Gemini want a user's turn first, and they and Claude want one last."""
    start = next(
        (at for at, each in enumerate(messages) if each["role"] not in ("system", "developer")), None
    )
    # litellm would move a later system message to the top, where the model did not see it.
    turns = [
        each | {"role": "user"} if each["role"] in ("system", "developer") else each
        for each in (messages[start:] if start is not None else ())
    ]
    if turns and turns[0]["role"] == "assistant":
        turns.insert(0, {"role": "user", "content": OPENING})
    if not turns or turns[-1]["role"] == "assistant":
        missing.append(f"a message for the model to answer; {GO_ON!r} stands in")
        turns.append({"role": "user", "content": GO_ON})
    return [*messages[:start], *turns]


def _media_after_results(messages: list[Json]) -> Iterator[Json]:
    """OpenAI's chat API takes only text in a result."""
    held: list[Json] = []
    for message, following in zip(messages, [*messages[1:], {"role": ""}], strict=False):
        parts = (
            message["content"] if message["role"] == "tool" and isinstance(message["content"], list) else []
        )
        media = [part for part in parts if part["type"] != "text"]
        held += media
        yield message | {"content": text_of(parts) or MEDIA_FOLLOWS} if media else message
        if held and following["role"] != "tool":
            yield {"role": "user", "content": held}
            held = []


def _with_cache_marks(messages: list[Json]) -> list[Json]:
    """Claude caches only up to a mark. Arms share the system prompt, and draws share everything."""
    marked = {len(messages) - 1, *([0] if messages and messages[0]["role"] == "system" else [])}
    return [_marked(message) if index in marked else message for index, message in enumerate(messages)]


def _marked(message: Json) -> Json:
    mark = {"cache_control": {"type": "ephemeral"}}
    content = message.get("content")
    if isinstance(content, list) and content and message["role"] != "tool":
        return {**message, "content": [*content[:-1], content[-1] | mark]}
    return message | mark
