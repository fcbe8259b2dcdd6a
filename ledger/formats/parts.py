"""Content parts, as OpenAI, Anthropic and pi write them, in the OpenAI chat form that events keep."""

from typing import Any

from ledger.codec import Json
from ledger.events import is_parts
from ledger.formats.sealed import reasoning_part


def content_of(content: Any) -> Any:
    """Text or parts. A tool's other JSON is left as it is."""
    if is_parts(content):
        return [part_of(block) for block in content]
    return "" if content is None else content


def text_or_parts(blocks: list[Json]) -> Any:
    """As `content_of`, but a single text part becomes plain text."""
    parts = [part_of(block) for block in blocks]
    return parts[0]["text"] if len(parts) == 1 and parts[0]["type"] == "text" else parts


def part_of(block: Json) -> Json:
    match block:
        case {"type": "text" | "input_text" | "output_text", "text": text}:
            return {"type": "text", "text": text}
        case {"type": "thinking" | "redacted_thinking"}:
            return reasoning_part(block)
        case {"type": "image", "source": {"type": "url", "url": url}} | {
            "type": "input_image",
            "image_url": str(url),
        }:
            return {"type": "image_url", "image_url": {"url": url}}
        case {"type": "image", "source": {"media_type": media, "data": data}} | {
            "type": "image",
            "mimeType": media,
            "data": data,
        }:
            return {"type": "image_url", "image_url": {"url": f"data:{media};base64,{data}"}}
        case {"type": "document", "source": {"type": "base64", "media_type": media, "data": data}}:
            return {"type": "file", "file": {"file_data": f"data:{media};base64,{data}"}}
        case {"type": "document", "source": {"type": "text", "data": text}}:
            return {"type": "text", "text": text}
        case {"type": "input_file"}:
            return {"type": "file", "file": {k: v for k, v in block.items() if k != "type" and v is not None}}
    return without_cache_mark(block)


def without_cache_mark(block: Json) -> Json:
    # Clients move the mark with every request, and the model never sees it.
    return {name: value for name, value in block.items() if name != "cache_control"}
