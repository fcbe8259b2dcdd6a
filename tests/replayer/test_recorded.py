"""What a wrapper or an importer recorded reaches the replay, and what it could not record is named."""

import json
import os

import anthropic
import openai
import pytest

from ledger import Recorder
from ledger.importers import import_paths, read_sessions
from ledger.importers.chat_log import ChatLog
from ledger.search import search
from replayer.point import BranchPoint, Setup
from tests.support.events import assistant, event, in_session, user
from tests.support.model import Raw
from tests.support.provider_apis import ANSWERS

THOUGHT = {"type": "thinking", "thinking": "Look.", "signature": "c2lnbmVk"}
HIDDEN = {"type": "redacted_thinking", "data": "aGlkZGVu"}
USE = {"type": "tool_use", "id": "t1", "name": "bash", "input": {"command": "ls"}}
GO = {"role": "user", "content": "Go"}


def last_point(store, model, session="s"):
    log = store.load(session)
    at = max(event.seq for event in log.events if not event.from_model)
    return BranchPoint(log, at, Setup(model=model))


def resent(store, apis, provider, session="s"):
    point = last_point(store, model := apis.model(provider), session)
    model.complete(point.history("compacted").request())
    return apis.body


def converse_with_claude(apis, **last_answer):
    answers = [{"content": [THOUGHT, HIDDEN, USE], "stop_reason": "tool_use"}, last_answer]
    apis.answers = [Raw(200, ANSWERS["/messages"] | each) for each in answers]
    options = {
        "model": "claude-haiku-4-5",
        "max_tokens": 4000,
        "tools": [{"type": "bash_20250124", "name": "bash"}],
    }
    options["thinking"] = {"type": "enabled", "budget_tokens": 2000}
    with Recorder(os.environ["TURNLEDGER_DB"], "s") as log, anthropic.Anthropic(base_url=apis.url) as client:
        create = log.wrap(client.messages.create)
        said = {"role": "assistant", "content": create(messages=[GO], **options).content}
        answer = {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "t1", "content": "a.py"}],
        }
        create(messages=[GO, said, answer], **options)
    return apis.body


def test_a_wrapped_call_to_claude_is_sent_again_as_it_was(apis, store):
    original, again = converse_with_claude(apis), resent(store, apis, "older anthropic")
    assert (
        again["messages"][1]
        == original["messages"][1]
        == {"role": "assistant", "content": [THOUGHT, HIDDEN, USE]}
    )
    assert all(again[name] == original[name] for name in ("tools", "thinking", "max_tokens"))
    point = last_point(store, apis.model("older anthropic"))
    assert (point.context.fidelity, point.provider_changed) == ("exact", False)
    assert ([len([*search(store, text)]) for text in ("Look", THOUGHT["signature"])]) == [1, 0]


def test_clearing_by_the_server_is_known_at_the_point(apis, store):
    converse_with_claude(apis, context_management={"applied_edits": [{"type": "clear_tool_uses_20250919"}]})
    point = last_point(store, apis.model("older anthropic"))
    assert (point.context.fidelity, point.provider_changed) == ("partial", True)
    assert BranchPoint(point.log, point.at - 1).provider_changed


def test_a_wrapped_call_with_an_encrypted_summary_is_sent_again(apis, store):
    summary = {"type": "compaction", "encrypted_content": "gAAAsummary"}
    with Recorder(os.environ["TURNLEDGER_DB"], "s") as log, openai.OpenAI(base_url=apis.url) as client:
        create = log.wrap(client.responses.create)
        create(model="gpt-5.4", input=[GO])
        create(
            model="gpt-5.4", input=[summary, {"role": "user", "content": "Next"}], reasoning={"effort": "low"}
        )
    again = resent(store, apis, "responses")
    assert (again["input"][0], len(again["input"]), again["reasoning"]) == (summary, 2, {"effort": "low"})


def imported(store, tmp_path, *records):
    (file := tmp_path / "session.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    assert import_paths(store, [file]).rejected == []


def test_codexs_effort_phase_and_encrypted_items_are_sent(apis, store, tmp_path):
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    def said(role, text, **more):
        return item(type="message", role=role, content=[{"type": "input_text", "text": text}], **more)

    summary = {"type": "compaction", "encrypted_content": "gAAAsummary"}
    imported(
        *(store, tmp_path, {"type": "session_meta", "payload": {"id": "s"}}, said("user", "First")),
        {"type": "compacted", "payload": {"replacement_history": [summary]}},
        {"type": "turn_context", "payload": {"model": "gpt-5.4", "effort": "xhigh"}},
        item(type="reasoning", summary=[], encrypted_content="gAAAreasoning"),
        *(said("assistant", "Working.", phase="commentary"), said("user", "Next")),
    )
    body = resent(store, apis, "responses")
    assert [each.get("encrypted_content") or each.get("phase") for each in body["input"]] == [
        *("gAAAsummary", "gAAAreasoning", "commentary", None)
    ]
    assert body["reasoning"] == {"effort": "xhigh"}


@pytest.mark.parametrize(("parent", "effort"), [("a1", "low"), ("level", "high")])
def test_pis_thinking_level_follows_the_branch(apis, store, tmp_path, parent, effort):
    def message(id, parent, role):
        said = {"role": role, "content": [{"type": "text", "text": id}]}
        return {"type": "message", "id": id, "parentId": parent, "message": said}

    imported(
        *(store, tmp_path, {"type": "session", "version": 3, "id": "s", "thinkingLevel": "low"}),
        *(message("u1", None, "user"), message("a1", "u1", "assistant")),
        {"type": "thinking_level_change", "id": "level", "parentId": "a1", "thinkingLevel": "high"},
        *(message("u2", parent, "user"), message("a2", "u2", "assistant")),
    )
    assert resent(store, apis, "responses")["reasoning"] == {"effort": effort}


@pytest.mark.parametrize("ask", [None, "And now?"])
def test_events_that_never_arrived_make_every_history_partial(store, ask):
    events = zip(
        (1, 5, 6), in_session("s", user("Go"), assistant("Ok"), event("compaction", summary="s")), strict=True
    )
    store.append([each | {"producer": "p", "n": n} for n, each in events])
    point = BranchPoint(store.load("s"), 3, ask=ask)
    assert (point.gaps, point.context.fidelity, point.history("full").context.fidelity) == (
        3,
        "partial",
        "partial",
    )


def test_a_chat_log_that_was_imported_without_its_signatures_still_grows(store, tmp_path, monkeypatch):
    def log(thought, *more):
        return {"id": "s", "messages": [GO, {"role": "assistant", "content": [thought]}, *more]}

    with monkeypatch.context() as earlier:
        earlier.setattr(ChatLog, "version", 1)
        (tmp_path / "old.jsonl").write_text(json.dumps(log(THOUGHT | {"signature": None})) + "\n")
        store.append(
            [
                {"session": "s", "id": each.id, "type": each.type, "data": each.data}
                for each in read_sessions(tmp_path / "old.jsonl")[0].events
            ],
            importer=ChatLog.importer(),
        )
    imported(store, tmp_path, log(THOUGHT, GO))
    assert [message["role"] for message in store.context("s").messages] == ["user", "assistant", "user"]
