"""Items of OpenAI's Responses API, as event data."""

import hashlib
from typing import Any

from ledger.chat import Entry, entries, tool_call, tool_result
from ledger.codec import Json, dumps
from ledger.errors import BadInput
from ledger.events import is_parts


def item_entries(item: Any) -> list[Entry]:
    """The events in one item. What only the provider can act on, such as its own web search, is `other`."""
    if not isinstance(item, dict):
        raise BadInput("an input item must be an object")
    kind = str(item.get("type") or "message")
    if kind == "message":
        return entries({"role": item.get("role"), "content": _content(item.get("content"))})
    if kind == "reasoning":
        texts = (part.get("text") for part in item.get("content") or item.get("summary") or ())
        parts = [{"type": "reasoning", "text": text} for text in texts if text]
        return [Entry("message", {"role": "assistant", "content": parts})] if parts else []
    if kind == "compaction":
        # The digest tells one encrypted summary from another.
        digest = hashlib.sha256(dumps(item.get("encrypted_content"))).hexdigest()[:16]
        return [Entry("compaction", {"context": [{"opaque": True, "digest": digest}], "trigger": "server"})]
    if item.get("call_id") and kind.endswith("_call"):
        given = (item[name] for name in ("arguments", "input", "action", "operation") if item.get(name))
        return [tool_call(item["call_id"], item.get("name") or kind.removesuffix("_call"), next(given, None))]
    if item.get("call_id") and kind.endswith("_call_output"):
        return [tool_result(item["call_id"], _content(item.get("output")))]
    return [Entry("other", item)]


def _content(content: Any) -> Any:
    return [chat_part(part) for part in content] if is_parts(content) else content


def chat_part(part: Json) -> Json:
    """A part of an item's content, in the chat form that events keep."""
    match part:
        case {"type": "input_text" | "output_text", "text": text}:
            return {"type": "text", "text": text}
        case {"type": "input_image", "image_url": str(url)}:
            return {"type": "image_url", "image_url": {"url": url}}
        case {"type": "input_file"}:
            return {"type": "file", "file": {k: v for k, v in part.items() if k != "type" and v is not None}}
    return part
