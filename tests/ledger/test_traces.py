"""Spans become one true session, in whatever order they come."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.formats.usage import prompt_tokens
from ledger.importers import import_paths, read_sessions
from ledger.responses import responses
from ledger.store import Store
from ledger.store.rejects import count_rejects
from ledger.store.verify import verify
from ledger.traces import intake
from ledger.traces.otlp import spans_of_json
from ledger.traces.tables import waiting_sessions
from tests.support.chats import assistant, calls, result, system, user
from tests.support.providers import shown
from tests.support.spans import TOOL, TRACE, conversation, export, genai, openinference, span, spans_of

MADE = conversation()


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(intake, "WAIT_SECONDS", 3600)


def send(store, *spans, resource=None):
    return intake.receive_spans(store, spans_of_json(export(list(spans), resource)))


def settle(store):
    for session in waiting_sessions(store.database):
        intake.store_waiting(store, session)


def by_span(store, session="s"):
    found = {int(each.span[1], 16) - 1: each for each in responses(store.events(session)) if each.span}
    return {number: store.context(session, each.at) for number, each in sorted(found.items())}


def assert_true(store, made=MADE, session="s"):
    contexts = by_span(store, session).values()
    expected = [shown({"messages": messages, "tools": [TOOL]}) for messages, _ in made]
    assert [shown(context.model_dump()) for context in contexts] == expected
    assert {(c.fidelity, c.model, c.params["temperature"]) for c in contexts} == {("exact", "m", 0.5)}
    assert len(responses(store.events(session))) == len(made)
    assert verify(store, [session]).ok  # It folds each snapshot again.
    counts = store.session(session).counts
    assert (counts["compaction"], counts.keys() & {"rewind", "edit", "other"}) == (2, set())


@pytest.mark.parametrize("convention", [genai, openinference])
def test_each_context_is_its_spans_input_and_each_message_is_stored_once(convention, any_store):
    for each in spans_of(MADE, convention):
        send(any_store, each)
    assert len(by_span(any_store)) == 8  # Only the compaction that keeps no reply has to wait.
    settle(any_store)
    assert_true(any_store)
    assert sum(event.from_human for event in any_store.events("s")) == 6
    first = responses(any_store.events("s"))[0]
    assert (first.span, prompt_tokens(first.events[0].data["usage"])) == ((TRACE, f"{1:016x}"), 7)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "8"))))
def test_any_order_and_any_repeats_give_the_same_session(seed, store):
    chance, spans = random.Random(seed), spans_of(MADE)
    sent = chance.sample(spans * 2, 2 * len(spans))
    while sent:
        size = chance.randint(1, 3)
        send(store, *sent[:size])
        sent = sent[size:]
    settle(store)
    assert_true(store)
    once = list(store.export("s"))
    send(store, *spans)
    assert (list(store.export("s")), waiting_sessions(store.database)) == (once, [])


def test_waiting_spans_outlive_their_replica_and_replicas_share_a_session(any_store, db_url):
    first, *rest = spans_of(MADE)
    with Store(db_url) as gone:
        send(gone, *rest[6:])
    assert any_store.session_ids() == []
    with Store(db_url) as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(send, [any_store, other] * 4, [*rest[:6], first]))
    intake.store_overdue(any_store)
    assert len(by_span(any_store)) == 8
    settle(any_store)
    assert_true(any_store)


@pytest.mark.parametrize("late", range(len(MADE)))
def test_a_span_that_comes_after_the_wait_leaves_every_context_true(late, store, monkeypatch):
    monkeypatch.setattr(intake, "WAIT_SECONDS", -1)
    spans = spans_of(MADE)
    for each in [*spans[:late], *spans[late + 1 :], spans[late]]:
        send(store, each)
    contexts = by_span(store)
    assert contexts.keys() >= set(range(len(MADE))) - {late}
    for number, context in contexts.items():
        assert shown({"messages": context.messages}) == shown({"messages": MADE[number][0]})
    assert shown({"messages": store.context("s").messages}) == shown(
        {"messages": [*MADE[-1][0], MADE[-1][1]]}
    )
    assert len(responses(store.events("s"))) == len(MADE)
    assert spans[late]["spanId"].encode() in b"".join(store.export("s"))


def test_the_session_agent_and_labels_come_from_attributes(store):
    call = genai([user("hi")], assistant("Hello."))
    resource = {"service.name": "shop", "service.version": "7", "process.command_line": "--key=x"}
    own = {
        "gen_ai.conversation.id": "c",
        "gen_ai.agent.name": "support",
        "tenant": "acme",
        "metadata": '{"a": 1}',
    }
    send(store, span(0, call | own), span(1, call, session=None), resource=resource)
    named, traced = store.session("c"), store.session(TRACE)
    assert (named.agent, traced.agent) == ("support", "shop")
    assert named.labels == {"service.name": "shop", "service.version": "7", "tenant": "acme", "a": 1}


def test_structured_messages_and_other_spans(store):
    call = {
        name: json.loads(v) if "messages" in name else v
        for name, v in genai([user("hi")], assistant("a")).items()
    }
    agent = call | {"gen_ai.operation.name": "invoke_agent"}
    receipt = send(store, span(0, agent), span(1, call), span(2, {"http.method": "GET"}))
    assert (receipt.calls, receipt.refused, receipt.faults) == (1, [], {})
    assert store.context("s").messages == [user("hi"), assistant("a")]


def test_two_instrumentors_of_one_call_give_one_response(store):
    call = [user("hi")], assistant("Hello.")
    for session, order in (("together", [(0, 1)]), ("inner-first", [(1,), (0,)])):
        spans = [
            span(0, genai(*call), session),
            span(1, openinference(*call), session, parentSpanId=f"{1:016x}"),
        ]
        for batch in order:
            send(store, *(spans[at] for at in batch))
        settle(store)
        assert len(responses(store.events(session))) == 1


def test_a_failed_call_and_its_retry(store):
    failed = span(0, genai([user("hi")], None) | {"error.type": "RateLimitError"}, status={"code": 2})
    send(store, failed, span(1, genai([user("hi")], assistant("Hello."))))
    assert [event.type for event in store.events("s")] == ["session", "config", "message", "other", "message"]
    assert by_span(store)[1].fidelity == "exact"


def test_an_agent_inside_a_tool_gets_its_own_session(store):
    asking = calls("c1", task="Count the cats.")
    inner = [system("Research."), user("Count the cats.")]
    made = [
        ([user("hi")], asking),
        (inner, calls("c2")),
        ([*inner, calls("c2"), result("c2")], assistant("Nine.")),
        ([user("hi"), asking, result("c1", "Nine.")], assistant("Nine cats.")),
    ]
    for each in spans_of(made) * 2:
        send(store, each)
    parent, child = store.sessions()
    assert (list(by_span(store)), list(by_span(store, child.id))) == ([0, 3], [1, 2])
    assert (child.parent, parent.counts.get("compaction")) == ({"session": "s", "call_id": "c1"}, None)


@pytest.mark.parametrize("limit", range(45, 700, 37))
def test_truncated_content_is_partial_and_never_taken_for_forgetting(limit, store):
    made = conversation(3, compactions=())
    for number, call in enumerate(made):
        fields = genai(*call)
        is_cut = len(fields["gen_ai.input.messages"]) > limit
        fields["gen_ai.input.messages"] = fields["gen_ai.input.messages"][:limit]
        assert send(store, span(number, fields)).refused == []
        settle(store)
        assert by_span(store)[number].fidelity == ("partial" if is_cut else "exact")
    assert store.session("s").counts.keys().isdisjoint({"compaction", "rewind", "edit"})


def test_dropped_attributes_are_made_good_from_the_raw_request_or_else_are_partial(store):
    messages, reply = MADE[3]
    few = dict([*openinference(messages, reply).items()][:20])
    raw = {
        "input.value": json.dumps({"messages": messages}),
        "output.value": json.dumps({"choices": [{"message": reply}]}),
    }
    send(
        store,
        span(0, few | raw, "raw", droppedAttributesCount=9),
        span(1, few, "bare", droppedAttributesCount=9),
    )
    settle(store)
    assert shown({"messages": by_span(store, "raw")[0].messages}) == shown({"messages": messages})
    assert "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in store.context("bare").missing[0]


def test_a_span_that_the_ledger_fails_on_is_set_aside_alone(store, monkeypatch):
    def failing(tracker, call, started):
        assert tracker.mirror.session != "bad"
        tracker.apply(call)

    monkeypatch.setattr("ledger.tracking.expansion.apply_span", failing)
    call = genai([user("hi")], assistant("Hello."))
    assert len(send(store, span(0, call, "bad"), span(1, call, "good")).refused) == 1
    assert (store.session_ids(), count_rejects(store.database)) == (["good"], 1)


@pytest.mark.parametrize("form", ["lines", "document", "windows"])
def test_import_reads_the_same_from_a_file(form, store, tmp_path):
    spans, file = spans_of(MADE)[::-1], tmp_path / "traces.json"
    text = (
        json.dumps(export(spans), indent=1)
        if form == "document"
        else "".join(json.dumps(export([each])) + "\n" for each in spans)
    )
    file.write_text(text, *(("utf-8-sig", None, "\r\n") if form == "windows" else ()))
    assert import_paths(store, [file]).rejected == []
    assert_true(store)
    assert [event.data for event in read_sessions(file)[0].events] == [
        event.data for event in store.events("s")
    ]
    once = list(store.export("s"))
    send(store, *spans)
    assert list(store.export("s")) == once


def test_the_spellings_of_other_tracers(store):
    call = genai([user("hi")], assistant("Hello."))
    tool = {"type": "function", "name": "bash", "description": "Run it.", "inputSchema": TOOL["parameters"]}
    call["gen_ai.tool.definitions"] = json.dumps([tool])
    call["gen_ai.input.messages"] = call["gen_ai.input.messages"].replace('"user"', '"Human"')
    send(store, span(0, call), resource={"service.name": "unknown_service:node"})
    assert shown(by_span(store)[0].model_dump()) == shown({"messages": [user("hi")], "tools": [TOOL]})
    assert store.session("s").agent is None


def test_an_image_that_the_tracer_hid_leaves_the_rest_of_the_call(store):
    prefix = "llm.input_messages.0.message.contents"
    parts = {
        f"{prefix}.0.message_content.image.image.url": "__REDACTED__",
        f"{prefix}.1.message_content.text": "See?",
    }
    send(store, span(0, openinference([user(None)], assistant("Yes.")) | parts))
    assert (by_span(store)[0].messages, by_span(store)[0].fidelity) == ([user("See?")], "partial")


def test_100_calls_store_at_most_twice_the_conversation(store):
    messages = [(user, assistant)[at % 2](f"m{at} ".ljust(1000, "x")) for at in range(200)]
    send(store, *spans_of([(messages[:at], messages[at]) for at in range(1, 200, 2)]))
    assert store.context("s").messages == messages
    assert sum(map(len, store.export("s"))) <= 2 * 200 * 1000


def mangled(value, chance):
    """The value with one part of it, at any depth and inside JSON strings too, replaced by something odd."""
    if isinstance(value, str) and value.startswith("[{") and chance.random() < 0.9:
        return json.dumps(mangled(json.loads(value), chance))
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        key = chance.choice([*value] if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        value[key] = mangled(value[key], chance)
        return value
    return chance.choice([None, 7, -1, 1e300, True, "", "x\0", "[", [], {}, [7], {"type": 7}, "9" * 30])


@pytest.mark.parametrize("convention", [genai, openinference])
def test_a_mangled_span_is_stored_or_refused_and_never_fails_the_ledger(convention, store, caplog):
    chance = random.Random(0)
    good = [
        span(0, convention(*MADE[3]), session=f"s{n}") for n in range(int(os.environ.get("SEEDS", "8")) * 25)
    ]
    odd = [mangled(each, chance) for each in good[::4]]
    odd += [
        each | {"attributes": mangled(each["attributes"], chance)} for at, each in enumerate(good) if at % 4
    ]
    receipt = send(store, *odd)
    settle(store)
    assert min(receipt.calls, len(receipt.refused)) > 0
    assert (caplog.text, count_rejects(store.database)) == ("", 0)
    assert verify(store, store.session_ids()).ok
