"""A reply in any of three forms: OpenAI chat, Anthropic messages or OpenAI responses."""

from dataclasses import dataclass, field
from typing import Any

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.formats.chat import Entry, entries, message_entries
from ledger.formats.items import item_entries, provider_items

SERVER_CLEARED = "which results or reasoning the server cleared; it reports only how many"


@dataclass
class ProviderReply:
    entries: list[Entry]
    id: str | None = None
    usage: Json | None = None
    status: str | None = None
    missing: list[str] = field(default_factory=list)
    """What it shows the context to lack."""
    alternatives: list[Json] = field(default_factory=list)
    """The choices after the first."""


def read_reply(body: Any) -> ProviderReply:
    match body:
        case {"choices": [{"message": message}, *others]}:
            reply = ProviderReply(message_entries({"role": "assistant", **message}))
            reply.alternatives = [choice.get("message") for choice in others]
            body = (message.get("provider_specific_fields") or {}) | body
        case {"output": list(items)} if body.get("object") != "response.compaction":
            reply = ProviderReply([entry for item in items for entry in item_entries(item)])
            reply.status = "error" if body.get("status") == "failed" else None
        case {"role": "assistant", "content": list()}:
            reply = ProviderReply(entries(body))
        case _:
            raise BadInput("it is not a chat completion, a message or a response")
    reply.id, reply.usage = body.get("id"), body.get("usage")
    reply.missing = provider_items(reply.entries)
    if (body.get("context_management") or {}).get("applied_edits"):
        reply.missing.append(SERVER_CLEARED)
    return reply
