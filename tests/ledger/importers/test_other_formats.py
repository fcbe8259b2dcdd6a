import json

import pytest

from ledger.importers import discover, import_paths, read_sessions
from tests.support.transcripts import Claude, Pi, said

TIME = "2026-03-01T10:00:00Z"


@pytest.mark.parametrize(
    ("agent", "record"),
    [
        ("Copilot", {"type": "user.message", "data": {}, "id": "a", "timestamp": TIME, "parentId": None}),
        ("Gemini", {"sessionId": "s", "projectHash": "ab", "messages": [{"type": "user", "content": "Hi"}]}),
        ("Qwen", {"uuid": "u", "sessionId": "s", "type": "user", "message": {"parts": [{"text": "Hi"}]}}),
        ("Droid", {"type": "session_start", "id": "s", "title": "Hi"}),
        ("Cursor", {"role": "user", "message": {"content": [{"type": "text", "text": "Hi"}]}}),
        ("known formats", {"type": "turn", "id": "a", "timestamp": TIME, "parentId": None}),
    ],
)
def test_another_agents_file_is_refused_by_name(agent, record, tmp_path, cli, store):
    (file := tmp_path / "events.jsonl").write_text(json.dumps(record) + "\n")
    for command in ("import", "audit"):
        outcome = cli(command, file)
        assert (outcome.code, agent in outcome.err) == (2, True), outcome.err
    assert store.session_ids() == []


def test_pi_is_discovered_in_the_folders_that_its_settings_name(tmp_path, monkeypatch):
    for name in ("variable", "setting", "home/.pi/agent"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(tmp_path / "variable"))
    (tmp_path / "home/.pi/agent/settings.json").write_text(
        json.dumps({"sessionDir": str(tmp_path / "setting")})
    )
    files = {Pi(name).write(tmp_path / name / "s.jsonl") for name in ("variable", "setting")}
    assert set(discover()) == files


def test_a_session_that_an_earlier_importer_began_goes_on_growing(store, tmp_path):
    file = Claude()
    file.user("<ide_opened_file>a.py</ide_opened_file> P1")
    file.assistant("A1")
    [log] = read_sessions(file.write(tmp_path / "s.jsonl"))
    then = [{"session": "s", "id": each.id, "type": each.type, "data": each.data} for each in log.events]
    then = [each for each in then if each["type"] != "config"]
    then[1]["data"]["origin"] = "runtime"
    store.append(then, importer="claude-code/1")
    for number in "23":
        file.user(f"P{number}")
        receipt = import_paths(store, [file.write(tmp_path / "s.jsonl")])
        assert (receipt.stored, receipt.rejected, receipt.sessions) == (1, [], ["s"])
    assert said(store.load("s"))[1:] == ["A1", "P2", "P3"]
