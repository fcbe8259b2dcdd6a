import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from api.hook import run, saver, saving
from tests.support.services import eventually
from tests.support.transcripts import Claude

ORDER = "Never touch migrations/."
HEAVY = {"typer", "click", "rich", "fastapi", "starlette", "uvicorn", "jinja2", "httpx", "nats"}
HEAVY |= {"litellm", "openai", "scipy", "statsmodels", "numpy", "matplotlib"}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(saving, "WAIT_SECONDS", 200)


def messages(store):
    return sum(session.counts.get("message", 0) for session in store.sessions())


def test_the_transcript_is_stored_when_the_hook_returns(agent, store):
    agent.say("Hello")
    subagent = Claude("s", isSidechain=True, agentId="a1")
    subagent.user("Look around.", uuid="u")
    subagent.write(agent.transcript.with_suffix("") / "subagents/deep/agent-a1.jsonl")
    (agent.project / "api").mkdir()
    (agent.project / "api/__init__.py").write_text("raise SystemExit('the project has its own api')")

    outcome = agent.hook("SessionEnd")
    assert (outcome.out, outcome.err) == ("", "")
    assert {each.id: each.counts["message"] for each in store.sessions()} == {"s": 2, "s.agent-a1": 1}


@pytest.mark.parametrize("event", ["PreCompact", "PostCompact", "Stop", "SessionEnd"])
def test_each_of_these_events_saves_and_a_stop_also_waits_for_late_records(agent, store, monkeypatch, event):
    def write_late(_seconds):
        if len(agent.records) == 1:
            agent.assistant("Late.")
            agent.write(agent.transcript)

    def save_here(transcript, linger=False):
        saver.main(transcript, linger)
        return SimpleNamespace(wait=lambda: True)

    monkeypatch.setattr(saver, "time", SimpleNamespace(sleep=write_late))
    monkeypatch.setattr(run, "Saving", save_here)
    agent.user("Hello")
    agent.hook(event)
    assert messages(store) == (2 if event == "Stop" else 1)


def test_a_locked_ledger_holds_up_neither_the_agent_nor_the_guard(agent, store, monkeypatch):
    monkeypatch.setattr(saving, "WAIT_SECONDS", 0.2)
    agent.say(ORDER)
    with store.database.write():
        assert agent.quotes() == [ORDER]
        assert messages(store) == 0
    eventually(lambda: messages(store) == 2)


def test_a_broken_ledger_is_reported_and_the_guard_still_works(agent, cli, tmp_path):
    cli("pin", "Be brief")
    (tmp_path / "data/ledger.db").write_text("This is no database. " * 50)
    agent.say(ORDER)
    reply = agent.hook("SessionStart", source="compact").json
    assert "this session was not saved: cannot use the database" in reply["systemMessage"]
    assert f"Be brief\nSaid in this session:\n- {ORDER}\n" in reply["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("raw", [b"", b"{", b"[]", b"\xff\x00", b'{"hook_event_name": 5}', b"[" * 100_000])
def test_a_bad_payload_does_not_fail_the_agent(agent, raw):
    outcome = agent.send(raw)
    assert outcome.out == ""
    assert "not a Claude Code hook payload" in outcome.err


@pytest.mark.parametrize("event", ["Stop", "PreCompact", "PostCompact", "SessionEnd", "SomethingNew"])
@pytest.mark.parametrize("path", ["absent.jsonl", ".", "", None, 7, "~nobody-at-all/s.jsonl"])
def test_no_transcript_is_no_fault(agent, event, path):
    outcome = agent.hook(event, transcript_path=path)
    assert (outcome.out, outcome.err) == ("", "")


def test_a_payload_may_have_a_byte_order_mark(agent, cli):
    cli("pin", "Be brief")
    raw = b"\xef\xbb\xbf" + agent.payload("PreCompact", transcript_path=None) + b"\r\n"
    assert "- Be brief" in agent.send(raw).out


@pytest.mark.usefixtures("saving_here")
def test_secrets_can_be_left_out(agent, store, monkeypatch):
    monkeypatch.setenv("TURNLEDGER_REDACT", "1")
    agent.say("My key is ghp_" + "a1" * 18)
    agent.hook("Stop")
    assert store.context("s").messages[0]["content"] == "My key is [REDACTED]"


def test_neither_process_loads_a_web_model_or_statistics_library(agent, store):
    def packages(*arguments, **options):
        command = [sys.executable, "-X", "importtime", "-P", "-m", *arguments]
        lines = subprocess.run(command, capture_output=True, check=True, **options).stderr.splitlines()
        return {line.rpartition(b"|")[2].strip().decode().partition(".")[0] for line in lines}

    agent.say(ORDER)
    compacting = packages("turnledger", "hook", input=agent.payload("PostCompact"))
    saver = packages("turnledger", "--save-transcript", agent.transcript)
    assert "sqlalchemy" in compacting & saver
    assert not HEAVY & (compacting | saver)
    at_each_prompt = packages("turnledger", "hook", input=agent.payload("UserPromptSubmit"))
    assert not {*HEAVY, "sqlalchemy", "pydantic"} & at_each_prompt


def test_the_hook_exits_cleanly_when_nobody_reads_its_output():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "turnledger", "hook"]
    done = subprocess.run(command, input=json.dumps([]).encode(), stdout=writing, stderr=writing, check=False)
    os.close(writing)
    assert done.returncode == 0
