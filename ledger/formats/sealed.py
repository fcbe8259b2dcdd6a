"""Reasoning and summaries that a provider signs or encrypts. Events keep them for replays."""

from ledger.codec import Json, load_or_error

SEALS = frozenset({"signature", "redacted", "encrypted_content"})
"""The fields of a `reasoning` part, or of an opaque summary, that only the provider can read."""


def reasoning_part(block: Json) -> Json:
    """From a thinking block of Anthropic or pi, or a reasoning item of OpenAI."""
    if block.get("type") == "reasoning":
        said = block.get("content") or block.get("summary") or ()
        text = "\n\n".join(part.get("text") or "" for part in said)
        return {"type": "reasoning", "text": text} | encrypted(block)
    part = {"type": "reasoning", "text": block.get("thinking") or ""}
    seal = block.get("signature") or block.get("data") or block.get("thinkingSignature")
    if not isinstance(seal, str):
        return part
    if seal.startswith("{"):  # pi keeps OpenAI's whole item here.
        item = load_or_error(seal.encode(errors="replace"))
        return part | encrypted(item) if isinstance(item, dict) else part
    is_redacted = block.get("type") == "redacted_thinking" or block.get("redacted")
    return part | {"redacted" if is_redacted else "signature": seal}


def encrypted(item: Json) -> Json:
    content = item.get("encrypted_content")
    return {"encrypted_content": content} if content and isinstance(content, str) else {}


def is_sealed(value: Json) -> bool:
    return value.get("type") == "reasoning" or value.get("opaque") is True
