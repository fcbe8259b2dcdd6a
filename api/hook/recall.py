"""Add the MCP server to an agent's configuration, and take it out again. All else in the file stays."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

from api.hook.agents import CODEX, Agent, Scope
from api.hook.install import SERVER, read_settings, write_settings
from ledger.codec import Json
from ledger.errors import BadInput
from ledger.files import read_text, rewrite

_TABLE = re.compile(rf"(?:\r?\n)?^\[mcp_servers\.{SERVER}[.\]].*\n?(?:[^\[\s#].*\n?)*", re.MULTILINE)


def server_entry(program: str, variables: Mapping[str, str]) -> Json:
    ledger = {name: value for name, value in variables.items() if name == "TURNLEDGER_DB"}
    return {"command": program, "args": ["mcp"], "env": ledger}


def servers_file(agent: Agent, scope: Scope) -> Path:
    if agent is CODEX:
        return agent.settings_file(scope).with_name("config.toml")
    if scope == "project":
        return Path.cwd() / ".mcp.json"
    return Path(os.environ.get(agent.home_variable) or "~").expanduser() / ".claude.json"


def set_server(agent: Agent, scope: Scope, entry: Json | None) -> bool:
    """None removes it. Returns whether the file changed."""
    file = servers_file(agent, scope)
    if agent is CODEX:
        return _set_in_toml(file, entry)
    before = read_settings(file)
    servers = after = deepcopy(before)
    for name in [*(("projects", str(_repository())) if scope == "local" else ()), "mcpServers"]:
        if not isinstance(servers := servers.setdefault(name, {}), dict):
            raise BadInput(f"{file}: `{name}` must be a JSON object; mend it and try again")
    if entry:
        # Or the tools wait behind a search, which an agent that has forgotten has no reason to make.
        servers[SERVER] = {"type": "stdio", **entry, "alwaysLoad": True}
    elif not servers.pop(SERVER, None):
        return False
    return write_settings(file, before, after)


def _repository() -> Path:
    """Claude Code files a project's servers under its main work tree."""
    command = ["git", "rev-parse", "--path-format=absolute", "--git-common-dir"]
    found = subprocess.run(command, capture_output=True, check=False).stdout if shutil.which("git") else b""
    folder = Path(os.fsdecode(found.rstrip(b"\n")))
    return folder.parent if folder.name == ".git" else Path.cwd()


def _set_in_toml(file: Path, entry: Json | None) -> bool:
    """As text, so that comments stay."""
    before = read_text(file) if file.exists() else ""
    after = _TABLE.sub("", before)
    if entry:
        variables = ", ".join(f"{name} = {_toml(value)}" for name, value in entry["env"].items())
        after += (
            f"\n[mcp_servers.{SERVER}]\ncommand = {_toml(entry['command'])}\nargs = {_toml(entry['args'])}\n"
            f'env = {{ {variables} }}\nenv_vars = ["TURNLEDGER_DB", "XDG_DATA_HOME"]\n'
        )
    if after == before:
        return False
    try:
        tomllib.loads(after)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{file} cannot be edited ({error}); use `codex mcp add` or `remove`") from None
    rewrite(file, after.encode())
    return True


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
