"""A replay sends what was recorded, in a form that each provider accepts, and says what it does not send."""

import json
import random

import pytest

from ledger.importers import read_sessions
from replayer.model import Model
from replayer.point import BranchPoint, Setup
from replayer.request import NoDecision, RateLimited, Request
from replayer.rollouts import Rollout, roll_out
from replayer.sampler import Sampler
from replayer.samples import Draw
from tests.replayer.corpus_requests import broken_rules, requests_of
from tests.support.events import assistant, call, event, in_memory, result, user
from tests.support.model import Raw, calling, failure
from tests.support.provider_apis import ANSWERS, MODELS
from tests.support.services import need_shared

HELLO = [{"role": "user", "content": "Hello"}]
READ = {"type": "function", "function": {"name": "read", "parameters": {"type": "object", "properties": {}}}}
SIGNED = {"type": "reasoning", "text": "I should look.", "signature": "c2lnbmVk"}
ENCRYPTED = {"type": "reasoning", "text": "", "encrypted_content": "gAAAreasoning"}
SEARCH = [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "q"}},
    {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"}
    | {"content": [{"type": "web_search_result", "url": "https://example.invalid/", "title": "t"}]},
    {"type": "text", "text": "Found."},
]
SCHEMA = {
    "type": "object",
    "properties": {"a": {"type": "string"}},
    "required": ["a"],
    "additionalProperties": False,
}
THINKING = {"type": "enabled", "budget_tokens": 8000}
each_provider = pytest.mark.parametrize("provider", MODELS)


def replayed(apis, provider, *events, **given):
    """The point after the events, and the body that its compacted arm is sent as."""
    model, log = apis.model(provider, **given), in_memory(*events)
    point = BranchPoint(log, log.last, Setup(model=model))
    model.complete(point.history("compacted").request())
    return point, apis.body


def mid_turn(reasoning, **params):
    config = event("config", tools=[READ], params=params)
    return config, user("Look."), assistant([reasoning]), call("c1", "read"), result("c1")


@each_provider
@pytest.mark.parametrize(
    "tool",
    [
        {"type": "bash_20250124", "name": "bash"},
        {"type": "text_editor_20250728", "name": "str_replace_based_edit_tool"},
        {"type": "memory_20250818", "name": "memory"},
        {"type": "custom", "name": "patch"},
        {"type": "custom", "custom": {"name": "patch"}},
        {"type": "apply_patch"},
        {"type": "shell"},
        {"type": "namespace", "name": "crm", "tools": [{"type": "function", "name": "find"}]},
    ],
    ids=lambda tool: tool["type"],
)
def test_a_tool_that_the_client_runs_is_offered(apis, provider, tool):
    name = tool.get("custom", tool.get("tools", [tool])[0]).get("name", tool["type"])
    point, body = replayed(
        apis, provider, event("config", tools=[tool]), user("Go"), call("c", name), result("c")
    )
    assert f'"name": "{name}"' in json.dumps(body.get("tools") or body["toolConfig"])
    assert point.unoffered == []


def test_claude_gets_its_own_tools_as_they_were_recorded_but_none_that_it_would_run(apis):
    tools = [{"type": "bash_20250124", "name": "bash"}, {"type": "web_search_20250305", "name": "web_search"}]
    point, body = replayed(apis, "anthropic", event("config", tools=tools), user("Go"))
    assert body["tools"] == tools[:1]
    assert point.context.missing == ["the tool `web_search`, which the provider itself would run"]


def test_a_tool_that_the_agent_used_and_that_is_not_offered_is_named(apis):
    events = (
        event("config", tools=[READ]),
        user("Go"),
        call("c", "typo"),
        result("c", is_error=True),
        call("d", "rm"),
    )
    point = BranchPoint(in_memory(*events), 4, Setup(model=apis.model("chat")))
    assert (point.unoffered, point.context.fidelity) == (["rm"], "partial")


def test_a_name_that_a_provider_refuses_is_changed_there_and_back(model):
    dotted = {"type": "function", "function": {"name": "files.read"}}
    model.script = lambda sent: calling(sent["tools"][0]["function"]["name"])
    reply = Model(model.name, model.base).complete(Request(HELLO, [dotted]))
    assert "." not in model.requests[0]["tools"][0]["function"]["name"]
    assert reply.calls[0].name == "files.read"


def test_the_responses_api_gets_its_settings_and_is_told_not_to_store(apis):
    format = {"type": "json_schema", "name": "answer", "schema": SCHEMA, "strict": True}
    params = {"reasoning": {"effort": "high"}, "text": {"format": format, "verbosity": "low"}}
    point, body = replayed(apis, "responses", event("config", params=params), user("Go"))
    assert {name: body[name] for name in (*params, "store")} == params | {"store": False}
    assert point.context.missing == []


def test_claude_gets_its_effort_and_format(apis):
    config = {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}}
    point, body = replayed(apis, "anthropic", event("config", params={"output_config": config}), user("Go"))
    assert body["output_config"]["effort"] == "low"
    assert body["output_config"].get("format", body.get("output_format")) == config["format"]
    assert point.context.missing == []


@pytest.mark.parametrize(
    ("provider", "recorded", "given", "absent", "said"),
    [
        ("chat", {"top_k": 5}, {}, "top_k", "`top_k`"),
        ("chat", {"thinking": THINKING}, {}, "thinking", "`thinking`"),
        ("chat", {"seed": 1}, {}, "seed", "`seed`"),
        ("anthropic", {}, {"temperature": 0.2}, "temperature", "--temperature"),
        (
            "anthropic",
            {"context_management": {"edits": []}},
            {},
            "context_management",
            "`context_management`",
        ),
        ("older anthropic", {"thinking": THINKING}, {"temperature": 0.2}, "temperature", "--temperature"),
        ("older anthropic", {"top_p": 0.5}, {"temperature": 0.2}, "top_p", "`top_p`"),
        ("older anthropic", {"thinking": THINKING}, {"max_tokens": 300}, "thinking", "no room to think"),
        ("older anthropic", {"thinking": THINKING}, {"max_tokens": 3000}, None, "thinking budget"),
    ],
)
def test_a_parameter_that_is_not_sent_is_missing(apis, provider, recorded, given, absent, said):
    point, body = replayed(apis, provider, event("config", params=recorded), user("Go"), **given)
    assert absent not in body
    assert body.get("thinking", {}).get("budget_tokens", 0) < body.get("max_tokens", 1)
    assert [said in line for line in point.context.missing] == [True]
    assert point.context.fidelity == "partial"


@each_provider
@pytest.mark.parametrize(
    ("part", "seal", "readers"),
    [
        (SIGNED, "c2lnbmVk", {"anthropic", "older anthropic", "bedrock"}),
        (ENCRYPTED, "gAAAreasoning", {"responses"}),
    ],
    ids=["signed", "encrypted"],
)
def test_sealed_reasoning_goes_to_its_own_provider_only(apis, provider, part, seal, readers):
    point, body = replayed(apis, provider, *mid_turn(part))
    is_sent = provider in readers
    assert (seal in json.dumps(body), "reasoning" not in str(point.context.missing)) == (is_sent, is_sent)
    assert ('"thinking": {' in json.dumps(body)) == (is_sent and part is SIGNED)


def test_redacted_reasoning_is_not_sent(apis):
    point, body = replayed(apis, "anthropic", *mid_turn(SIGNED | {"text": "The key is [REDACTED]."}))
    assert "c2lnbmVk" not in json.dumps(body)
    assert "reasoning" in str(point.context.missing)


def test_reasoning_that_the_provider_rejects_is_left_out_from_then_on(apis, store):
    sampler = Sampler(apis.model("anthropic"), store.database)
    point = BranchPoint(in_memory(*mid_turn(SIGNED)), 5, Setup(model=sampler.model))
    apis.answers = [failure(400, "messages.1.content.0: Invalid `signature` in `thinking` block")]
    assert sampler.sample(Draw(point.history("full").request())).text == "Done."
    assert (apis.calls, "c2lnbmVk" in json.dumps(apis.body)) == (2, False)
    assert "rejected the recorded reasoning" in sampler.usage().error_causes[0]


def test_a_fed_back_look_up_keeps_the_thinking_that_led_to_it(apis, store):
    sampler = Sampler(apis.model("anthropic"), store.database)
    point = BranchPoint(in_memory(*mid_turn(SIGNED)), 5, Setup(model=sampler.model))
    thought = {"type": "thinking", "thinking": "Again.", "signature": "YWdhaW4="}
    content = [thought, {"type": "tool_use", "id": "t2", "name": "read", "input": {}}]
    apis.answers = [Raw(200, ANSWERS["/messages"] | {"content": content, "stop_reason": "tool_use"})]
    roll_out(sampler, [Rollout(point, point.history("full"), 1)])
    assert apis.body["messages"][-2]["content"][0] == thought


@each_provider
def test_an_encrypted_summary_goes_to_its_own_provider_only(apis, provider):
    summary = {"opaque": True, "encrypted_content": "gAAAsummary"}
    log = in_memory(
        *(event("config", system="Be brief."), user("First", "u"), assistant("Ok.", phase="final_answer")),
        *(event("compaction", context=[{"ref": "u"}, summary]), call("c", "read"), result("c"), user("Next")),
    )
    point = BranchPoint(log, log.last, Setup(model=(model := apis.model(provider))))
    assert point.context.opaque == (provider not in ("chat", "responses"))
    if not point.context.opaque:
        model.complete(point.history("compacted").request())
        items = apis.body["input"]
        assert items[-4] == {"type": "compaction", "encrypted_content": "gAAAsummary"}
        assert [item["type"] for item in items[-3:]] == ["function_call", "function_call_output", "message"]
        assert "First" in str(items[-5])
        assert (json.dumps(apis.body).count("Be brief."), apis.body["store"], point.context.missing) == (
            1,
            False,
            [],
        )
        model.complete(point.history("full").request())  # Through the same API, or that would differ too.
        assert [item["phase"] for item in apis.body["input"] if "phase" in item] == ["final_answer"]


def test_a_call_with_an_encrypted_summary_is_read_like_any_other(apis):
    config = event("config", tools=[READ], params={"reasoning": {"effort": "low"}, "max_tokens": 900})
    summary = event("compaction", context=[{"opaque": True, "encrypted_content": "gAAAsummary"}])
    point = BranchPoint(
        in_memory(config, summary, user("Go")), 3, Setup(model=(model := apis.model("responses")))
    )
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAreasoning"}
    asked = {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "read", "arguments": '{"a": 1}'}
    refusal = responses({"type": "refusal", "refusal": "No."})
    apis.answers = [
        Raw(200, ANSWERS["/responses"] | each) for each in ({"output": [thought, asked]}, refusal)
    ]
    reply = model.complete(request := point.history("compacted").request())
    assert (reply.calls[0].arguments, reply.reasoning, reply.cost > 0) == ({"a": 1}, [ENCRYPTED], True)
    sent = apis.body["tools"][0]["name"], apis.body["reasoning"], apis.body["max_output_tokens"]
    assert sent == ("read", {"effort": "low"}, 900)
    with pytest.raises(NoDecision, match="refused"):
        model.complete(request)
    apis.answers = [failure(429, "Slow down", ("retry-after", "3"))]
    with pytest.raises(RateLimited):
        model.complete(request)
    assert apis.calls == 3


@each_provider
def test_a_search_that_the_provider_ran_goes_back_whole_or_not_at_all(apis, provider):
    point, body = replayed(apis, provider, user("Search."), assistant(SEARCH), user("And?"))
    is_sent = provider.endswith("anthropic")
    assert json.dumps(body).count("srvtoolu_1") == 2 * is_sent
    assert ("server_tool_use" in str(point.context.missing)) != is_sent


@pytest.mark.parametrize(
    ("provider", "answer", "seconds"),
    [
        ("anthropic", failure(529, "Overloaded", ("retry-after", "7")), 7),
        ("chat", failure(503, "Try again", ("retry-after-ms", "2500")), 2.5),
        ("responses", failure(429, "Slow down", ("retry-after", "3")), 3),
        ("bedrock", Raw(429, {"message": "Too many tokens, please wait."}, (("retry-after", "4"),)), 4),
        (
            "gemini",
            Raw(
                429,
                {
                    "error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "31s"}]}
                    | {"message": "Over quota, please check your plan and billing details."}
                },
            ),
            31,
        ),
    ],
)
def test_a_provider_that_asks_for_a_wait_gets_it(apis, provider, answer, seconds):
    apis.answers = [answer]
    with pytest.raises(RateLimited) as raised:
        apis.model(provider).complete(Request(HELLO))
    assert (raised.value.retry_after, apis.calls) == (seconds, 1)


def chat(**message):
    return {"choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}]}


def responses(part):
    return {"output": [ANSWERS["/responses"]["output"][0] | {"content": [part]}]}


@pytest.mark.parametrize(
    ("provider", "path", "fields"),
    [
        ("chat", "/completions", chat(content=None, refusal="I can't help with that.")),
        ("chat", "/completions", chat(content=" \n")),
        ("responses", "/responses", responses({"type": "refusal", "refusal": "No."})),
        ("anthropic", "/messages", {"stop_reason": "refusal"}),
        ("anthropic", "/messages", {"content": []}),
        ("gemini", ":generateContent", {"candidates": [{"finishReason": "SAFETY"}]}),
        ("bedrock", "/converse", {"stopReason": "guardrail_intervened"}),
    ],
)
def test_a_refusal_or_an_empty_reply_is_an_error_and_is_not_stored(apis, store, provider, path, fields):
    apis.answers = [Raw(200, ANSWERS[path] | fields)]
    assert isinstance(Sampler(apis.model(provider), store.database).attempt(Draw(Request(HELLO))), NoDecision)
    assert Sampler(apis.model(provider), store.database).sample(Draw(Request(HELLO))).text == "Done."


@each_provider
def test_any_history_and_parameters_make_a_valid_request(apis, provider):
    need_shared("tools/provider_rules.py")
    chance = random.Random(provider)
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    file = {"type": "file", "file": {"file_data": "data:application/pdf;base64,AAAA"}}
    steps = [
        *([user(content)] for content in ("Go", "", " ", [image], [file], [{"type": "text", "text": ""}])),
        *([assistant(content)] for content in ("Ok", "", [SIGNED], [ENCRYPTED], SEARCH, SEARCH[:1])),
        *([event("message", role=role, content="Mind.")] for role in ("system", "developer")),
        *(
            [call(id, "read"), result(id, said)]
            for id, said in (("c", ""), ("a|b" * 30, [image]), ("", {"a": 1}))
        ),
        [call("c", "my.tool", "free text"), result("c", [{"type": "tool_reference", "tool_name": "x"}])],
    ]
    settings = {
        "temperature": 0.5,
        "top_p": 0.5,
        "top_k": 3,
        "thinking": THINKING,
        "reasoning_effort": "high",
    }
    for _ in range(25):
        params = dict(chance.sample(sorted(settings.items()), 2)) | {
            "max_tokens": chance.choice([99, 2000, 9000])
        }
        events = [each for step in chance.choices(steps, k=chance.randint(1, 6)) for each in step]
        log, model = in_memory(event("config", tools=[READ], params=params), *events), apis.model(provider)
        request = BranchPoint(log, log.last, Setup(model=model)).history("full").request()
        assert broken_rules(apis, model, request) == set(), (params, events)


@each_provider
@pytest.mark.parametrize(
    "file", ["claude-code/tiny-compaction", "codex/pending-approval", "pi/v3-tiny-compaction"]
)
def test_real_sessions_make_valid_requests(apis, provider, file):
    model, (log, *_) = apis.model(provider), read_sessions(need_shared(f"corpus/{file}.jsonl"))
    broken = {place: broken_rules(apis, model, request) for place, request in requests_of(log, model)}
    assert broken
    assert not any(broken.values()), broken
