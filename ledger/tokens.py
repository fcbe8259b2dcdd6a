"""Token estimates that need no tokenizer: about four bytes of UTF-8 to a token."""

from typing import Any

from ledger.codec import dumps
from ledger.events import is_parts

MEDIA_TOKENS = 1000
MESSAGE_TOKENS = 4


def estimate_tokens(content: Any) -> int:
    """Estimate text, content parts or any other JSON. An image counts the same whatever its size."""
    if content is None:
        return 0
    if isinstance(content, str):
        return (len(content.encode(errors="replace")) + 3) // 4
    if is_parts(content):
        return sum(_part_tokens(part) for part in content)
    return (len(dumps(content)) + 3) // 4


def message_tokens(messages: list[dict[str, Any]]) -> int:
    return sum(
        MESSAGE_TOKENS + estimate_tokens(message.get("content")) + estimate_tokens(message.get("tool_calls"))
        for message in messages
    )


def _part_tokens(part: dict[str, Any]) -> int:
    if part["type"] == "reasoning":
        return 0
    if part["type"] in ("image_url", "image", "input_audio", "file"):
        return MEDIA_TOKENS
    return estimate_tokens(part.get("text", part))
