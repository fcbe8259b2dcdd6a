"""The context before each model call, against the request that a real runtime sent to a recording mock.

Every prompt, reply, call, result and summary of the scripted session carries a marker of its own.
"""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from ledger.importers import import_paths
from ledger.responses import responses
from tests.support.services import need_shared
from tests.support.transcripts import assert_every_context_sendable

pytestmark = [pytest.mark.conformance, pytest.mark.timeout(900)]

RUNTIMES = ("claude-code", "claude-code-old", "codex", "codex-encrypted", "pi", "pi-old")
SEEDS = range(int(os.environ.get("CONFORMANCE_SEEDS", "3")))
MARKER = re.compile(r"MK-[A-Za-z0-9]+")
ENVIRONMENT = dict(os.environ)
"""As it was before each test got a home of its own, so that the runtimes are installed only once."""


def capture(runtime, folder, *options):
    command = [need_shared("runtimes/capture"), runtime, folder, *options]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return folder


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def markers(value):
    return list(dict.fromkeys(MARKER.findall(json.dumps(value))))


def check(runtime, folder: Path, store):
    """Import the session as it grows, compare every call, and return the contexts."""
    [transcript] = (folder / "session").glob("*.jsonl")
    lines, growing = transcript.read_bytes().splitlines(keepends=True), folder / transcript.name
    for length in range(1, len(lines) + 7, 7):
        growing.write_bytes(b"".join(lines[:length]))
        assert import_paths(store, [growing]).rejected == []
    whole = import_paths(store, [transcript])
    assert (whole.stored, whole.rejected) == (0, [])
    [session] = whole.sessions
    log = store.load(session)
    assert_every_context_sendable(log)

    calls, replies, contexts = read_lines(folder / "expected.jsonl"), responses(log.events), []
    assert len(replies) == len(calls) > 10
    for call, reply in zip(calls, replies, strict=True):
        assert call["reply_marker"] in reply.text
        context = store.context(session, reply.at)
        ours, theirs = markers(context.messages), call["markers"]
        if runtime == "claude-code-old":  # It moves attachments, in a way that its file does not record.
            moved = markers(
                [m for m in context.messages if str(m["content"]).startswith("<system-reminder>")]
            )
            assert set(ours) == set(theirs)
            ours, theirs = ([marker for marker in side if marker not in moved] for side in (ours, theirs))
        assert ours == theirs
        assert sum(event.type == "compaction" for event in log.between(1, reply.at)) == call["compactions"]
        assert context.opaque == (runtime == "codex-encrypted" and call["compactions"] > 0)
        contexts.append(context)
    return contexts


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_context_has_the_markers_of_the_real_request(runtime, seed, store, tmp_path):
    folder = capture(runtime, tmp_path / "capture", "--seed", str(seed))
    contexts = check(runtime, folder, store)
    requests = [line["body"] for line in read_lines(folder / "requests.jsonl") if line["kind"] == "main"]
    for context, request in zip(contexts, requests, strict=True):
        if runtime == "claude-code":
            assert context.fidelity == "exact"
            assert context.messages[0]["content"].endswith(request["system"][-1]["text"])
            assert [tool["function"]["name"] for tool in context.tools] == [
                t["name"] for t in request["tools"]
            ]
        elif runtime == "pi":
            assert context.messages[0]["content"] == request["messages"][0]["content"]


@pytest.mark.parametrize("runtime", RUNTIMES[:2])
def test_context_from_a_hook_is_where_the_model_got_it(runtime, store, tmp_path):
    output = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "MK-hook"}}
    hook = f'grep -q \'"source": *"compact"\' && echo {shlex.quote(json.dumps(output))}; true'
    contexts = check(runtime, capture(runtime, tmp_path / "capture", "--hook-command", hook), store)
    assert "MK-hook" in markers(contexts[-1].messages)
