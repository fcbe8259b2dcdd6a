"""Items of OpenAI's Responses API, as event data."""

import hashlib
from collections.abc import Iterable
from typing import Any

from ledger.codec import dumps
from ledger.errors import BadInput
from ledger.formats.chat import Entry, entries, tool_call, tool_result
from ledger.formats.sealed import encrypted, reasoning_part


def item_entries(item: Any) -> list[Entry]:
    """The events in one item. What only the provider can act on, such as its own web search, is `other`."""
    if not isinstance(item, dict):
        raise BadInput("an input item must be an object")
    kind = str(item.get("type") or "message")
    if kind == "message":
        found = entries({"role": item.get("role"), "content": item.get("content")})
        return (
            [Entry(type, data | {"phase": item["phase"]}) for type, data in found]
            if item.get("phase")
            else found
        )
    if kind == "reasoning":
        part = reasoning_part(item)
        is_empty = not (part["text"] or encrypted(item))
        return [] if is_empty else [Entry("message", {"role": "assistant", "content": [part]})]
    if kind == "compaction":
        # The digest tells one encrypted summary from another.
        digest = hashlib.sha256(dumps(item.get("encrypted_content"))).hexdigest()[:16]
        summary = {"opaque": True, "digest": digest} | encrypted(item)
        return [Entry("compaction", {"context": [summary], "trigger": "server"})]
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
