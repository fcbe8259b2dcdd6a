"""A model on loopback that gives one reply, in Anthropic's protocol. It looks at no credential."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from ledger.codec import Json, dumps
from replayer.request import Reply


@contextmanager
def mock_model(reply: Reply) -> Iterator[str]:
    """Its URL. `reply` may be changed until it is asked for."""
    replies = iter([reply])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(event_stream(next(replies, Reply(text="Done."))).encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def event_stream(reply: Reply, model: str = "mock") -> str:
    return "".join(
        f"event: {each['type']}\ndata: {dumps(each).decode()}\n\n" for each in _events(reply, model)
    )


def _events(reply: Reply, model: str) -> Iterator[Json]:
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    blocks: list[tuple[Json, Json]] = [
        ({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})
    ]
    for call in reply.calls:
        block = {"type": "tool_use", "id": call.call_id, "name": call.name, "input": {}}
        blocks.append((block, {"type": "input_json_delta", "partial_json": dumps(call.arguments).decode()}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "tool_use" if reply.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}
