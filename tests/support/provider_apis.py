"""A local server that answers as Anthropic, OpenAI's two APIs, Gemini and Bedrock, and keeps what it gets."""

import json

from replayer.model import Model
from tests.support.json_server import JsonServer

MODELS = {
    "anthropic": "anthropic/claude-sonnet-5-5",
    "older anthropic": "anthropic/claude-haiku-4-5",
    "chat": "openai/gpt-5.4",
    "responses": "openai/responses/gpt-5.4",
    "gemini": "gemini/gemini-3.1-pro-preview",
    "bedrock": "bedrock/converse/us.anthropic.claude-sonnet-4-6",
}
KEYS = {
    **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "test"),
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION_NAME": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
USED = {"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}
ANSWERS = {
    "/messages": {"id": "m", "type": "message", "role": "assistant", "model": "claude", "usage": USED}
    | {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"},
    "/completions": {"id": "c", "object": "chat.completion", "created": 1, "model": "gpt"}
    | {
        "choices": [
            {"index": 0, "message": {"role": "assistant", "content": "Done."}, "finish_reason": "stop"}
        ]
    },
    "/responses": {"id": "r", "object": "response", "created_at": 1, "model": "gpt", "status": "completed"}
    | {"usage": USED, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    | {
        "output": [
            {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
            | {"content": [{"type": "output_text", "text": "Done.", "annotations": []}]}
        ]
    },
    ":generateContent": {
        "candidates": [{"content": {"role": "model", "parts": [{"text": "Done."}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 1, "totalTokenCount": 10},
    },
    "/converse": {
        "output": {"message": {"role": "assistant", "content": [{"text": "Done."}]}},
        "stopReason": "end_turn",
        "usage": {"inputTokens": 9, "outputTokens": 1, "totalTokens": 10},
    },
}


class ProviderApis:
    """Put a `Raw` in `answers` to have it given next."""

    def __init__(self):
        self.path, self.body, self.calls, self.answers = None, None, 0, []
        self._server = JsonServer(self._answer)
        self.url, self.close = self._server.url, self._server.close

    def model(self, provider, **params):
        return Model(MODELS.get(provider, provider), self.url, params)

    def _answer(self, path, headers, body):
        self.path, self.body, self.calls = path.partition("?")[0], body, self.calls + 1
        if self.answers:
            raw = self.answers.pop(0)
            return raw.status, "application/json", json.dumps(raw.body), *raw.headers
        (answer,) = (answer for ending, answer in ANSWERS.items() if self.path.endswith(ending))
        return 200, "application/json", json.dumps(answer)
