"""Put a streamed reply back together, in the form that it would have had without streaming."""

from collections import defaultdict
from typing import Any, Protocol

from ledger.codec import Json, load_or_error


class Assembly(Protocol):
    @property
    def finished(self) -> bool:
        """Whether the stream gave a finish reason."""

    @property
    def complete(self) -> bool:
        """Whether nothing more is to come, usage included."""

    def add(self, chunk: Json) -> None: ...

    def body(self) -> Json: ...


def assembly_for(chunk: Json, *, usage_follows: bool) -> Assembly:
    if "choices" in chunk:
        return _Chat(usage_follows)
    return _Responses() if str(chunk.get("type")).startswith("response.") else _Messages()


class _Chat:
    def __init__(self, usage_follows: bool) -> None:
        self.finished = self.complete = False
        self._usage_follows = usage_follows
        self._top: Json = {}
        self._extra: Json = {}
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._calls: list[Json] = []
        self._open: dict[Any, Json] = {}

    def add(self, chunk: Json) -> None:
        self._top |= {name: chunk[name] for name in ("id", "usage", "context_management") if chunk.get(name)}
        for choice in chunk.get("choices") or ():
            if not choice.get("index"):
                self._add_delta(choice.get("delta") or {})
                self.finished |= bool(choice.get("finish_reason"))
        self.complete = self.finished and ("usage" in chunk or not self._usage_follows)

    def _add_delta(self, delta: Json) -> None:
        self._extra |= delta.get("provider_specific_fields") or {}
        for name in ("content", "refusal", "reasoning_content"):
            if isinstance(delta.get(name), str):
                self._texts[name].append(delta[name])
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for part in delta.get("tool_calls") or legacy:
            call, id = self._open.get(part.get("index")), part.get("id")
            if call is None or (id and id != call["id"]):  # Some servers give every call the same index.
                call = self._open[part.get("index")] = {"id": id, "name": "", "arguments": []}
                self._calls.append(call)
            function = part.get("function") or part.get("custom") or {}
            call["name"] = function.get("name") or call["name"]
            call["arguments"].append(function.get("arguments") or function.get("input") or "")

    def body(self) -> Json:
        calls = [
            {"id": call["id"] or call["name"], "function": call | {"arguments": "".join(call["arguments"])}}
            for call in self._calls
        ]
        message = {name: "".join(texts) for name, texts in self._texts.items()}
        fields = {"tool_calls": calls, "provider_specific_fields": self._extra}
        return self._top | {"choices": [{"message": message | fields}]}


class _Messages:
    def __init__(self) -> None:
        self.finished = self.complete = False
        self._message: Json = {"role": "assistant"}
        self._blocks: dict[int, Json] = {}
        self._texts: dict[tuple[int, str], list[str]] = defaultdict(list)

    def add(self, chunk: Json) -> None:
        match chunk:
            case {"type": "message_start", "message": message}:
                self._message |= message
            case {"type": "content_block_start", "index": index, "content_block": block}:
                self._blocks[index] = block
            case {"type": "content_block_delta", "index": index, "delta": delta}:
                for name in delta.keys() & {"text", "thinking", "signature", "partial_json", "content"}:
                    self._texts[index, name].append(delta[name])
            case {"type": "content_block_stop", "index": index, "incomplete": True}:
                self._blocks.pop(index, None)
            case {"type": "message_delta"}:
                self._message["usage"] = self._message.get("usage", {}) | chunk.get("usage", {})
                self._message["context_management"] = chunk.get("context_management")
                self.finished = True
            case {"type": "message_stop"}:
                self.finished = self.complete = True

    def body(self) -> Json:
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, name), texts in self._texts.items():
            block, text = blocks.get(index, {}), "".join(texts)
            if name != "partial_json":
                block[name] = (block.get(name) or "") + text
            elif text:
                parsed = load_or_error(text.encode())
                block["input"] = parsed if isinstance(parsed, dict) else text
        return self._message | {"content": list(blocks.values())}


class _Responses:
    def __init__(self) -> None:
        self.finished = self.complete = False
        self._response: Json = {}
        self._items: list[Json] = []
        self._text: list[str] = []

    def add(self, chunk: Json) -> None:
        self._response = chunk.get("response") or self._response
        match chunk.get("type"):
            case "response.output_text.delta":
                self._text.append(chunk["delta"])
            case "response.output_item.done":
                self._items.append(chunk["item"])
                self._text = []
            case "response.completed" | "response.incomplete" | "response.failed":
                self.finished = self.complete = True

    def body(self) -> Json:
        unfinished = [{"role": "assistant", "content": "".join(self._text)}] if self._text else []
        return self._response | {"output": self._response.get("output") or self._items + unfinished}
