"""A call that holds an encrypted summary, for which litellm's chat form has no place."""

from collections.abc import Iterator
from typing import Any

from ledger.codec import Json
from ledger.events import text_of
from ledger.formats.parts import content_of
from replayer.providers.target import load_litellm


def holds_summary(message: Json) -> bool:
    return isinstance(message["content"], list) and message["content"][0]["type"] == "compaction"


def respond(*, model: str, messages: list[Json], tools: list[Json] | None, **params: Any) -> Any:
    """Takes and gives what `litellm.completion` does."""
    text = {"verbosity": params.pop("verbosity", None), "format": _flat(params.pop("response_format", None))}
    effort = params.pop("reasoning_effort", None)
    response = load_litellm().responses(
        model=model.replace("/responses/", "/"),
        input=[item for message in messages for item in _items(message)],
        tools=[*map(_flat, tools)] if tools else None,
        tool_choice=_flat(params.pop("tool_choice", None)),
        max_output_tokens=params.pop("max_tokens", None) or params.pop("max_completion_tokens", None),
        reasoning={"effort": effort} if effort else None,
        text={name: value for name, value in text.items() if value} or None,
        **params,
    )
    completion = load_litellm().ModelResponse(**_as_completion(response.model_dump(warnings=False)))
    completion._hidden_params = response._hidden_params
    return completion


def _flat(value: Any) -> Any:
    """Chat nests a tool's or a format's fields under its type."""
    inner = value.get(value.get("type")) if isinstance(value, dict) else None
    return {"type": value["type"], **inner} if isinstance(inner, dict) else value


def _items(message: Json) -> Iterator[Json]:
    role, content = message["role"], message["content"]
    yield from message.get("reasoning_items", ())
    if holds_summary(message):
        yield content[0]
    elif role == "tool":
        output = content if isinstance(content, str) else _parts(content, role)
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": output}
    elif content:
        phase = {"phase": message["phase"]} if "phase" in message else {}
        yield {"type": "message", "role": role, "content": _parts(content, role), **phase}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _parts(content: str | list[Json], role: str) -> list[Json]:
    def part_of(part: Json) -> Json:
        match part:
            case {"image_url": {"url": url}}:
                return {"type": "input_image", "image_url": url}
            case {"file": dict(file)}:
                return {"type": "input_file", **file}
        return {"type": "output_text" if role == "assistant" else "input_text", "text": text_of([part])}

    return [*map(part_of, [{"type": "text", "text": content}] if isinstance(content, str) else content)]


def _as_completion(body: Json) -> Json:
    items = body["output"]
    parts = content_of([part for item in items if item["type"] == "message" for part in item["content"]])
    calls = [
        {"id": item["call_id"], "function": {"name": item["name"], "arguments": item["arguments"]}}
        for item in items
        if item["type"] == "function_call"
    ]
    message = {
        "content": text_of(parts),
        "refusal": text_of([part for part in parts if part["type"] == "refusal"]) or None,
        "tool_calls": calls or None,
        "reasoning_items": [item for item in items if item["type"] == "reasoning"] or None,
    }
    cut_off = (body.get("incomplete_details") or {}).get("reason") == "max_output_tokens"
    finish = "length" if cut_off else "stop" if body.get("status") == "completed" else "content_filter"
    usage = body.get("usage") or {}
    used = {"prompt_tokens": usage.get("input_tokens", 0), "completion_tokens": usage.get("output_tokens", 0)}
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": used}
