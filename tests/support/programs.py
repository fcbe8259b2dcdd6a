"""The real Claude Code and pi, as `capture` installs them, with a home of their own and a mock model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from replayer.programs.mock import event_stream
from replayer.request import Reply
from tests.support.json_server import JsonServer
from tests.support.services import need_shared

ENVIRONMENT = dict(os.environ)
"""As it was before each test got a home of its own, so that the runtimes are installed only once."""
COMMANDS = {"claude-code": "claude", "pi": "pi"}
HELPERS = ("sh", "bash", "git", "env", "cat", "uname", "ls", "sed", "grep")
CAPTURED = "/run/capture"
_INSTALL = (
    "import sys; from agent_runtimes import catalog, install;"
    "print(*install.install(catalog.RUNTIMES[sys.argv[1]], install.cache_folder()), sep='\\n')"
)


def installed(runtime):
    """Node, and the runtime's entry script."""
    command = ["python3", "-B", "-c", _INSTALL, runtime]
    done = subprocess.run(
        command, cwd=need_shared("runtimes"), env=ENVIRONMENT, capture_output=True, text=True, check=True
    )
    return done.stdout.splitlines()


class Desk:
    """A user's machine. `answer(request)` gives the mock's `Reply`, or an HTTP status and a message."""

    def __init__(self, runtime, root: Path, monkeypatch):
        self.runtime, self.root, self.requests = runtime, root, []
        self.answer = lambda request: Reply(text="Done.")
        self.project, self.config, self.bin = (root / name for name in ("project", "config", "bin"))
        for folder in (self.project, self.config, self.bin, root / "home", root / "temp"):
            folder.mkdir(parents=True, exist_ok=True)
        self.server = JsonServer(self._answer)
        self.node, self.script = installed(runtime)
        self.program = self.bin / COMMANDS[runtime.removesuffix("-old")]
        self.wrap("")
        for name in HELPERS:
            (self.bin / name).symlink_to(shutil.which(name, path=os.defpath))
        (self.bin / "node").symlink_to(self.node)
        self._configure(monkeypatch)
        subprocess.run(["git", "init", "-q", "-b", "main"], cwd=self.project, check=True)

    def wrap(self, line):
        """Put a line of bash before the program, such as one that changes its arguments."""
        self.program.write_text(f'#!/bin/bash\n{line}\nexec "{self.node}" "{self.script}" "$@"\n')
        self.program.chmod(0o755)

    def _configure(self, monkeypatch):
        """Nothing of the surrounding environment stays, and the PATH has no other copy of the program."""
        for name in set(os.environ) - {"TURNLEDGER_DB", "TURNLEDGER_NATS", "COLUMNS", "PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        variables = {
            "PATH": self.bin,
            "HOME": self.root / "home",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "CLAUDE_CONFIG_DIR": self.config,
            "CLAUDE_CODE_TMPDIR": self.root / "temp",
            "ANTHROPIC_BASE_URL": self.server.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1,
            "PI_CODING_AGENT_DIR": self.config,
            "PI_OFFLINE": 1,
            "PI_TELEMETRY": 0,
            "DO_NOT_TRACK": 1,
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        if self.program.name == "claude":
            monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
            self.settings({"permissions": {"allow": ["Bash", "Write", "Read"]}})
            return
        models = [{"id": "mock-1", "contextWindow": 128_000, "maxTokens": 4096}]
        mock = {"baseUrl": f"{self.server.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        (self.config / "models.json").write_text(
            json.dumps({"providers": {"mock": mock | {"models": models}}})
        )
        self.settings({"defaultProvider": "mock", "defaultModel": "mock-1"})

    def settings(self, settings):
        (self.config / "settings.json").write_text(json.dumps(settings))

    def moved(self, file):
        """A capture's file, as if the capture had run here."""
        text = file.read_text().replace(CAPTURED, str(self.root))
        return text.replace(_slug(CAPTURED), _slug(self.root))

    def adopt(self, capture: Path):
        """Put a captured session where the program keeps its own. Returns it, and its main requests."""
        [captured] = (capture / "session").glob("*.jsonl")
        folder = "projects" if self.program.name == "claude" else "sessions"
        transcript = self.config / folder / _slug(self.project) / captured.name
        transcript.parent.mkdir(parents=True)
        transcript.write_text(self.moved(captured))
        lines = map(json.loads, self.moved(capture / "requests.jsonl").splitlines())
        return transcript, [line["body"] for line in lines if line["kind"] == "main"]

    def _answer(self, path, headers, request):
        if "count_tokens" in path:
            return 404, "application/json", "{}"
        self.requests.append(request)
        reply = self.answer(request)
        if not isinstance(reply, Reply):
            error = {"type": "error", "error": {"type": "error", "message": reply[1]}}
            return reply[0], "application/json", json.dumps(error)
        stream = _chunks(reply) if "completions" in path else event_stream(reply, request["model"])
        return 200, "text/event-stream", stream


def _slug(path):
    return "".join(char if char.isalnum() else "-" for char in str(path))


def _chunks(reply):
    calls = [
        {"index": index, "id": call["id"], "type": "function", "function": call["function"]}
        for index, call in enumerate(reply.message().get("tool_calls", ()))
    ]
    delta = {"role": "assistant", "content": reply.text, **({"tool_calls": calls} if calls else {})}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    return f"data: {json.dumps({'id': 'chatcmpl', 'choices': [choice], 'usage': usage})}\n\ndata: [DONE]\n\n"
