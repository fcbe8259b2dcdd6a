import json
import shlex
import subprocess
from pathlib import Path

import pytest

from api.hook.install import MATCHERS

THEIRS = {
    "permissions": {"allow": ["Bash(ls *)"]},
    "env": {"NAME": "한글 \ud83d"},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "turnledger check --all"}]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "prompt", "prompt": "Is it safe?"}]}],
    },
}


@pytest.fixture
def file(agent):
    (agent.project / ".claude").mkdir()
    return agent.project / ".claude/settings.json"


def commands(file, event):
    return [
        hook["command"] for group in json.loads(file.read_bytes())["hooks"][event] for hook in group["hooks"]
    ]


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_installing_keeps_what_is_there_and_can_be_repeated_and_undone(cli, file, saved):
    file.write_bytes(saved(json.dumps(THEIRS, indent=4)))
    command = cli("hook", "install", "--json").json["command"]
    assert all(commands(file, event).count(command) == 1 for event in MATCHERS)
    assert commands(file, "Stop")[0] == "turnledger check --all"

    once = file.read_bytes()
    assert "already" in cli("hook", "install").out
    assert file.read_bytes() == once

    assert "Removed" in cli("hook", "uninstall").out
    assert json.loads(file.read_bytes()) == THEIRS
    assert "is not in" in cli("hook", "uninstall").out


def test_a_new_installation_replaces_an_older_one(cli, file):
    old = [{"type": "command", "command": line} for line in ("'/old place/turnledger' hook", "say done")]
    file.write_text(json.dumps({"hooks": {"Stop": [{"hooks": old}]}}))
    cli("hook", "install")
    cli("hook", "install", "--guard", "Pins", "--redact")
    theirs, ours = commands(file, "Stop")
    assert theirs == "say done"
    assert {"TURNLEDGER_GUARD=pins", "TURNLEDGER_REDACT=1"} < set(shlex.split(ours))


def test_the_installed_command_needs_no_environment(agent, cli, file, tmp_path, monkeypatch):
    monkeypatch.setenv("TURNLEDGER_DB", "sqlite:///it's $here/ledger.db")
    cli("pin", "Be brief")
    cli("hook", "install")
    [command] = commands(file, "PreCompact")
    payload, bare = agent.payload("PreCompact", transcript_path=None), {"HOME": str(Path.home())}
    done = subprocess.run(command, shell=True, cwd=tmp_path, env=bare, input=payload, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"- Be brief" in done.stdout


def test_a_database_password_is_not_written(cli, file, monkeypatch):
    monkeypatch.setenv("TURNLEDGER_DB", "postgresql://me:hunter2@localhost/ledger")
    assert "TURNLEDGER_DB" in cli("hook", "install").err
    assert "hunter2" not in file.read_text()


def test_each_scope_has_its_file(agent, cli, tmp_path, monkeypatch):
    def installed(*options):
        file = Path(cli("hook", "install", "--json", *options).json["file"])
        assert commands(file, "Stop")
        cli("hook", "uninstall", *options)
        assert json.loads(file.read_bytes()) == {}
        return file

    assert installed() == agent.project / ".claude/settings.json"
    assert installed("--local") == agent.project / ".claude/settings.local.json"
    assert installed("--user") == tmp_path / "home/.claude/settings.json"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    assert installed("--user") == tmp_path / "elsewhere/settings.json"
    assert cli("hook", "install", "--user", "--local").code == 2


def test_a_linked_file_stays_linked_and_keeps_its_mode(cli, file, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.touch()
    target.chmod(0o640)
    file.symlink_to(target)
    cli("hook", "install")
    assert file.is_symlink()
    assert commands(target, "Stop")
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "raw", [b'{"a": 1,}', b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": {}}}', "{}".encode("utf-16")]
)
@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_settings_that_cannot_be_read_are_left_alone(cli, file, raw, verb):
    file.write_bytes(raw)
    outcome = cli("hook", verb)
    assert (outcome.code, file.read_bytes()) == (2, raw)
    assert "nothing was changed" in outcome.err
