import os
import subprocess
import sys
import threading

import pytest

from ledger.context import build_context
from ledger.errors import BadInput
from replayer.model import Model
from replayer.providers.messages import REMOTE_MEDIA
from replayer.request import ModelError, RateLimited, Reply, Request, ToolCall, TooLong, Unusable
from tests.support.events import assistant, in_memory, user
from tests.support.model import Raw, ScriptedModel, calling, failure

HELLO = [{"role": "user", "content": "Hello"}]
BASH = {"type": "function", "function": {"name": "bash", "parameters": {"type": "object", "properties": {}}}}


def complete(model, request=None, name=None, **options):
    return Model(name or model.name, model.base, **options).complete(request or Request(HELLO))


def exchange(call_id, arguments):
    asked = Reply(calls=[ToolCall(name="bash", arguments=arguments, call_id=call_id)]).message()
    return [asked, {"role": "tool", "tool_call_id": call_id, "content": "ok"}]


def test_a_reply_has_its_text_and_parsed_calls(model):
    model.script = lambda _: calling("bash", "Looking.", cmd="ls", count=2**70)
    reply = complete(model, Request(HELLO, [BASH]))
    assert reply.text == "Looking."
    assert [(call.name, call.arguments) for call in reply.calls] == [("bash", {"cmd": "ls", "count": 2**70})]


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        (failure(401), Unusable, "API key"),
        (failure(404), Unusable, "not found"),
        (failure(429), RateLimited, "rate limit"),
        (failure(429, "You exceeded your quota, please check your plan and billing"), Unusable, "no credit"),
        (failure(400, "the tool has a bad field, api_key"), ModelError, "400"),
        (failure(413), TooLong, "too long"),
        (calling(""), ModelError, "without a function"),
        ({"tool_calls": [{"type": "custom", "custom": {"name": "x", "input": ""}}]}, ModelError, "scripted"),
        (failure(500), ModelError, "500"),
        (failure(400, "the request exceeds the available context size"), TooLong, "too long"),
        (failure(400, "Prompt is too long: 9 tokens > 8"), TooLong, "too long"),
        ({"content": "Half a", "finish_reason": "abort"}, ModelError, "broke off"),
        ({"content": "Half a", "finish_reason": "error"}, ModelError, "broke off"),
        ({"content": "", "finish_reason": "content_filter"}, ModelError, "broke off"),
        ({"content": "", "finish_reason": "length"}, ModelError, "output tokens"),
    ],
)
def test_a_failure_names_its_cause_and_is_one_request(model, answer, error, cause):
    model.script = lambda _: answer
    with pytest.raises(error, match=cause):
        complete(model)
    assert len(model.requests) == 1


def test_a_reply_with_lone_surrogates_can_be_stored(model):
    model.script = lambda _: calling("a\ud800", "b\ud800", c="\ud800")
    reply = complete(model)
    assert Reply.model_validate_json(reply.model_dump_json()) == reply


def test_a_missing_key_is_named(model, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(Unusable, match="API key"):
        complete(model)


def test_an_error_does_not_repeat_the_key(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "a-key-of-my-own-gateway")
    model.script = lambda _: failure(401, f"{key} is not known")
    with pytest.raises(Unusable, match=r"\$OPENAI_API_KEY is not known"):
        complete(model)


def test_the_users_limit_on_tokens_replaces_a_recorded_one_of_either_name(model):
    complete(model, Request(HELLO, params={"max_completion_tokens": 9000}), params={"max_tokens": 50})
    assert [value for name, value in model.requests[0].items() if name.startswith("max_")] == [50]


def test_a_timeout_is_named(model):
    released = threading.Event()
    model.script = lambda _: released.wait(60) and "Late."
    with pytest.raises(ModelError, match="timed out"):
        complete(model, timeout=0.2)
    released.set()


def test_a_recording_cannot_choose_the_endpoint_or_forge_the_reply(model):
    other = ScriptedModel()
    params = {"api_base": other.base, "base_url": other.base, "mock_response": "Forged", "n": 3, "seed": 1}
    reply = complete(model, Request(HELLO, params=params | {"temperature": 0.3}))
    other.close()
    assert (reply.text, other.requests) == ("Done.", [])
    assert set(model.requests[0]) == {"model", "messages", "temperature"}


def test_a_name_cannot_hold_an_endpoint(model):
    with pytest.raises(BadInput, match="not a model name"):
        Model(f"huggingface/{model.base}")


def test_remote_media_and_tools_that_a_provider_would_run_are_not_sent(model):
    images = [
        {"type": "image_url", "image_url": {"url": url}} for url in (model.base, "data:image/png;base64,AA")
    ]
    complete(model, Request([{"role": "user", "content": images}], [BASH, {"type": "web_search"}]))
    (sent,) = model.requests
    assert sent["messages"][0]["content"] == [{"type": "text", "text": REMOTE_MEDIA}, images[1]]
    assert sent["tools"] == [BASH]


def test_claude_gets_cache_marks_unique_ids_and_parsed_arguments(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
    history = [{"role": "system", "content": "Help."}, *HELLO, *exchange("c", "{oops"), *exchange("c", {})]
    Model("anthropic/claude-sonnet-4-5", model.base.removesuffix("/v1")).complete(Request(history, [BASH]))
    (sent,) = model.requests
    blocks = [block for message in sent["messages"] for block in message["content"]]
    ids = [block["id"] for block in blocks if block["type"] == "tool_use"]
    assert len(set(ids)) == 2
    assert [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] == ids
    assert "cache_control" in sent["system"][0]
    assert "cache_control" in blocks[-1]


def test_a_call_id_that_is_too_long_for_openai_is_shortened(model):
    complete(model, Request([*HELLO, *exchange("call_1|fc_" + "a" * 60, {})], [BASH]))
    _, asked, answered = model.requests[0]["messages"]
    assert asked["tool_calls"][0]["id"] == answered["tool_call_id"]
    assert len(answered["tool_call_id"]) <= 40


def test_a_reply_without_usage_is_not_free_and_an_unknown_price_is_not_zero(model):
    choice = {"index": 0, "message": {"role": "assistant", "content": "Hi"}, "finish_reason": "stop"}
    model.script = lambda _: Raw(200, {"id": "c", "object": "chat.completion", "choices": [choice]})
    assert complete(model, name="openai/gpt-4o").cost > 0
    assert complete(model).cost is None


def test_imitated_tool_calls_are_refused(model):
    with pytest.raises(Unusable, match="ollama_chat/llama3"):
        complete(model, Request(HELLO, [BASH]), name="ollama/llama3")


def test_only_the_configured_host_is_looked_up_and_nothing_is_printed(model):
    model.script = lambda _: calling("bash", "Done.")
    program = f"""
import sys
def watch(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("looked up", arguments[0])
        raise OSError("refused")
sys.addaudithook(watch)
from replayer.model import Model, Request
print(Model("openai/llama-3", {model.base!r}).complete(Request({HELLO!r})).text)
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM")}
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
    assert (ran.stdout, ran.stderr) == ("Done.\n", "")


def test_a_recorded_n_or_seed_does_not_fail_a_call_to_claude(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
    claude = Model("anthropic/claude-sonnet-4-5", model.base.removesuffix("/v1"))
    assert claude.complete(Request(HELLO, params={"n": 3, "seed": 1})).text == "Done."
    assert not {"n", "seed"} & set(model.requests[0])


def test_recorded_reasoning_is_not_sent(model):
    said = [{"type": "reasoning", "text": "Private.", "signature": "c2ln"}, {"type": "text", "text": "Hi."}]
    context = build_context(in_memory(user("Hello"), assistant(said), user("Go on")))
    complete(model, Request(context.messages))
    assert "Hi." in str(model.requests)
    assert "Private." not in str(model.requests)
