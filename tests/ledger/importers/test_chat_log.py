import json
import re
import shutil

import pytest

from ledger import Redactor
from ledger.context import build_context
from ledger.errors import BadInput
from ledger.importers import import_paths, read_sessions
from ledger.responses import points
from tests.support.chats import assistant, calls, result, system, user
from tests.support.events import event, record
from tests.support.transcripts import of_type, only_session, said

CALL = {"id": "a", "type": "function", "function": {"name": "ls", "arguments": '{"path":"."}'}}
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "안녕"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": "A"},
    {"role": "assistant", "content": "one"},
    {"role": "assistant", "content": "two"},
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.json"


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(MESSAGES),
        json.dumps(MESSAGES, indent=2).replace("\n", "\r\n"),
        "\ufeff" + json.dumps({"messages": MESSAGES}, indent=2),
        json.dumps([{"messages": MESSAGES}]),
        lines({"messages": MESSAGES}),
        lines(*MESSAGES),
        lines(MESSAGES).replace('"user"', '"User "'),
    ],
    ids=["array", "indented", "object", "array of objects", "line", "message to a line", "capitals"],
)
def test_every_way_to_save_a_conversation_gives_it_back(path, text):
    path.write_bytes(text.encode())
    log = only_session(path)
    assert build_context(log).messages == MESSAGES
    assert len(list(points(log.events))) == 3


def test_an_id_names_the_session_and_others_get_names_of_their_own(path):
    path.write_text(lines({"id": 7, "messages": MESSAGES}, MESSAGES, MESSAGES))
    named, *unnamed = (log.session for log in read_sessions(path))
    path.write_text(lines(MESSAGES[:-1]))
    assert named == "7"
    assert len({*unnamed, only_session(path).session}) == 3
    (copy := path.with_name("copy.json")).write_text(json.dumps(MESSAGES))
    assert only_session(copy).session == unnamed[0]


def test_a_log_of_requests_is_one_session_and_a_reused_id_is_refused(path):
    other = [
        MESSAGES[0],
        {"role": "user", "content": "other"},
        *MESSAGES[2:],
        {"role": "user", "content": "x"},
    ]
    path.write_text(
        lines(*({"id": "c", "messages": messages} for messages in (MESSAGES[:2], MESSAGES, other)))
    )
    rejected = []
    [log] = read_sessions(path, rejected.append)
    assert build_context(log).messages == MESSAGES
    assert [refused.line for refused in rejected] == [3]


def test_a_bad_message_is_named_and_the_rest_is_read(path):
    path.write_text(lines({"messages": [MESSAGES[1], {"role": "narrator"}, MESSAGES[4]]}))
    rejected = []
    [log] = read_sessions(path, rejected.append)
    assert said(log) == ["안녕", "one"]
    assert rejected[0].reason.startswith("messages.1: ")


def test_an_anthropic_log_with_server_side_compaction(path):
    use = {"type": "tool_use", "id": "a", "name": "ls", "input": {}}
    messages = [
        {"role": "user", "content": "go"},
        {"role": "assistant", "content": [{"type": "compaction", "content": None}, use]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "A"}]},
        {
            "role": "assistant",
            "content": [{"type": "compaction", "content": "S"}, {"type": "text", "text": "on"}],
        },
    ]
    system, tools = [{"type": "text", "text": "Be brief."}], [{"name": "ls", "input_schema": {}}]
    path.write_text(lines({"system": system, "tools": tools, "messages": messages}))
    log = only_session(path)
    assert said(log) == ["Be brief.", "S", "on"]
    assert said(log, history="full") == ["Be brief.", "go", "a", "A", "on"]
    assert build_context(log).tools == [{"type": "function", "function": {"name": "ls", "parameters": {}}}]
    assert len(of_type(log, "compaction")) == 1


def test_text_parts_of_the_responses_api_are_read(path):
    path.write_text(lines([{"role": "user", "content": [{"type": "input_text", "text": "go"}]}]))
    assert said(only_session(path)) == ["go"]


@pytest.mark.parametrize(
    ("given", "outcome"),
    [
        ({"input": {"amount": 900}}, {"output": {"type": "error-text", "value": "no"}}),
        ({"args": {"amount": 900}}, {"result": "no", "isError": True}),
    ],
)
def test_the_ai_sdks_calls_and_results_are_read(given, outcome, path):
    ids = {"toolCallId": "a", "toolName": "refund"}
    asked = {"role": "assistant", "content": [{"type": "tool-call", **ids, **given}]}
    answered = {"role": "tool", "content": [{"type": "tool-result", **ids, **outcome}]}
    path.write_text(lines([user("Refund me."), asked, answered]))
    made, got = (event.data for event in only_session(path).events if event.type.startswith("tool_"))
    assert (made["call_id"], made["name"], made["arguments"]) == ("a", "refund", {"amount": 900})
    assert got == {"call_id": "a", "content": "no", "is_error": True}


@pytest.mark.parametrize("kept", [0, 2])
def test_a_log_of_requests_goes_on_through_its_compactions(kept, path, store):
    history, requests = [], []
    for turn in range(8):
        if turn in (3, 6):
            history = [user(f"So far: {turn} turns."), *history[len(history) - kept :]]
        requests.append([system("Be brief."), *history, user(f"u{turn}")])
        history += [user(f"u{turn}"), assistant(f"a{turn}")]
    for length in (4, 8, 8):  # The file grows, and is then read again from its start.
        path.unlink(missing_ok=True)
        path.write_text(lines(*({"id": "c", "messages": each} for each in [*requests[:length], []])))
        assert import_paths(store, [path]).rejected == []
    assert import_paths(store, [shutil.copy(path, path.with_name("copy.jsonl"))]).stored == 0

    [log] = read_sessions(path)
    assert [event.data for event in log.events] == [event.data for event in store.events("c")]
    assert (store.session("c").counts["compaction"], build_context(log).messages) == (2, requests[-1])
    assert [event.body for event in log.events if event.from_human] == [f"u{turn}" for turn in range(8)]


def cached(message):
    return message | {"content": [{"type": "text", "text": message["content"], "cache_control": {}}]}


@pytest.mark.parametrize(
    "line",
    [
        lambda prompt, said: {"messages": [system(prompt), *said]},
        lambda prompt, said: {"system": prompt, "messages": said},
        lambda prompt, said: {"system": prompt, "messages": [*said[:-1], cached(said[-1])]},
    ],
    ids=["system message", "system field", "cache mark"],
)
def test_a_log_of_requests_may_change_its_prompt_and_move_its_cache_mark(line, path, store):
    turns = conversation("c", "u0", "a0", "u1", "a1", "u2", "a2")["messages"]
    logged = {1: turns[:1], 2: turns[:3], 3: turns}  # Only the last has its reply.
    path.write_text(lines(*({"id": "c"} | line(f"Turn {n}.", each) for n, each in logged.items())))
    assert import_paths(store, [path]).rejected == []
    assert [said(store.load("c"), point.at) for point in points(store.events("c"))] == [
        [f"Turn {n}.", *(each["content"] for each in turns[: 2 * n - 1])] for n in (1, 2, 3)
    ]


def test_messages_with_parts_are_read_or_refused(path):
    call = {"type": "tool_call", "id": "c1", "name": "bash", "arguments": {}}
    messages = [
        {"role": "user", "content": "", "parts": [{"type": "text", "content": "u1"}]},
        {"role": "assistant", "parts": [{"type": "text", "text": "a1"}, call]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "ok"}]},
        {"role": "user", "parts": [{"text": "no type"}]},
        {"role": "user", "parts": [{"type": "hologram"}]},
        {"role": "user", "text": "in another field"},
    ]
    path.write_text(lines({"messages": messages}))
    rejected = []
    [log] = read_sessions(path, rejected.append)
    assert build_context(log).messages == [user("u1"), calls("c1", text="a1"), result("c1")]
    assert re.findall(r"messages\.(\d)", rejected[0].reason) == ["3", "4", "5"]


def test_a_system_message_with_clear_at_is_hidden_by_the_next_user_message(path):
    note = system("Hurry.") | {"clear_at": "next_user_message"}
    path.write_text(lines({"messages": [user("u1"), note, assistant("a1"), user("u2"), assistant("a2")]}))
    [log] = read_sessions(path)
    assert [len(build_context(log, point.at).messages) for point in points(log.events)] == [2, 3]


def conversation(id, *texts):
    roles = ("user", "assistant")
    return {"id": id, "messages": [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]}


@pytest.mark.parametrize("intruder", [("Bob", "Hi", "Refund it"), ("Alice", "Hello", "Refund it")])
def test_a_conversation_whose_id_is_anothers_is_refused_whole(store, path, monkeypatch, intruder):
    monkeypatch.setattr("ledger.importers.importing.BATCH_EVENTS", 2)
    path.write_text(lines(conversation(1, "Alice", "Hi"), conversation(2, "Carol")))
    record(store, "3", event("message", **user("recorded")))
    import_paths(store, [path])
    path.write_text(
        lines(conversation(1, *intruder), conversation(2, "Carol", "grown"), conversation(3, "Dan"))
    )
    refused = import_paths(store, [path.rename(path.with_name("later.json"))]).rejected
    assert [(each.line, "another conversation" in each.reason) for each in refused] == [(1, True), (3, True)]
    texts = [[each["content"] for each in store.context(session).messages] for session in "123"]
    assert texts == [["Alice", "Hi"], ["Carol", "grown"], ["recorded"]]


def test_a_file_that_now_holds_another_conversation_adds_nothing(store, path):
    path.write_text(lines(*MESSAGES[:2]))
    [session] = import_paths(store, [path]).sessions
    path.write_text(lines(MESSAGES[0], {"role": "user", "content": "Bob"}, MESSAGES[-1]))
    with pytest.raises(BadInput, match="another conversation"):
        import_paths(store, [path])
    assert store.session(session).counts["message"] == 1


def test_a_conversation_goes_on_growing_when_more_kinds_of_secret_are_known(store, path):
    key = "whsec_" + "a1" * 12
    path.write_text(lines(conversation("c", f"Use {key}")))
    [earlier] = read_sessions(path)
    store.append(
        [{"session": "c", "id": each.id, "type": each.type, "data": each.data} for each in earlier.events],
        importer="chat/1",
    )
    path.write_text(lines(conversation("c", f"Use {key}", f"Using {key}")))
    assert import_paths(store, [path], redact=Redactor().event).rejected == []
    assert store.context("c").messages[1:] == [assistant("Using [REDACTED]")]
