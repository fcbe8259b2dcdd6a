"""The real clients, against a recording mock."""

import asyncio
import inspect
import warnings
from functools import partial

import anthropic
import openai
import pytest

from ledger.responses import responses
from replayer.providers.target import load_litellm
from tests.support.chats import assistant, calls, result, stored, system, user
from tests.support.providers import assert_rebuilt, contexts, shown

KEY = "sk-never-to-be-recorded"
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}


def script(number, request):
    """Calls on odd requests, two of them at times, and text on even ones."""
    made = [("read", {"path": f"파일-{number}-{at}"}) for at in range(1 + number % 3 // 2)] * (number % 2)
    return (None if number % 4 == 1 else f"Reply {number}."), made


class Chat:
    def arguments(self, history):
        tools = [{"type": "function", "function": {"name": "read", "parameters": SCHEMA}}]
        return {"messages": [system("Be brief."), *history], "tools": tools}

    def echo(self, whole, reply):
        message = whole["choices"][0]["message"] if "choices" in whole else self._translated(whole)
        results = [result(call["id"], f"Text of {call['id']}") for call in message.get("tool_calls", ())]
        return [reply.choices[0].message if reply else message, *results], bool(results)

    def _translated(self, whole):
        said = assistant("".join(block.get("text", "") for block in whole["content"]) or None)
        uses = [block for block in whole["content"] if block["type"] == "tool_use"]
        made = [calls(use["id"], name=use["name"], **use["input"])["tool_calls"][0] for use in uses]
        return said | ({"tool_calls": made} if made else {})


class Messages:
    def arguments(self, history):
        prompt = [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
        tools = [{"name": "read", "input_schema": SCHEMA}]
        return {"system": prompt, "messages": history, "tools": tools, "max_tokens": 100}

    def echo(self, whole, reply):
        ids = [block["id"] for block in whole["content"] if block["type"] == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": id, "content": f"Text of {id}"} for id in ids]
        said = {"role": "assistant", "content": reply.content if reply else whole["content"]}
        return [said, *([user(results)] if ids else [])], bool(ids)


class Responses:
    def arguments(self, history):
        tools = [{"type": "function", "name": "read", "parameters": SCHEMA}]
        return {"instructions": "Be brief.", "input": history, "tools": tools}

    def echo(self, whole, reply):
        ids = [item["call_id"] for item in whole["output"] if item["type"] == "function_call"]
        results = [{"type": "function_call_output", "call_id": id, "output": f"Text of {id}"} for id in ids]
        return [*(reply.output if reply else whole["output"]), *results], bool(ids)


def function_of(name, providers, asynchronous):
    if name.startswith("litellm"):
        function = load_litellm().acompletion if asynchronous else load_litellm().completion
        model, base = ("anthropic/m", providers.root) if "anthropic" in name else ("openai/m", providers.base)
        return partial(function, model=model, api_base=base, api_key=KEY), Chat()
    if name == "anthropic":
        kind = anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic
        client = kind(base_url=providers.root, api_key=KEY, max_retries=0)
        return partial(client.beta.messages.create, model="m"), Messages()
    client = (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(api_key=KEY, max_retries=0)
    if name == "responses":
        return partial(client.responses.create, model="m"), Responses()
    return partial(client.chat.completions.create, model="m"), Chat()


async def take_turn(create, form, providers, history, stream):
    answer, wholes = providers.answer, []
    providers.answer = lambda *request: wholes.append(answer(*request)) or wholes[-1]
    called = True
    while called:
        reply = create(**form.arguments(history), stream=stream)
        reply = await reply if (waits := inspect.isawaitable(reply)) else reply
        if stream:
            assert [chunk async for chunk in reply] if waits else list(reply)
        added, called = form.echo(wholes[-1][0], None if stream else reply)
        history += added
    providers.answer = answer


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])
@pytest.mark.parametrize("name", ["litellm", "litellm-anthropic", "openai", "responses", "anthropic"])
def test_each_context_equals_its_request_through_two_compactions(
    name, asynchronous, stream, providers, log, store, caplog
):
    providers.script = script
    function, form = function_of(name, providers, asynchronous)
    create = log.wrap(function)

    async def converse():
        history, last_turn = [], 0
        for turn in range(6):
            if turn in (2, 4):
                history = [user(f"Up to turn {turn} we read files."), *history[last_turn:]]
            last_turn = len(history)
            history.append(user(f"Prompt {turn}"))
            await take_turn(create, form, providers, history, stream)

    asyncio.run(converse())

    rebuilt = assert_rebuilt(store, log, providers.requests)
    assert [context.fidelity for context in rebuilt] == ["exact"] * 12
    counts = store.session("s").counts
    assert (counts["compaction"], counts["config"], counts["tool_call"]) == (2, 1, 8)
    assert not counts.keys() & {"edit", "rewind"}
    assert sum(event.from_human for event in store.events("s")) == 6
    assert KEY.encode() not in b"".join(store.export("s"))
    assert "not recorded" not in caplog.text


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("name", ["anthropic", "litellm-anthropic"])
def test_a_compaction_block_replaces_what_the_client_goes_on_sending(name, stream, providers, log, store):
    function, form = function_of(name, providers, False)
    create, history = log.wrap(function), []
    for turn in range(5):
        summary = providers.summary = f"Gist of {turn} turns" if turn in (1, 3) else None
        history.append(user(f"Prompt {turn}"))
        reply = create(**form.arguments(history), stream=stream)
        list(reply)
        blocks = [{"type": "compaction", "content": summary}] if summary else []
        text = f"Reply {turn + 1}."
        history.append(
            {"role": "assistant", "content": [*blocks, {"type": "text", "text": text}]}
            if name == "anthropic"
            else {
                "role": "assistant",
                "content": text,
                "provider_specific_fields": {"compaction_blocks": blocks},
            }
        )

    rebuilt = contexts(store, log)
    assert [message["content"] for message in rebuilt[3].messages[1:]] == ["Gist of 3 turns"]
    assert [message["role"] for message in rebuilt[4].messages] == ["system", "user", "assistant", "user"]
    assert [context.fidelity for context in rebuilt] == ["exact", "reconstructed"] * 2 + ["exact"]
    assert [event.data["trigger"] for event in stored(store, log, "compaction")] == ["server"] * 2


def test_previous_response_id_continues_or_branches_from_that_response(providers, log, store):
    create = log.wrap(openai.OpenAI().responses.create)
    first = create(model="m", input="one")
    create(model="m", input="two", previous_response_id=first.id)
    create(model="m", input="two again", previous_response_id=first.id)
    create(model="m", input="elsewhere", previous_response_id="resp_unknown")

    _, second, branch, unknown = contexts(store, log)
    assert [message["role"] for message in second.messages] == ["user", "assistant", "user"]
    assert (branch.messages[:2], branch.messages[2:]) == (second.messages[:2], [user("two again")])
    assert (second.fidelity, branch.fidelity, unknown.fidelity) == ("exact", "exact", "partial")


def test_an_error_reaches_the_caller_and_its_text_stays_out_of_the_ledger(providers, log, store):
    create = log.wrap(openai.OpenAI(api_key=KEY, max_retries=0).chat.completions.create)
    server = {"type": "mcp", "server_label": "docs", "authorization": KEY, "headers": {"X-Key": KEY}}
    request = {"model": "m", "messages": [user("hi")], "tools": [server], "extra_headers": {"X-Key": KEY}}
    providers.status = 401
    with pytest.raises(openai.AuthenticationError, match=KEY):
        create(**request, temperature=openai.omit)
    providers.status = 200
    create(**request)

    events = stored(store, log)
    assert [event.type for event in events] == ["config", "message", "other", "message"]
    assert events[2].data == {"model_error": "AuthenticationError", "status": 401}
    assert KEY.encode() not in b"".join(store.export("s"))


def test_the_caller_gets_the_same_replies_and_no_warnings(providers, log):
    providers.script = lambda number, request: ("Hello there.", [("read", {"path": "a"})])
    bare = openai.OpenAI().chat.completions.create
    request = {"model": "m", "messages": [user("hi")], "stream_options": {"include_usage": True}}
    expected = [chunk.model_dump() for chunk in bare(**request, stream=True)]
    providers.requests.clear()
    completion = log.wrap(load_litellm().completion)

    with log.wrap(bare)(**request, stream=True) as stream:
        assert isinstance(stream, openai.Stream)
        assert stream.response.status_code == 200
        assert [chunk.model_dump() for chunk in stream] == expected
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert isinstance(completion("openai/m", [user("hi")]), load_litellm().ModelResponse)
    assert inspect.iscoroutinefunction(log.wrap(openai.AsyncOpenAI().chat.completions.create))
    assert inspect.signature(completion) == inspect.signature(load_litellm().completion)


@pytest.mark.parametrize("closed", [True, False])
def test_a_stream_that_is_given_up_is_recorded_as_aborted(closed, providers, log, store):
    create = log.wrap(openai.OpenAI().chat.completions.create)
    stream = create(model="m", messages=[user("one")], stream=True)
    next(stream), next(stream)
    if closed:
        stream.close()
    list(create(model="m", messages=[user("one"), user("two")], stream=True))

    assert_rebuilt(store, log, providers.requests[1:])
    said = [(response.text, response.status) for response in responses(store.events("s"))]
    assert said == [("Repl", "aborted"), ("Reply 2.", None)]
    assert "compaction" not in store.session("s").counts


def test_a_stream_is_recorded_with_its_usage_as_soon_as_it_is_complete(providers, log, store):
    create = log.wrap(openai.OpenAI().chat.completions.create)
    stream = create(
        model="m", messages=iter([user("hi")]), stream=True, stream_options={"include_usage": True}
    )
    next(chunk for chunk in stream if chunk.usage)

    assert stored(store, log)[-1].data["usage"]["prompt_tokens"] == 7
    assert_rebuilt(store, log, providers.requests)


def test_calls_that_overlap_each_keep_their_own_context(providers, log, store):
    providers.script = lambda number, request: (f"About {request['messages'][0]['content']}", [])
    create = log.wrap(openai.AsyncOpenAI().chat.completions.create)

    async def together():
        await asyncio.gather(*(create(model="m", messages=[user(f"topic {n}")]) for n in range(5)))

    asyncio.run(together())

    asked = [[message["content"] for message in context.messages] for context in contexts(store, log)]
    assert asked == [[response.text.removeprefix("About ")] for response in responses(store.events("s"))]
    assert len(asked) == 5


def test_the_stream_helpers_are_recorded_when_their_block_ends(providers, log, store):
    messages = anthropic.Anthropic(base_url=providers.root, api_key=KEY).messages
    with log.wrap(messages.stream)(model="m", max_tokens=9, messages=[user("one")]) as stream:
        history = [user("one"), assistant("".join(stream.text_stream)), user("two")]

    async def go_on():
        async with log.wrap(openai.AsyncOpenAI().chat.completions.stream)(
            model="m", messages=history
        ) as stream:
            await stream.until_done()

    asyncio.run(go_on())

    assert_rebuilt(store, log, providers.requests)
    assert [response.text for response in responses(store.events("s"))] == ["Reply 1.", "Reply 2."]


def test_a_stream_that_breaks_keeps_what_came_and_raises_the_same_error(log, store):
    def broken(**request):
        yield {"choices": [{"delta": {"content": "Half"}}]}
        raise ConnectionResetError

    with pytest.raises(ConnectionResetError):
        list(log.wrap(broken)(messages=[user("hi")]))

    _, reply, failure = stored(store, log)
    assert (reply.data["content"], reply.data["status"]) == ("Half", "error")
    assert failure.data == {"model_error": "ConnectionResetError"}


def test_a_context_that_the_server_edited_is_partial(log, store):
    reply = {"role": "assistant", "content": [{"type": "text", "text": "ok"}]}
    edits = {"context_management": {"applied_edits": [{"cleared_tool_uses": 3}]}}
    log.wrap(lambda **request: reply | edits)(messages=[user("hi")], tool_choice={"type": "any"})

    (context,) = contexts(store, log)
    assert (context.fidelity, context.params) == ("partial", {"tool_choice": "required"})


def test_a_reply_that_is_only_a_summary_compacts_once_the_client_has_chosen_what_to_keep(log, store):
    summary = {"type": "compaction", "content": "Gist"}
    replies = iter([[{"type": "text", "text": "a1"}], [summary], [{"type": "text", "text": "a2"}]])
    create = log.wrap(lambda **request: assistant(next(replies)))
    history = [user("u1"), assistant(create(messages=[user("u1")])["content"]), user("u2")]
    create(messages=history)
    create(messages=[assistant([summary]), *history[1:]])

    kept = [event.id for event in stored(store, log, "message")[1:3]]
    assert [event.data for event in stored(store, log, "compaction")] == [{"summary": "Gist", "keep": kept}]


def test_an_encrypted_summary_in_a_reply_replaces_what_came_before_it(log, store):
    sealed = {"type": "compaction", "encrypted_content": "sealed"}
    replies = iter([[sealed, assistant("a1")], [assistant("a2")]])
    create = log.wrap(lambda **request: {"output": next(replies)})
    create(input=[user("u1"), *create(input="u1")["output"], user("u2")])

    last = contexts(store, log)[-1]
    assert (last.messages, last.opaque) == ([assistant("a1"), user("u2")], True)
    assert len(stored(store, log, "compaction")) == 1


@pytest.mark.parametrize("recorded", [True, False])
def test_an_anthropic_thread_continues_from_its_previous_message(recorded, providers, log, store):
    create = anthropic.Anthropic(base_url=providers.root, api_key="test").beta.messages.create
    common = {"model": "m", "max_tokens": 9}
    first = (log.wrap(create) if recorded else create)(
        **common, system="Be brief.", messages=[{"role": "user", "content": "u1"}], thread={"type": "create"}
    )
    thread = {"type": "continue", "previous_message_id": first.id}
    log.wrap(create)(**common, messages=[{"role": "user", "content": "u2"}], thread=thread)

    context = contexts(store, log)[-1]
    earlier = [("system", "Be brief."), ("user", "u1"), ("assistant", "Reply 1.")] if recorded else []
    assert shown(context.model_dump()) == [*earlier, ("user", "u2")]
    assert (context.fidelity, context.compaction) == ("exact" if recorded else "partial", None)
