"""The coding agents that can run the hook: where each keeps its settings, and which events it is given."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ledger.errors import BadInput

Scope = Literal["project", "local", "user"]


@dataclass(frozen=True)
class Agent:
    title: str
    folder: str
    """Of its settings, in a project and in the user's home."""
    home_variable: str
    file: str
    local_file: str
    matchers: dict[str, str | None]
    starting: str
    """What the person must know before the hook first runs."""

    def settings_file(self, scope: Scope) -> Path:
        if scope == "user":
            return Path(os.environ.get(self.home_variable) or f"~/{self.folder}").expanduser() / self.file
        return Path.cwd() / self.folder / (self.local_file if scope == "local" else self.file)


CLAUDE_CODE = Agent(
    title="Claude Code",
    folder=".claude",
    home_variable="CLAUDE_CONFIG_DIR",
    file="settings.json",
    local_file="settings.local.json",
    matchers={
        "PreCompact": None,
        "SessionStart": "compact",
        "PostCompact": None,
        "UserPromptSubmit": None,
        "Stop": None,
        "SessionEnd": None,
    },
    starting="It runs from Claude Code's next start.",
)
# Codex neither lets a hook speak to its summariser nor shows it the summary.
CODEX = Agent(
    title="Codex",
    folder=".codex",
    home_variable="CODEX_HOME",
    file="hooks.json",
    local_file="hooks.json",
    matchers={"SessionStart": "compact", "Stop": None},
    starting="Codex skips a hook until you trust it: start Codex, type /hooks, and trust both entries.",
)
AGENTS = {"claude-code": CLAUDE_CODE, "codex": CODEX}


def agent_named(name: str) -> Agent:
    if agent := AGENTS.get("-".join(name.lower().replace("_", " ").split())):
        return agent
    raise BadInput(f"--agent: the hook runs in {' and '.join(AGENTS)}; for others, use `import --follow`")
