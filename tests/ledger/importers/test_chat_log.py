import json

import pytest

from ledger.context import build_context
from ledger.importers import read_sessions
from ledger.responses import points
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
