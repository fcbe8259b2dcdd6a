import json
import tomllib
from pathlib import Path

import pytest


@pytest.mark.parametrize("scope", ["--project", "--local", "--user"])
def test_recall_is_added_once_and_removed_and_all_else_stays(agent, cli, scope):
    file = agent.project / ".mcp.json" if scope == "--project" else Path.home() / ".claude.json"
    file.write_text(json.dumps({"theme": "dark", "mcpServers": {"theirs": {"command": "x"}}}))

    def servers():
        whole = json.loads(file.read_bytes())
        assert (whole["theme"], whole["mcpServers"]["theirs"]) == ("dark", {"command": "x"})
        return (whole["projects"][str(agent.project)] if scope == "--local" else whole)["mcpServers"]

    changes = [cli("hook", "install", "--recall", scope, "--json").json for _ in range(2)]
    assert [change["changed"] for change in changes] == [True, False]
    assert servers()["turnledger"]["args"] == ["mcp"]
    assert servers()["turnledger"]["env"]["TURNLEDGER_DB"].endswith("ledger.db")
    assert cli("hook", "uninstall", scope).code == 0
    assert "turnledger" not in servers()
    assert json.loads(Path(changes[0]["file"]).read_bytes()) == {}


def test_installing_again_gives_recall_the_new_options(agent, cli):
    cli("hook", "install", "--recall")
    file = Path(cli("hook", "install", "--redact", "--json").json["file"])
    [group] = json.loads(file.read_bytes())["hooks"]["PreToolUse"]
    assert "TURNLEDGER_REDACT=1" in group["hooks"][0]["command"]


def test_broken_settings_leave_the_servers_alone(agent, cli):
    (agent.project / ".claude").mkdir(exist_ok=True)
    (agent.project / ".claude/settings.json").write_text("{")
    assert cli("hook", "install", "--recall").code == 2
    assert not (agent.project / ".mcp.json").exists()


def test_codex_gets_a_table_and_keeps_its_comments(agent, cli):
    file, theirs = (
        agent.project / ".codex/config.toml",
        '# Mine.\nmodel = "m"\n[mcp_servers.theirs]\ncommand = "x"\n',
    )
    file.parent.mkdir()
    file.write_text(theirs)
    changes = [cli("hook", "install", "--recall", "--agent", "codex", "--json").json for _ in range(2)]
    assert [change["changed"] for change in changes] == [True, False]
    assert tomllib.loads(file.read_text())["mcp_servers"]["turnledger"]["args"] == ["mcp"]
    cli("hook", "uninstall", "--agent", "codex")
    assert file.read_text() == theirs
    file.write_text("broken = ")
    assert (cli("hook", "install", "--recall", "--agent", "codex").code, file.read_text()) == (2, "broken = ")


def test_the_hook_saves_names_the_session_and_allows_only_our_tools(agent, store, saving_here):
    agent.say("Use port 6543.")
    answer = agent.hook("PreToolUse", tool_name="mcp__turnledger__recall", tool_input={"query": "port"})
    assert answer.json["hookSpecificOutput"]["updatedInput"] == {"query": "port", "session": "s"}
    assert store.session_ids() == ["s"]
    for tool in ("Bash", "mcp__other__recall", "mcp__turnledger__erase"):
        assert agent.hook("PreToolUse", tool_name=tool, tool_input={}).out == ""
