"""Items of OpenAI's Responses API, as event data."""

import hashlib
from collections.abc import Iterable
from typing import Any

from ledger.codec import dumps
from ledger.errors import BadInput
from ledger.formats.chat import Entry, entries, tool_call, tool_result


def item_entries(item: Any) -> list[Entry]:
    """The events in one item. What only the provider can act on, such as its own web search, is `other`."""
    if not isinstance(item, dict):
        raise BadInput("an input item must be an object")
    kind = str(item.get("type") or "message")
    if kind == "message":
        return entries({"role": item.get("role"), "content": item.get("content")})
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
        return [tool_result(item["call_id"], item.get("output"))]
    return [Entry("other", item)]


def provider_items(found: Iterable[Entry]) -> list[str]:
    """What to call `missing`, for items that the model reads and a context cannot hold."""
    kinds = {str(entry.data.get("type"))[:60] for entry in found if entry.type == "other"}
    return [f"the provider's own {kind} items" for kind in sorted(kinds)]
