"""Each context from OpenCode's store and export, against the request that the real program sent."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ledger.context import build_context
from ledger.importers import import_paths, read_sessions
from ledger.responses import responses
from tests.conformance.test_runtimes import ENVIRONMENT
from tests.support.services import ROOT

pytestmark = [pytest.mark.conformance, pytest.mark.timeout(900)]

VERSION = "1.19.5"
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    cache = Path(ENVIRONMENT.get("RUNTIMES_CACHE") or Path(ENVIRONMENT["HOME"], ".cache/agent-runtimes"))
    installed = cache / f"opencode-{VERSION}"
    if not installed.exists():
        install = ["npm", "install", "--ignore-scripts", "--prefix", installed, f"opencode-ai@{VERSION}"]
        subprocess.run(install, env=ENVIRONMENT, check=True)
    program = min(
        installed.glob("node_modules/opencode-linux-*/bin/opencode"), key=lambda path: len(str(path))
    )
    folder, as_root = tmp_path_factory.mktemp("opencode"), ["--map-root-user"] if os.geteuid() else []
    driver = [sys.executable, "-m", "tests.conformance.opencode_driver", program, folder]
    subprocess.run([*ISOLATED, *as_root, *driver], cwd=ROOT, env={"PATH": "/usr/bin:/usr/sbin"}, check=True)
    return folder


def comparable(messages):
    return [
        (
            message["role"],
            message.get("content") or "",
            message.get("tool_call_id"),
            [
                (call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
                for call in message.get("tool_calls", ())
            ],
        )
        for message in messages
        if message["role"] != "system"
    ]


def compared(run, logs):
    """The replies whose context was found equal to their request."""
    requests = {each["reply"]: each for each in json.loads((run / "requests.json").read_text())}
    replies = [(log, reply) for log in logs for reply in responses(log.events)]
    for log, reply in replies:
        ours = build_context(log, reply.at).messages
        assert comparable(ours) == comparable(requests[reply.text]["messages"]), reply.text
    return {reply.text for _, reply in replies}, set(requests)


def test_a_store_that_is_imported_as_it_changes_gives_every_request(run, store):
    for step in sorted(run.glob("step-*")):
        assert import_paths(store, [step]).rejected == []
    logs = list(map(store.load, store.session_ids()))
    found, sent = compared(run, logs)
    assert found == sent
    main, subagent = sorted(store.sessions(), key=lambda session: session.parent is not None)
    assert subagent.parent == {"session": main.id}
    assert {"compaction": 2, "edit": 1, "rewind": 1, "approval": 1}.items() <= main.counts.items()
    assert import_paths(store, [run / "export.json"]).stored == 0


def test_an_export_gives_the_requests_of_its_session(run):
    found, sent = compared(run, read_sessions(run / "export.json"))
    assert len(sent - found) == 2  # The reverted turn is deleted, and the subagent has a session of its own.


def test_the_store_is_discovered(run, cli, monkeypatch):
    monkeypatch.setenv("HOME", str(run / "home"))
    assert len(cli("import", "--discover", "--json").json["sessions"]) == 2
    assert len(cli("audit", "--since", "1d", "--json").json["compactions"]) == 2
