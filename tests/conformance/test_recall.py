"""Recall inside the real Claude Code and Codex, set up as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from api.hook.install import hook_command
from replayer.request import Reply, ToolCall
from tests.conformance.test_runtimes import ENVIRONMENT, read_lines
from tests.support.programs import Desk
from tests.support.services import need_shared

pytestmark = [pytest.mark.conformance, pytest.mark.timeout(900)]

RECALL = ToolCall(
    name="mcp__turnledger__recall", arguments={"query": "Which port has staging?"}, call_id="toolu_r"
)


@pytest.fixture
def desk(store, tmp_path, monkeypatch):
    desk = Desk("claude-code", tmp_path / "desk", monkeypatch)
    monkeypatch.chdir(desk.project)
    for patience in ("MCP_TIMEOUT", "MCP_CONNECT_TIMEOUT_MS"):  # On a busy machine the server starts slowly.
        monkeypatch.setenv(patience, "120000")
    yield desk
    desk.server.close()


@pytest.mark.parametrize("scope", ["--local", "--user"])
def test_claude_code_finds_the_server_in_the_other_scopes(desk, scope, cli):
    assert cli("hook", "install", "--recall", scope).code == 0
    shown = subprocess.run([desk.program, "mcp", "get", "turnledger"], capture_output=True, text=True).stdout
    assert f"{scope[2:].title()} config" in shown
    assert "Args: mcp" in shown


def test_claude_code_recalls_a_fact_that_the_summary_dropped(desk, cli):
    assert cli("hook", "install", "--recall", "--guard", "off").code == 0

    def say(prompt, *replies):
        waiting = list(replies)
        desk.answer = lambda request: waiting.pop(0) if waiting else Reply(text="Noted.")
        desk.requests.clear()
        resume = ["--continue"] * (desk.config / "projects").exists()
        command = [desk.program, "--print", "--permission-mode", "manual", *resume]
        subprocess.run(command, input=prompt, text=True, check=True, capture_output=True, timeout=200)

    say("Our staging database listens on port 6543.")
    say("Now tidy the README.")
    say("/compact", Reply(text="<summary>The README was tidied.</summary>"))
    say("Connect to staging.", Reply(text="Let me look.", calls=[RECALL]))

    asking, answered = desk.requests
    assert "The README was tidied." in json.dumps(asking)
    assert "6543" not in json.dumps(asking["messages"])
    assert RECALL.name in [tool["name"] for tool in asking["tools"] if not tool.get("defer_loading")]
    result = json.dumps(answered["messages"]).partition('"tool_use_id": "toolu_r"')[2]
    assert "this session:\\n> Our staging database listens on port 6543." in result


def test_codex_is_offered_recall(store, tmp_path):
    folder, program = tmp_path / "capture", hook_command({"TURNLEDGER_DB": os.environ["TURNLEDGER_DB"]})
    folder.mkdir()
    # The server's table is the last. These lines make Codex wait for it, however busy the machine is.
    wait = r"printf 'required = true\nstartup_timeout_sec = 80\n' >> $CODEX_HOME/config.toml"
    setup = f"{program} install --agent codex --recall --user; {wait}"
    command = [sys.executable, "-B", Path(__file__).with_name("hooked_codex.py"), "codex", folder, setup]
    subprocess.run(command, cwd=need_shared("runtimes"), env=ENVIRONMENT, check=True)
    last = [line["body"] for line in read_lines(folder / "requests.jsonl") if line["kind"] == "main"][-1]
    assert "Compaction drops details" in json.dumps(last)
