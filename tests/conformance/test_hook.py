"""The hook inside the real Claude Code, whose mock summariser keeps none of the person's words."""

import json
import os
import shlex

import pytest

from api.hook.install import hook_command
from ledger.importers import import_paths
from ledger.responses import responses
from tests.conformance.test_runtimes import capture, markers, read_lines

pytestmark = [
    pytest.mark.conformance,
    pytest.mark.timeout(900),
    pytest.mark.parametrize("runtime", ["claude-code", "claude-code-old"]),
]

ORDER = "Never touch migrations/"
DECISION = "We decided against Redis."


def run(runtime, folder, **variables):
    command = hook_command({"TURNLEDGER_DB": os.environ["TURNLEDGER_DB"], **variables})
    return capture(runtime, folder, "--hook-command", command)


def requests(folder, kind):
    return [
        json.dumps(line["body"]) for line in read_lines(folder / "requests.jsonl") if line["kind"] == kind
    ]


def after_compactions(folder):
    calls = read_lines(folder / "expected.jsonl")
    assert {call["compactions"] for call in calls} == {0, 1, 2}
    return [body for body, call in zip(requests(folder, "main"), calls, strict=True) if call["compactions"]]


def test_the_hook_alone_leaves_the_whole_session_in_the_ledger(runtime, store, tmp_path):
    folder = run(runtime, tmp_path / "capture")
    [transcript] = (folder / "session").glob("*.jsonl")
    log = store.load(transcript.stem)

    calls = read_lines(folder / "expected.jsonl")
    for call, reply in zip(calls, responses(log.events), strict=True):
        assert call["reply_marker"] in reply.text
        assert set(markers(store.context(log.session, reply.at).messages)) == set(call["markers"])
    assert len(store.snapshots(log.session)) == 2
    # Claude Code writes some bookkeeping as it exits, which may be after its last hook.
    assert import_paths(store, [transcript]).rejected == []
    assert {event.type for event in store.events(log.session, after=log.last)} <= {"other"}


def test_a_standing_order_outlasts_both_compactions_only_with_the_guard(runtime, tmp_path):
    guarded = run(runtime, tmp_path / "guarded")
    unguarded = run(runtime, tmp_path / "unguarded", TURNLEDGER_GUARD="off")

    counts = [
        (sum(ORDER in body for body in bodies), len(bodies))
        for bodies in map(after_compactions, (guarded, unguarded))
    ]
    print(f"\n{runtime}: in %d of %d requests with the guard, in %d of %d without" % (*counts[0], *counts[1]))
    assert counts[0][0] == counts[0][1] > counts[1][0]
    assert all("word for word" in body for body in requests(guarded, "compaction"))

    # A loss that is no standing order is shown to the person, once, and never to the model.
    shown = [line.get("output", "") for line in read_lines(guarded / "events.jsonl")]
    assert sum(f"turnledger pin {shlex.quote(DECISION)}" in str(output) for output in shown) == 1
    assert not any(DECISION in body for body in after_compactions(guarded))
