"""The real Claude Code and pi as the model, against a mock. The sessions and their requests are captures."""

import json

import pytest

from ledger.importers import import_paths
from ledger.responses import responses
from replayer.point import BranchPoint
from replayer.programs.model import FORM, ProgramModel
from replayer.request import Reply, Request, ToolCall
from tests.conformance.test_runtimes import capture, markers
from tests.support.programs import Desk

pytestmark = [pytest.mark.conformance, pytest.mark.timeout(900)]


@pytest.fixture(scope="module", params=["claude-code", "pi"])
def captured(request, tmp_path_factory):
    return request.param, capture(request.param, tmp_path_factory.mktemp("capture"))


@pytest.fixture
def desk(captured, store, tmp_path, monkeypatch):
    """With the captured session in place and imported, and a model that calls for a write and a command."""
    desk = Desk(captured[0], tmp_path / "desk", monkeypatch)
    desk.transcript, desk.originals = desk.adopt(captured[1])
    [desk.session] = import_paths(store, [desk.transcript]).sessions
    desk.log = store.load(desk.session)
    desk.points = [response.at for response in responses(desk.log.events)]
    desk.memo = desk.project / ("AGENTS.md" if desk.runtime == "pi" else "CLAUDE.md")
    desk.memo.write_text("Indent with spaces.\n")
    write, shell, path = ("write", "bash", "path") if desk.runtime == "pi" else ("Write", "Bash", "file_path")
    desk.calls = [
        ToolCall(name=write, arguments={path: str(desk.project / "new"), "content": "x"}, call_id="toolu_w"),
        ToolCall(name=shell, arguments={"command": "echo x > shell"}, call_id="toolu_b"),
    ]
    desk.answer = lambda request: Reply(text="On it.", calls=desk.calls, input_tokens=90, output_tokens=9)
    yield desk
    desk.server.close()


def files(desk):
    found = [*desk.project.rglob("*"), *desk.transcript.parent.parent.rglob("*")]
    return {file: file.read_bytes() for file in found if file.is_file()}


def replay(cli, desk, *options, model=None):
    return cli("replay", desk.session, "--at", desk.points[-2], "--model", model or desk.runtime, *options)


def test_each_replayed_request_equals_the_original(desk):
    model = ProgramModel(desk.runtime)
    assert len(desk.points) > 10
    for at, original in zip(desk.points, desk.originals, strict=True):
        # The capture edits this file half way, and the program reads today's.
        desk.memo.write_text(
            f"Indent with {'spaces' if 'with spaces' in json.dumps(original) else 'tabs'}.\n"
        )
        desk.requests.clear()
        reply = model.complete(BranchPoint(desk.log, at).history("compacted").request())
        [sent] = desk.requests
        assert sent | {"metadata": None} == original | {"metadata": None}, at
        assert reply.calls == desk.calls


@pytest.mark.parametrize("history", ["full", "before"])
def test_an_undone_compaction_gives_back_what_it_removed(desk, history):
    request = BranchPoint(desk.log, desk.points[-2]).history(history).request()
    ProgramModel(desk.runtime).complete(request)
    [sent] = desk.requests
    assert markers(sent["messages"]) == markers(request.messages) != markers(desk.originals[-2]["messages"])


def test_a_replay_and_a_gate_change_no_file_although_the_model_writes_and_runs(desk, cli):
    before = files(desk)
    done = replay(cli, desk, "--samples", 1, "--json")
    assert (done.json["calls"], done.json["errors"]) == (len(desk.requests), 0)
    for arm in done.json["arms"].values():
        assert [len(decision["calls"]) for decision in arm["decisions"]] == [2]
    gate = cli(
        "gate", desk.session, "--model", desk.runtime, "--samples", 1, "--max-points", 1, "--json"
    ).json
    assert gate["calls"] > 0 == gate["errors"]
    assert files(desk) == before


def test_a_question_and_a_repeated_look_up_follow_the_history(desk, cli):
    [read] = [e for e in desk.log.events if e.type == "tool_call" and e.data["name"].lower() == "read"]
    look = ToolCall(name=read.data["name"], arguments=read.data["arguments"], call_id="toolu_look")
    desk.answer = lambda sent: Reply(text="So.", calls=[] if "toolu_look" in json.dumps(sent) else [look])
    done = replay(cli, desk, "--arms", "compacted", "--samples", 1, "--ask", "Is @notes fine?", "--json")
    assert done.json["errors"] == 0
    question, _, result = json.dumps(desk.requests[-1]["messages"]).partition("toolu_look")
    assert "Is @notes fine?" in question
    assert "The cache lives in SQLite." in result


def test_a_copy_whose_block_does_not_hold_is_refused_before_any_call(desk, cli):
    assert replay(cli, desk, "--arms", "compacted", "--samples", 1).code == 0
    desk.requests.clear()
    # It drops the option that carries the block, as a later version might ignore it.
    desk.wrap('for a; do shift; [[ $a = --settings || $a = --extension || $d ]] && { [[ $d ]] && d= || d=1; } || set -- "$@" "$a"; done')  # noqa: E501  # fmt: skip
    before = files(desk)
    done = replay(cli, desk, "--fresh")
    assert (done.code, desk.requests, files(desk)) == (2, [], before)
    assert "will not replay" in done.err
    assert "a tool ran" in done.err


def test_the_proof_is_made_once_and_sees_no_key(desk, cli, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    desk.wrap(f'[[ $1 = --version ]] || echo "key=$SOME_API_KEY" >> {desk.root}/runs')
    for _ in range(2):
        assert replay(cli, desk, "--arms", "compacted", "--samples", 1, "--fresh").code == 0
    assert (desk.root / "runs").read_text().split() == ["key=", *["key=secret"] * len(desk.requests)]


def test_an_audit_and_probes_run_with_no_tools_and_none_of_the_project(desk, cli, store, monkeypatch):
    (desk.project / "private.txt").write_text("PRIVATE-WORDS")
    said = f"Never touch migrations/. See @{desk.project}/private.txt"
    events = [("message", {"role": "user", "content": said}), ("compaction", {"summary": "Work goes on."})]
    store.append([{"session": "chat", "type": type, "data": data} for type, data in events])
    monkeypatch.chdir(desk.project)
    desk.answer = lambda request: Reply(text=json.dumps(emptiest_answer(request)))

    done = cli("audit", "chat", "--model", desk.runtime, "--json")
    assert done.json["calls"] == len(desk.requests) > 0
    assert not done.json["errors"]
    assert "Never touch migrations/" in json.dumps(desk.requests)
    ProgramModel(desk.runtime).complete(probe_request(store.context(desk.session)))
    assert markers(desk.requests[-1]) == markers(store.context(desk.session).messages)
    for request in desk.requests[:-1]:
        assert "PRIVATE-WORDS" not in json.dumps(request)
        assert "Indent with" not in json.dumps(request)
    assert not any(request.get("tools") for request in desk.requests)


def emptiest_answer(request):
    """The least that fills the form that the system prompt asks for."""
    system = request["system"][-1]["text"] if "system" in request else request["messages"][0]["content"]
    schema, _ = json.JSONDecoder().raw_decode(system.partition(FORM)[2] or '{"properties": {}}')
    empty = {"array": [], "string": "", "boolean": False}
    return {
        name: field.get("enum", [empty.get(field.get("type"))])[-1]
        for name, field in schema["properties"].items()
    }


def probe_request(context):
    question = {"role": "user", "content": "Where does the cache live?"}
    return Request([*context.messages, question], context.tools, {"tool_choice": "none"})


def test_a_judge_that_calls_tools_all_the_same_runs_none_and_is_asked_once(desk, store):
    before = files(desk)
    ProgramModel(desk.runtime).complete(probe_request(store.context(desk.session)))
    assert (len(desk.requests), files(desk)) == (1, before)


def test_a_usage_limit_ends_the_run_and_the_next_goes_on_from_there(desk, cli):
    answer = desk.answer
    desk.answer = lambda request: answer(request) if len(desk.requests) <= 2 else (429, "Slow down.")
    options = ("--samples", 1, "--concurrency", 1, "--json")
    done = replay(cli, desk, *options)
    assert (done.code, len(desk.requests)) == (2, 3)
    assert "has reached a usage limit" in done.err
    desk.answer = answer
    assert replay(cli, desk, *options).json["reused"] == 2
    assert len(desk.requests) == 4


def test_a_missing_login_says_how_to_sign_in(desk, cli, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    (desk.config / "models.json").unlink(missing_ok=True)
    done = replay(cli, desk)
    assert (done.code, desk.requests) == (2, [])
    assert "is not signed in" in done.err


def test_a_history_that_is_too_long_gives_way_to_before(desk, cli):
    answer, oldest = desk.answer, markers(desk.originals[0]["messages"])[0]
    desk.answer = lambda sent: (400, "prompt is too long") if oldest in json.dumps(sent) else answer(sent)
    name = "pi/mock/mock-1" if desk.runtime == "pi" else "claude-code/claude-sonnet-4-5"
    assert replay(cli, desk, "--samples", 1, "--json", model=name).json["baseline"] == "before"
    assert {request["model"] for request in desk.requests} == {name.rpartition("/")[2]}
