import json
import shlex
import subprocess
from pathlib import Path

import pytest

from api.hook.agents import CLAUDE_CODE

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
    assert all(commands(file, event).count(command) == 1 for event in CLAUDE_CODE.matchers)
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


def test_codex_gets_the_two_events_that_it_can_use(agent, cli, tmp_path, monkeypatch):
    outcome = cli("hook", "install", "--agent", "Codex")
    file = agent.project / ".codex/hooks.json"
    hooks = json.loads(file.read_text())["hooks"]
    assert {event: group.get("matcher") for event, [group] in hooks.items()} == {
        "SessionStart": "compact",
        "Stop": None,
    }
    assert "/hooks" in outcome.out
    assert "hook uninstall --agent codex" in outcome.out
    assert not (agent.project / ".claude").exists()
    cli("hook", "uninstall", "--agent", "codex")
    assert json.loads(file.read_text()) == {}

    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    written = cli("hook", "install", "--agent", "codex", "--user", "--json").json["file"]
    assert written == str(tmp_path / "codex/hooks.json")


def test_an_agent_without_hooks_is_refused(agent, cli):
    outcome = cli("hook", "install", "--agent", "pi")
    assert (outcome.code, list(agent.project.iterdir())) == (2, [])
    assert "claude-code and codex" in outcome.err


def git(*arguments):
    return subprocess.check_output(["git", *arguments], text=True)


@pytest.mark.parametrize("name", ["claude-code", "codex"])
@pytest.mark.parametrize("folder", [".", "apps/[web] 앱"])
def test_git_ignores_local_settings_and_no_shared_file_changes(agent, cli, monkeypatch, name, folder):
    git("init", "-q")
    exclude = agent.project / ".git/info/exclude"
    exclude.write_text("*.log")
    (agent.project / "a.log").touch()
    (agent.project / folder).mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(agent.project / folder)
    for _ in range(2):
        assert cli("hook", "install", "--local", "--agent", name).err == ""
    assert git("status", "--porcelain") == ""
    assert exclude.read_text().count(".json") == 1


def test_local_settings_that_git_tracks_get_a_warning(agent, cli):
    cli("hook", "install", "--local")
    git("init", "-q")
    git("add", "--force", ".")
    assert "Git tracks" in cli("hook", "install", "--local").err
