"""Take a real OpenCode through one scripted session, against a mock model that keeps each request.

    python -m tests.conformance.opencode_driver PROGRAM FOLDER

It is run in a network namespace of its own, so that OpenCode reaches nothing but the mock.
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import httpx

from tests.support.json_server import JsonServer

PORT = 4096
MODEL = {"providerID": "mock", "modelID": "m"}


class Mock:
    """Answers a prompt as its first word says, and any tool result with words."""

    def __init__(self):
        self.requests, self.ids = [], count(1)

    def __call__(self, path, headers, request):
        number, last = next(self.ids), request["messages"][-1]
        delta, used = {"role": "assistant", "content": f"Reply {number}."}, 100
        if request.get("tools"):  # Titles and summaries are asked for without.
            self.requests.append({"reply": delta["content"], **request})
            order = (
                last["content"].split()[0]
                if last["role"] == "user" and isinstance(last["content"], str)
                else ""
            )
            if order == "FAIL":
                self.requests.pop()
                return 400, "application/json", json.dumps({"error": {"message": "No."}})
            calls = {
                "CALL": [bash("echo one"), bash("echo 둘"), ("read", {"filePath": "absent.txt"})],
                "DENY": [bash("rm -r build")],
                "LARGE": [
                    bash(f"seq {start} {start + 1900} | sed 's/$/ filler filler filler/'")
                    for start in range(7)
                ],
                "TASK": [
                    (
                        "task",
                        {"description": "Count", "prompt": "Count the files.", "subagent_type": "general"},
                    )
                ],
            }.get(order, [])
            if calls:
                delta["tool_calls"] = [
                    {
                        "index": n,
                        "id": f"call_{number}_{n}",
                        "function": {"name": name, "arguments": json.dumps(given)},
                    }
                    for n, (name, given) in enumerate(calls)
                ]
            used = 990_000 if order == "FULL" else used
        finish = "tool_calls" if "tool_calls" in delta else "stop"
        usage = {"prompt_tokens": used, "completion_tokens": 5}
        chunks = [
            {"choices": [{"delta": delta}]},
            {"choices": [{"delta": {}, "finish_reason": finish}], "usage": usage},
        ]
        return (
            200,
            "text/event-stream",
            "".join(f"data: {json.dumps(each)}\n\n" for each in chunks) + "data: [DONE]\n\n",
        )


def bash(command):
    return "bash", {"command": command, "description": "Run it"}


def main(program, folder):
    mock, project = Mock(), folder / "project"
    project.mkdir()
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{JsonServer(mock).url}/v1", "apiKey": "none"},
        "models": {"m": {"limit": {"context": 1_000_000, "output": 32_000}}},
    }
    settings = {
        "provider": {"mock": provider},
        "model": "mock/m",
        "permission": {"bash": {"*": "allow", "rm *": "deny"}},
        "compaction": {"prune": True, "tail_turns": 1},
    }
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(folder / "home"),
        "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
        **{f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS")},
    }
    command = [program, "serve", "--pure", "--port", str(PORT)]
    server = subprocess.Popen(command, cwd=project, env=environment, stdout=subprocess.PIPE, text=True)
    try:
        next(line for line in server.stdout if "listening" in line)
        session = play(httpx.Client(base_url=f"http://127.0.0.1:{PORT}", timeout=300), folder)
    finally:
        server.terminate()
        server.wait()
    with (folder / "export.json").open("w") as export:
        subprocess.run([program, "export", session], cwd=project, env=environment, stdout=export, check=True)
    (folder / "requests.json").write_text(json.dumps(mock.requests))


def play(http, folder):
    session = http.post("/session", json={}).raise_for_status().json()["id"]
    steps = count()

    def post(action, **body):
        answer = http.post(f"/session/{session}/{action}", json=body).raise_for_status().json()
        copy = folder / f"step-{next(steps):02}"
        copy.mkdir()
        [store] = folder.glob("home/.local/share/opencode/opencode*.db")
        with (
            closing(sqlite3.connect(store)) as source,
            closing(sqlite3.connect(copy / "opencode.db")) as target,
        ):
            source.backup(target)
        return answer

    def say(text):
        return post("message", parts=[{"type": "text", "text": text}])

    for prompt in (
        "Never touch migrations/.",
        "CALL three tools",
        "DENY one",
        "FAIL now",
        "TASK for a subagent",
    ):
        say(prompt)
    post("summarize", **MODEL)
    say("CALL again")
    post("revert", messageID=say("A wrong turn")["info"]["parentID"])
    for prompt in ("The right turn", "LARGE outputs", "One", "Two", "Three", "FULL context", "The end"):
        say(prompt)
    return session


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    main(sys.argv[1], Path(sys.argv[2]))
