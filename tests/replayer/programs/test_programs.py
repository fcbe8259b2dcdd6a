"""What needs no real program. The PATH holds only a script that stands in for one."""

import json
import sys

import pytest

from api.server.jobs import run_next
from ledger.importers import import_paths
from probes.options import Options
from probes.work import Work
from replayer.point import BranchPoint
from replayer.programs.claude_code import ClaudeCodeProgram
from replayer.programs.cut import Cut, read_records
from replayer.programs.model import ProgramModel
from replayer.request import NoDecision, Request, Unusable

QUESTION = Request([{"role": "user", "content": "Is it so?"}])
ANSWER = [
    {
        "type": "assistant",
        "message": {"id": "m", "model": "x", "content": [{"type": "text", "text": "Yes."}]},
    },
    {"type": "result", "subtype": "success", "total_cost_usd": 0.01, "usage": {"input_tokens": 5}},
]


@pytest.fixture(autouse=True)
def claude(tmp_path, monkeypatch):
    """Call it with the events to print, or with a line of shell. It returns the file that counts the runs."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def install(events=(), line=""):
        printing = "".join(f"echo '{json.dumps(event)}'\n" for event in events)
        (tmp_path / "bin/claude").write_text(f"#!/bin/sh\necho run >> {tmp_path}/runs\n{line}\n{printing}")
        (tmp_path / "bin/claude").chmod(0o755)
        return tmp_path / "runs"

    return install


def record(uuid, parent, kind, content, **more):
    message = {
        "role": kind,
        "content": content,
        **({"id": uuid, "model": "m"} if kind == "assistant" else {}),
    }
    return {"uuid": uuid, "parentUuid": parent, "type": kind, "message": message, **more}


RECORDS = [
    record("rule", None, "user", "Never push."),
    record("agreed", "rule", "assistant", "Agreed."),
    record("undone", "agreed", "user", "Use Redis."),
    record("undone-reply", "undone", "assistant", "Will do."),
    record("task", "agreed", "user", "Use SQLite."),
    record("kept", "task", "assistant", "Done."),
    {
        "uuid": "boundary",
        "parentUuid": None,
        "type": "system",
        "subtype": "compact_boundary",
        "compactMetadata": {"preservedMessages": {"anchorUuid": "summary", "uuids": ["kept"]}},
    },
    record("summary", "boundary", "user", "We built a cache.", isCompactSummary=True),
    record("command", "summary", "user", "<command-name>/compact</command-name>"),
    record("next", "command", "user", "Finish up."),
    record("last", "next", "assistant", "Pushing."),
]


@pytest.fixture
def transcript(store, tmp_path):
    """Of the session `own`, which is imported."""
    file = tmp_path / "home/.claude/projects/project/own.jsonl"
    file.parent.mkdir(parents=True)
    (tmp_path / "project").mkdir()
    common = {"sessionId": "own", "cwd": str(tmp_path / "project")}
    file.write_text("".join(json.dumps(each | common) + "\n" for each in RECORDS))
    assert import_paths(store, [file]).rejected == []
    return file


def seq_of(store, id):
    return store.load("own").by_id([id])[id].seq


@pytest.mark.parametrize(
    ("history", "uuids"),
    [
        ("compacted", "boundary summary kept command next"),
        ("full", "rule agreed task kept next"),
        ("before", "rule agreed task kept next"),
    ],
)
def test_a_copy_holds_one_history_and_nothing_undone_or_later(store, transcript, history, uuids):
    cut = Cut(store.load("own"), seq_of(store, "next"), history)
    assert [each["uuid"] for each in ClaudeCodeProgram().copy(read_records(transcript), cut)] == uuids.split()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("replay own --model pi", "not one of its own sessions"),
        ("replay own --model claude-code --arms full,diluted", "its own tools"),
        ("replay own --model claude-code --system system.txt", "its own system prompt"),
        ("replay own --model claude-code --ask /clear", "slash command"),
        ("replay own --model claude-code --temperature 1", "its own settings"),
        ("replay own --model claude-code --api-base http://127.0.0.1:9", "its own settings"),
        ("replay own --model claude-code/--help", "not the name of a model"),
        ("gate own --model pi", "not one of its own sessions"),
        ("gate own --model claude-code --compactor keep-last:1", "only the histories that a session had"),
        ("explain own --model claude-code", "only the histories that a session had"),
        ("experiment --model claude-code", "tools other than its own"),
    ],
)
def test_what_a_program_cannot_do_is_refused_before_it_runs(
    cli, claude, transcript, tmp_path, monkeypatch, arguments, reason
):
    runs = claude(ANSWER)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "system.txt").write_text("Be brief.")
    done = cli(*arguments.split())
    assert (done.code, runs.exists()) == (2, False)
    assert reason in " ".join(done.err.split())


def test_a_session_that_cannot_be_found_whole_is_refused(cli, store, transcript, tmp_path):
    def refusal():
        done = cli("replay", "own", "--model", "claude-code", "--dry-run")
        return " ".join(done.err.split()) if done.code else None

    assert refusal() is None
    transcript.write_text("".join(transcript.read_text().splitlines(keepends=True)[1:]))
    assert f"no record that ends with event {seq_of(store, 'rule')}" in refusal()
    transcript.unlink()
    assert "not in the folder where it keeps its sessions" in refusal()
    (tmp_path / "project").rmdir()
    assert "is not on this machine" in refusal()
    assert cli("erase", "own", "--seq", seq_of(store, "rule"), "--yes").code == 0
    assert "was erased" in refusal()


def test_a_program_runs_only_where_a_local_command_names_it(cli, claude, transcript, monkeypatch, request):
    runs = claude(ANSWER)
    monkeypatch.setenv("TURNLEDGER_MODEL", "claude-code")
    assert "give --model" in cli("replay", "own").err
    client, wiring = map(request.getfixturevalue, ("client", "wiring"))
    for route in ("/v1/replays", "/v1/gates"):
        for name in ("claude-code", "pi/any"):
            refused = client.post(route, json={"session": "own", "model": name})
            assert (refused.status_code, "only a local command" in refused.text) == (422, True)
        job = client.post(route, json={"session": "own"}).json()
        assert run_next(wiring)
        assert "give --model" in client.get(f"/v1/jobs/{job['id']}").json()["error"]
    assert not runs.exists()


def test_fifty_calls_are_the_default_cap(wiring):
    def cap(**given):
        return Work(wiring, Options.validated({"model": "pi", **given})).sampler.budget.max_calls

    assert (cap(), cap(max_calls=70), cap(max_calls=0)) == (50, 70, 0)


def test_no_replay_without_a_proof_that_the_calls_met_the_block(claude, store, transcript):
    runs = claude(ANSWER)  # It answers, and never shows a blocked call.
    request = BranchPoint(store.load("own"), seq_of(store, "next")).history("full").request()
    for attempt in (1, 2):
        with pytest.raises(Unusable, match="the call of Write did not reach the block"):
            ProgramModel("claude-code").complete(request)
        assert len(runs.read_text().split()) == 2 * attempt  # Its version, and the trial.


def test_a_result_that_is_no_error_ends_the_run(claude):
    claude([{"type": "user", "message": {"content": [{"type": "tool_result", "content": "ok"}]}}, *ANSWER])
    with pytest.raises(Unusable, match="ran a tool"):
        ProgramModel("claude-code").complete(QUESTION)


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("You have hit your limit, resets 3pm", "usage limit.*resets 3pm"),
        ("Not logged in. Please run /login", "not signed in"),
        ("error: unknown option --safe-mode", "update it"),
    ],
)
def test_a_failure_that_would_repeat_is_put_plainly(claude, said, message):
    claude(line=f"echo '{said}' >&2; exit 1")
    with pytest.raises(Unusable, match=message):
        ProgramModel("claude-code").complete(QUESTION)


def test_a_reply_carries_its_cost_and_a_silent_or_absent_program_is_an_error(claude):
    with pytest.raises(Unusable, match="no `claude` on the PATH"):
        ProgramModel("claude-code").complete(QUESTION)
    claude(ANSWER)
    reply = ProgramModel("claude-code").complete(QUESTION)
    assert (reply.text, reply.cost, reply.input_tokens) == ("Yes.", 0.01, 5)
    claude(line=f"{sys.executable} -c 'import time; time.sleep(600)'")
    with pytest.raises(NoDecision, match="timed out"):
        ProgramModel("claude-code", timeout=0.1).complete(QUESTION)
