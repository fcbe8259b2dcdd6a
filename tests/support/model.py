"""A scripted model behind a local HTTP server, which speaks the OpenAI and the Anthropic API."""

import json
from dataclasses import dataclass
from itertools import count

from replayer.model import Model
from replayer.sampler import Sampler
from tests.support.json_server import JsonServer


@dataclass
class Raw:
    """An answer sent as it is, such as an error."""

    status: int
    body: dict
    headers: tuple = ()


def failure(status, message="failed", *headers):
    return Raw(status, {"error": {"message": message, "type": "error"}}, headers)


def calling(name, text=None, /, **arguments):
    """A reply with one tool call. Add the `tool_calls` lists for more."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": text, "tool_calls": [{"type": "function", "function": function}]}


def seen(request):
    """All the text of a request's messages."""
    return json.dumps(request["messages"], ensure_ascii=False)


class ScriptedModel:
    """`script(request)` gives text, `calling(…)`, or `failure(…)`. Use it through the `model` fixture."""

    name = "openai/scripted"

    def __init__(self):
        self.script = lambda request: "Done."
        self.requests = []
        self._ids = count(1)
        self._server = JsonServer(self._reply)
        self.base = f"{self._server.url}/v1"

    def sampler(self, store, *budget, **options):
        return Sampler(Model(self.name, self.base), store.database, *budget, **options)

    def close(self):
        self._server.close()

    def answer(self, path, request):
        self.requests.append(request)
        reply = self.script(request)
        if isinstance(reply, Raw):
            return reply
        message = {"content": reply} if isinstance(reply, str) else dict(reply)
        used = len(json.dumps([request["messages"], request.get("tools")])) // 4
        if path.endswith("/messages"):
            content = [{"type": "text", "text": message["content"]}]
            usage = {"input_tokens": used, "output_tokens": 10}
            fields = {"content": content, "stop_reason": "end_turn", "usage": usage, "role": "assistant"}
            return Raw(200, {"id": "m", "type": "message", "model": request["model"], **fields})
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [{"id": f"call_{next(self._ids)}", **call} for call in calls]
        finish = message.pop("finish_reason", "tool_calls" if calls else "stop")
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
        usage = {"prompt_tokens": used, "completion_tokens": 10, "total_tokens": used + 10}
        fields = {"model": request["model"], "choices": [choice], "usage": usage}
        return Raw(200, {"id": "c", "object": "chat.completion", "created": 1, **fields})

    def completion(self, *, model, api_base, timeout, num_retries, max_retries, drop_params, **fields):
        """Takes the place of `litellm.completion`, which spends 20 ms on a call."""
        import litellm

        request = {name: value for name, value in fields.items() if value is not None}
        answer = self.answer("", {"model": model.partition("/")[2], **request})
        if answer.status != 200:
            raise litellm.APIError(answer.status, answer.body["error"]["message"], "openai", model)
        return litellm.ModelResponse(**answer.body)

    def _reply(self, path, headers, request):
        answer = self.answer(path, request)
        return answer.status, "application/json", json.dumps(answer.body), *answer.headers
