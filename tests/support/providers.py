"""A recording mock of three model APIs, with streaming, and a plain reading of what each request showed."""

import json
import os

import pytest

from ledger import Recorder
from ledger.responses import points
from tests.support.json_server import JsonServer


@pytest.fixture
def providers(private_environment, monkeypatch):
    providers = Providers()
    monkeypatch.setenv("OPENAI_BASE_URL", providers.base)
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    yield providers
    providers.close()


@pytest.fixture
def log(store):
    with Recorder(os.environ["TURNLEDGER_DB"], session="s") as log:
        yield log


class Providers:
    """`script(number, request)` gives a reply's text and its calls, as (name, arguments) pairs."""

    def __init__(self):
        self.script = lambda number, request: (f"Reply {number}.", [])
        self.requests = []
        self.status = 200
        self.summary = None
        """If set, the next Anthropic reply opens with a compaction block."""
        self._server = JsonServer(self._reply)
        self.root = self._server.url
        self.base = f"{self.root}/v1"

    def close(self):
        self._server.close()

    def _reply(self, path, headers, request):
        if self.status != 200:
            error = {"error": {"message": f"Refused: {headers['Authorization']}"}}
            return self.status, "application/json", json.dumps(error)
        whole, chunks = self.answer(path.partition("?")[0], request)
        if not request.get("stream"):
            return 200, "application/json", json.dumps(whole)
        named = (f"event: {chunk['type']}\n" if "type" in chunk else "" for chunk in chunks)
        body = "".join(f"{name}data: {json.dumps(c)}\n\n" for name, c in zip(named, chunks, strict=True))
        return 200, "text/event-stream", body + ("data: [DONE]\n\n" * ("choices" in whole))

    def answer(self, path, request):
        """A whole reply, and the same as a list of chunks."""
        if path.endswith("/compact"):
            kept = [item for item in request["input"] if item.get("role") == "user"][-2:]
            sealed = {"type": "compaction", "id": "cmp", "encrypted_content": f"sealed {len(self.requests)}"}
            return {
                "id": "c",
                "object": "response.compaction",
                "created_at": 1,
                "output": [*kept, sealed],
            }, []
        self.requests.append(request)
        number = len(self.requests)
        text, calls = self.script(number, request)
        calls = [(f"call_{number}_{at}", name, json.dumps(given)) for at, (name, given) in enumerate(calls)]
        if path.endswith("/messages"):
            summary, self.summary = self.summary, None
            return _message(number, text, calls, summary)
        return _response(number, text, calls) if path.endswith("/responses") else _chat(text, calls, request)


def _halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def _chat(text, calls, request):
    top = {"id": "same-every-time", "created": 1, "model": "mock"}
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
    finish = "tool_calls" if calls else "stop"
    message, deltas = {"role": "assistant", "content": text}, [{"role": "assistant"}]
    deltas += [{"content": half} for half in _halves(text)]
    for at, (id, name, arguments) in enumerate(calls):
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        message.setdefault("tool_calls", []).append(call)
        deltas.append({"tool_calls": [call | {"index": at, "function": {"name": name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": at, "function": {"arguments": h}}]} for h in _halves(arguments)]
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = top | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [top | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]


def _message(number, text, calls, summary):
    blocks = []
    if summary:
        delta = {"type": "compaction_delta", "content": summary}
        blocks.append(({"type": "compaction", "content": summary}, {"content": None}, [delta]))
    if text:
        deltas = [{"type": "text_delta", "text": half} for half in _halves(text)]
        blocks.append(({"type": "text", "text": text}, {"text": ""}, deltas))
    for id, name, arguments in calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(arguments)]
        use = {"type": "tool_use", "id": id, "name": name, "input": json.loads(arguments)}
        blocks.append((use, {"input": {}}, deltas))
    top = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock"}
    top["usage"] = {"input_tokens": 7, "output_tokens": 3}
    stop = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    chunks = [{"type": "message_start", "message": top | {"content": []}}]
    for index, (block, empty, deltas) in enumerate(blocks):
        chunks.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        chunks += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        chunks.append({"type": "content_block_stop", "index": index})
    chunks += [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]
    return top | stop | {"content": [block for block, _, _ in blocks]}, chunks


def _response(number, text, calls):
    part = {"type": "output_text", "text": text, "annotations": []}
    said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}
    output = [
        {"type": "reasoning", "id": f"rs_{number}", "summary": [{"type": "summary_text", "text": "Hm."}]}
    ]
    output += [said | {"status": "completed"}] if text else []
    output += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": arguments}
        for id, name, arguments in calls
    ]
    usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    top = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "mock", "tools": []}
    whole = top | {"status": "completed", "output": output, "usage": usage}
    chunks = [{"type": "response.created", "response": top | {"output": []}}]
    chunks += [{"type": "response.output_text.delta", "delta": half} for half in _halves(text)]
    chunks += [{"type": "response.output_item.done", "item": item} for item in output]
    return whole, [*chunks, {"type": "response.completed", "response": whole}]


def shown(request):
    """A request or a context as a flat list. It shares no code with the product, so it can contradict it."""
    system = request.get("system") or request.get("instructions")
    lines = [("system", _text(system))] if system else []
    messages = request.get("messages", request.get("input"))
    for message in [{"role": "user", "content": messages}] if isinstance(messages, str) else messages:
        role, content = message.get("role"), message.get("content")
        if message.get("type") == "function_call":
            lines.append(("call", message["call_id"], message["name"], json.loads(message["arguments"])))
        elif message.get("type") == "function_call_output":
            lines.append(("result", message["call_id"], _text(message["output"])))
        elif role == "tool":
            lines.append(("result", message["tool_call_id"], _text(content)))
        elif role:
            for block in [{"type": "text", "text": content}] if isinstance(content, str) else content or ():
                if block["type"] == "tool_use":
                    lines.append(("call", block["id"], block["name"], block["input"]))
                elif block["type"] == "tool_result":
                    lines.append(("result", block["tool_use_id"], _text(block["content"])))
                elif block["type"] == "compaction":
                    lines = [line for line in lines if line[0] == "system"] + [("user", block["content"])]
                elif block["text"]:
                    lines.append((role, block["text"]))
            for call in message.get("tool_calls") or ():
                function = call["function"]
                lines.append(("call", call["id"], function["name"], json.loads(function["arguments"])))
    tools = [tool.get("function", tool) for tool in request.get("tools") or ()]
    return lines + [
        ("tool", tool["name"], tool.get("parameters", tool.get("input_schema"))) for tool in tools
    ]


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def contexts(store, log):
    """The stored context before each of a recorder's responses."""
    log.flush()
    return [store.context(log.session, point.at) for point in points(store.events(log.session))]


def assert_rebuilt(store, log, requests):
    rebuilt = contexts(store, log)
    assert [shown(context.model_dump()) for context in rebuilt] == [shown(each) for each in requests]
    return rebuilt
