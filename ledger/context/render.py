"""Turn a view into chat messages that a model API accepts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from operator import attrgetter
from typing import Any, Literal

from pydantic import BaseModel

from ledger.codec import Json, dumps
from ledger.context.view import Item, View
from ledger.events import is_parts, text_of
from ledger.responses import ResponseKey
from ledger.schema import ToolCallData
from ledger.tokens import estimate_tokens, message_tokens

NO_RESULT = "[No result was recorded for this call.]"
MAX_JOINED = 20

Rendered = tuple[Json, list[int]]

_SEQ = attrgetter("event.seq")


class Context(BaseModel):
    session: str = ""
    at: int = 0
    history: str = "compacted"
    messages: list[Json]
    tools: list[Json]
    sources: list[list[int]]
    """For each message, the seqs of the events that it came from."""
    fidelity: Literal["exact", "reconstructed", "partial"]
    missing: list[str]
    opaque: bool = False
    """Whether it holds a summary that only the provider can read."""
    compaction: int | None = None
    """The seq of the latest compaction that shaped it."""
    model: str | None = None
    params: Json = {}

    @property
    def tokens(self) -> int:
        """An estimate, without a tokenizer."""
        return message_tokens(self.messages) + (estimate_tokens(self.tools) if self.tools else 0)


def render(view: View, also_missing: Iterable[str] = (), *, join: bool = True) -> Context:
    missing = [*(view.setting("missing") or ()), *view.missing, *also_missing]
    rendered: list[Rendered] = []
    if system := view.setting("system"):
        rendered.append(({"role": "system", "content": system}, [view.config["system"].seq]))
    items = [item for item in view.items.values() if not item.hidden]
    rendered += _messages(items, missing)
    if join and (count := joined_count(view)):
        _join_opening(rendered, count)
    return Context.model_construct(
        messages=[message for message, _ in rendered],
        sources=[seqs for _, seqs in rendered],
        tools=view.setting("tools") or [],
        fidelity="partial" if missing else "reconstructed",
        missing=missing,
        opaque=any(item.part is not None and item.type == "opaque" for item in items),
        compaction=view.compaction,
        model=view.setting("model"),
        params=view.setting("params") or {},
    )


def joined_count(view: View) -> int:
    """How many of the first user messages the model got as the parts of one."""
    if view.compaction:
        for item in islice(view.items.values(), MAX_JOINED):
            if item.part is not None:
                count = item.event.as_compaction.get("joined")
                return count if isinstance(count, int) and 1 < count <= MAX_JOINED else 0
    return 0


def _join_opening(rendered: list[Rendered], count: int) -> None:
    start = next((at for at, (message, _) in enumerate(rendered) if message["role"] == "user"), 0)
    run = list(takewhile(lambda each: each[0]["role"] == "user", rendered[start : start + count]))
    if len(run) > 1:
        parts = [part for message, _ in run for part in _as_parts(message["content"])]
        sources = [seq for _, seqs in run for seq in seqs]
        rendered[start : start + len(run)] = [({"role": "user", "content": parts}, sources)]


def pair(items: Iterable[Item]) -> dict[int, Item]:
    """For each answered call's seq, its result: a result answers the nearest unanswered call with its id."""
    waiting: dict[str, list[int]] = defaultdict(list)
    answers = {}
    for item in sorted([item for item in items if item.event.type != "message"], key=_SEQ):
        kind = item.event.kind
        if kind == "tool_call":
            waiting[item.event.as_call["call_id"]].append(item.seq)
        elif kind == "tool_result" and (calls := waiting[item.event.as_result["call_id"]]):
            answers[calls.pop()] = item
    return answers


def _messages(items: list[Item], missing: list[str]) -> Iterator[Rendered]:
    answers = pair(items)
    paired = {result.seq for result in answers.values()}
    responses: dict[ResponseKey, list[Item]] = defaultdict(list)
    for item in items:
        if item.response is not None:
            responses[item.response].append(item)
    for item in items:
        if item.response is not None:
            if parts := responses.pop(item.response, None):
                yield from _response(parts, answers, missing)
        elif (kind := item.type) == "message":
            data = item.as_message
            yield {"role": data["role"], "content": _content(data["content"])}, [item.seq]
        elif kind == "opaque":
            missing.append(f"the summary at event {item.seq}, which is opaque (encrypted or erased)")
        elif kind == "erased":
            missing.append(f"event {item.seq}, which was erased")
        elif item.seq not in paired:
            missing.append(f"the call that the result at event {item.seq} answers; the result is left out")


def _response(parts: list[Item], answers: dict[int, Item], missing: list[str]) -> Iterator[Rendered]:
    calls, said, seqs = [], [], []
    for part in parts:
        seqs.append(part.event.seq)
        if part.event.type == "tool_call":
            calls.append(part)
        elif part.event.type == "message":
            said.append(_content(part.as_message["content"]))
    message: Json = {"role": "assistant", "content": _joined(said) or (None if calls else "")}
    if calls:
        message["tool_calls"] = [_call(call.as_call) for call in calls]
    yield message, seqs
    if calls:
        yield from _results(calls, answers, missing)


def _results(calls: list[Item], answers: dict[int, Item], missing: list[str]) -> Iterator[Rendered]:
    for result in sorted([answers[call.seq] for call in calls if call.seq in answers], key=_SEQ):
        yield _result(result.as_result["call_id"], _content(result.as_result["content"])), [result.seq]
    for call in calls:
        if call.seq not in answers:
            call_id = call.as_call["call_id"]
            missing.append(
                f"the result of call {call_id[:200]!r} at event {call.seq}; a placeholder stands in"
            )
            yield _result(call_id, NO_RESULT), []


def _call(data: ToolCallData) -> Json:
    arguments = data["arguments"]
    text = arguments if isinstance(arguments, str) else dumps(arguments).decode()
    return {"id": data["call_id"], "type": "function", "function": {"name": data["name"], "arguments": text}}


def _result(call_id: str, content: str | list[Json]) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def _content(content: Any) -> str | list[Json]:
    """Content in a form that an API takes. Reasoning is signed for one provider, so it is left out."""
    if isinstance(content, str):
        return content
    if is_parts(content):
        return [part for part in content if part["type"] != "reasoning"] or ""
    return text_of(content)


def _joined(contents: list[str | list[Json]]) -> str | list[Json]:
    contents = [content for content in contents if content]
    if len(contents) == 1:
        return contents[0]
    parts = [part for content in contents for part in _as_parts(content)]
    return text_of(parts) if all(part["type"] == "text" for part in parts) else parts


def _as_parts(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
