"""Messages that have `parts`, as OpenTelemetry's GenAI convention writes them, in OpenAI's chat form."""

from typing import Any

from ledger.codec import Json, dumps
from ledger.errors import BadInput

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_SILENT = ("reasoning", "thinking", "step-start")


def chat_messages(message: Json, unknown: set[str], *, apart: bool = False) -> list[Json]:
    """Each result becomes a message, and with `apart` each text. `unknown` gets the types left out."""
    role, parts = role_of(message.get("role")), message["parts"]
    if not isinstance(parts, list):
        raise BadInput("a message's `parts` must be a list")
    only = parts[0] if len(parts) == 1 and type(parts[0]) is dict and role != "tool" else {}
    if len(only) == 2 and only.get("type") == "text" and type(text := only.get("content")) is str:
        return [{"role": role, "content": text}]  # As most are.
    found: list[Json] = []
    said: list[Json] = []
    calls: list[Json] = []
    for part in parts:
        match part:
            case {"visible": False}:
                continue
            case {"builtin": True}:
                unknown.add("provider's own tool")
            case {"type": "text", "content": str(text)} | {"type": "text", "text": str(text)}:
                if apart and said and role != "assistant":
                    found.append(_message(role, said))
                    said = []
                said.append({"type": "text", "text": text})
            case {"type": "tool_call", "name": name}:
                calls.append(
                    {"id": part.get("id"), "function": {"name": name, "arguments": part.get("arguments")}}
                )
            case {"type": "tool_call_response"}:
                result = part.get("response", part.get("result"))
                found.append({"role": "tool", "tool_call_id": part.get("id"), "content": _result(result)})
            case {"type": "reasoning" | "thinking"} if text := part.get("content") or part.get("text"):
                said.append({"type": "reasoning", "text": text})
            case {"type": str(kind)}:
                if media := _media(part):
                    said.append(media)
                elif kind not in _SILENT:
                    unknown.add(kind[:40])
            case _:
                raise BadInput("each of a message's `parts` must be an object with a `type`")
    if said or calls:
        found.append(
            _message("user" if role == "tool" else role, said) | ({"tool_calls": calls} if calls else {})
        )
    return found


def role_of(name: Any) -> str:
    """Tracers pass on the names that a framework or a provider uses."""
    return _ROLES.get(role := str(name).lower(), role)


def _message(role: Any, said: list[Json]) -> Json:
    return {
        "role": role,
        "content": said[0]["text"] if len(said) == 1 and said[0]["type"] == "text" else said,
    }


def _result(result: Any) -> str:
    """A model reads a result as text, though a span may hold it as an object."""
    return result if isinstance(result, str) else "" if result is None else dumps(result).decode()


def _media(part: Json) -> Json | None:
    kind = str(part.get("mime_type") or part.get("media_type") or "")
    is_image = part.get("modality") == "image" or kind.startswith("image/") or part["type"] == "image-url"
    match part:
        case {"type": "uri", "uri": str(url)} | {"type": "image-url", "url": str(url)} if is_image:
            return {"type": "image_url", "image_url": {"url": url}}
        case {"type": "blob" | "binary", "content": str(data)} if kind:
            url = f"data:{kind};base64,{data}"
            return (
                {"type": "image_url", "image_url": {"url": url}}
                if is_image
                else {"type": "file", "file": {"file_data": url}}
            )
        case {"type": "file", "file_id": str(id)}:
            return {"type": "file", "file": {"file_id": id}}
    return None
