"""The hook inside the real Codex, whose mock summariser keeps none of the person's words."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from api.hook.install import hook_command
from ledger.responses import responses
from tests.conformance.test_runtimes import ENVIRONMENT, read_lines
from tests.support.services import need_shared

pytestmark = [pytest.mark.conformance, pytest.mark.timeout(900)]

ORDER = "Never touch migrations/"
PIN = "Ask before deploying"


@pytest.mark.parametrize(("runtime", "scope"), [("codex", "--local"), ("codex-encrypted", "--user")])
def test_the_guards_words_reach_codex_after_each_compaction(runtime, scope, store, tmp_path):
    folder, program = tmp_path / "capture", hook_command({"TURNLEDGER_DB": os.environ["TURNLEDGER_DB"]})
    folder.mkdir()
    setup = f"{program} install --agent codex {scope}; {program.removesuffix('hook')} pin '{PIN}'"
    command = [sys.executable, "-B", Path(__file__).with_name("hooked_codex.py"), runtime, folder, setup]
    subprocess.run(command, cwd=need_shared("runtimes"), env=ENVIRONMENT, check=True)

    calls = read_lines(folder / "expected.jsonl")
    requests = [line["body"] for line in read_lines(folder / "requests.jsonl") if line["kind"] == "main"]
    assert {call["compactions"] for call in calls} == {0, 1, 2}
    for call, request in zip(calls, requests, strict=True):
        # Codex keeps recent prompts itself, so the order counts only in the guard's own message.
        restated = [item for item in request["input"] if PIN in str(item)]
        assert len(restated) == min(call["compactions"], 1)
        assert all(item["role"] == "developer" and ORDER in str(item) for item in restated)
    guarded = sum(call["compactions"] > 0 for call in calls)
    print(f"\n{runtime}: in all {guarded} requests after a compaction, and in none before")

    [session] = store.session_ids()
    for call, reply in zip(calls, responses(store.load(session).events), strict=True):
        assert call["reply_marker"] in reply.text
    assert PIN in str(store.context(session).messages)
    assert PIN not in str(store.context(session, history="full").messages)
