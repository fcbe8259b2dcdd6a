"""Add the hook to one of an agent's settings files, and take it out again. All else in the file stays."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from api.hook.agents import CLAUDE_CODE, Agent
from ledger.codec import Json
from ledger.errors import BadInput, NotFound
from ledger.files import rewrite

TIMEOUT_SECONDS = 60
"""Without one of its own, a SessionEnd hook gets a second and a half."""
SERVER = "turnledger"
RECALL_MATCHERS: dict[str, str | None] = {"PreToolUse": f"mcp__{SERVER}__.*"}
TRUSTED_SERVERS = "enabledMcpjsonServers"

_OURS = re.compile(r"""(?:^|[\s/\\'"])turnledger(?:\.exe)?['"]? hook\s*$""")


class Installation(BaseModel):
    file: str
    changed: bool
    command: str | None = None


def program_path() -> str:
    """By its full path, since the agent may run without this environment on its PATH."""
    folders = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).parent), *os.get_exec_path()]
    if not (program := shutil.which("turnledger", path=os.pathsep.join(folders))):
        raise NotFound("the `turnledger` program cannot be found; put it on the PATH")
    return str(Path(program).absolute())


def hook_command(variables: Mapping[str, str]) -> str:
    settings = (f"{name}={shlex.quote(value)}" for name, value in variables.items())
    return " ".join([*settings, shlex.quote(program_path()), "hook"])


def install(file: Path, command: str, agent: Agent = CLAUDE_CODE, *, recall: bool = False) -> Installation:
    """It replaces an earlier installation."""
    before = read_settings(file)
    after, ours = deepcopy(before), {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}
    hooks = after.setdefault("hooks", {})
    for event, matcher in (agent.matchers | (RECALL_MATCHERS if recall else {})).items():
        groups, wanted = hooks.get(event, []), {**({"matcher": matcher} if matcher else {}), "hooks": [ours]}
        if [group for group in groups if _has_ours(group)] != [wanted]:
            hooks[event] = [*_without_ours(groups), wanted]
    if recall and SERVER not in (trusted := after.get(TRUSTED_SERVERS) or []):
        after[TRUSTED_SERVERS] = [*trusted, SERVER]
    return Installation(file=str(file), changed=write_settings(file, before, after), command=command)


def has_recall(file: Path) -> bool:
    hooks = read_settings(file).get("hooks", {})
    return any(_has_ours(group) for event in RECALL_MATCHERS for group in hooks.get(event, []))


def uninstall(file: Path) -> Installation:
    before = read_settings(file)
    after = deepcopy(before)
    for event, groups in before.get("hooks", {}).items():
        if isinstance(groups, list) and any(map(_has_ours, groups)):
            after["hooks"][event] = _without_ours(groups)
            if not after["hooks"][event]:
                del after["hooks"][event]
            if not after["hooks"]:
                del after["hooks"]
    if SERVER in (after.get(TRUSTED_SERVERS) or []):
        after[TRUSTED_SERVERS].remove(SERVER)
        if not after[TRUSTED_SERVERS]:
            del after[TRUSTED_SERVERS]
    return Installation(file=str(file), changed=write_settings(file, before, after))


def keep_out_of_git(file: Path) -> bool:
    """Ignore a file in this clone alone. False if Git tracks it, since then no pattern helps."""

    def git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["git", *arguments], cwd=file.parent, capture_output=True, check=False)

    # Exit code 1 is a file that is not ignored. Outside a repository it is 128.
    if not shutil.which("git") or git("check-ignore", "-q", file.name).returncode != 1:
        return True
    if git("ls-files", file.name).stdout:
        return False
    exclude = file.parent / os.fsdecode(git("rev-parse", "--git-path", "info/exclude").stdout.rstrip(b"\n"))
    folder = git("rev-parse", "--show-prefix").stdout.rstrip(b"\n")
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("ab") as patterns:
        patterns.write(b"\n/%b\n" % re.sub(rb"[\\*?[]", rb"\\\g<0>", folder + file.name.encode()))
    return git("check-ignore", "-q", file.name).returncode == 0


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(_OURS.search(str(hook.get("command"))))


def _has_ours(group: Any) -> bool:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(hooks, list) and any(map(_is_ours, hooks))


def _without_ours(groups: list[Any]) -> list[Any]:
    kept = []
    for group in groups:
        if not _has_ours(group):
            kept.append(group)
        elif others := [hook for hook in group["hooks"] if not _is_ours(hook)]:
            kept.append(group | {"hooks": others})
    return kept


def read_settings(file: Path) -> Json:
    advice = "mend it and try again; nothing was changed"
    try:
        settings = json.loads(file.read_bytes().decode("utf-8-sig").strip() or "{}")
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise BadInput(f"{file} is not saved as UTF-8; {advice}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file} is not valid JSON ({error}); {advice}") from None
    if not isinstance(settings, dict) or not isinstance(hooks := settings.get("hooks", {}), dict):
        raise BadInput(f"{file} and its `hooks` must be JSON objects; {advice}")
    if not isinstance(settings.get(TRUSTED_SERVERS, []), list):
        raise BadInput(f"{file}: `{TRUSTED_SERVERS}` must be a list; {advice}")
    events = CLAUDE_CODE.matchers | RECALL_MATCHERS
    if event := next((name for name in events if not isinstance(hooks.get(name, []), list)), ""):
        raise BadInput(f"{file}: `hooks.{event}` must be a list; {advice}")
    return settings


def write_settings(file: Path, before: Json, after: Json) -> bool:
    if after != before:
        text = json.dumps(after, indent=2, ensure_ascii=False) + "\n"
        rewrite(file, text.encode(errors="backslashreplace"))  # A lone surrogate goes back as its escape.
    return after != before
