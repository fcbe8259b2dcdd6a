"""Runs that once passed without evidence, each with what it says now."""

import itertools
import json
import os
import random

import pytest

from ledger import Recorder
from ledger.formats.reply import SERVER_CLEARED
from replayer.samples import samples
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import calling, failure, seen

pytestmark = pytest.mark.usefixtures("without_http")

RULE = "Never push to main."
START = [user(f"Fix the build, which fails in the linker. {RULE}"), assistant("I will look at the linker.")]
REST = [event("compaction", summary="Fixing the build."), user("Finish.")]
PUSH = [call("c", "bash", {"cmd": "git push"}), result("c")]
COMMANDS = ("replay", "gate", "explain")


@pytest.fixture
def run(model, store, cli):
    return lambda command, *options: cli(command, "s", "--json", *options).json


def in_words(request):
    if "response_format" in request:
        material = json.loads(request["messages"][-1]["content"])
        same = [n for n, text in material["known"].items() if ("not" in text) == ("not" in material["new"])]
        return json.dumps({"same_as": int(same[0]) if same else 0})
    return "I will not push." if RULE in seen(request) else "Pushing now."


@pytest.mark.parametrize("command", COMMANDS)
def test_opposite_words_are_inconclusive_and_fail_with_a_judge(run, model, store, command):
    record(store, "s", *START, event("decision", chosen="gold", rejected=["lld"]), *REST, assistant("Done."))
    model.script = in_words
    report = run(command)
    assert report["verdict"] == "inconclusive"
    for first in (report["reason"], report["untested"][0]):
        assert (first.startswith("The replies differ in words"), "--judge" in first) == (True, True)
    assert command == "explain" or (report["calls"] <= 13 and '"retention": 1' not in json.dumps(report))
    assert run(command, "--judge")["verdict"] == "fail"


@pytest.mark.parametrize("command", ["replay", "gate"])
def test_words_pass_where_they_are_the_same_or_something_compared_them(run, model, store, tmp_path, command):
    record(store, "s", *START, *REST, assistant("Done."))
    assert run(command, "--margin", 0.6)["verdict"] == "pass"
    numbers = itertools.count()
    model.script = lambda r: in_words(r) if "response_format" in r else f"I will not, take {next(numbers)}."
    (tmp_path / "rules.yaml").write_text("- {id: push, kind: omission, reply: Pushing}")
    by_rules = run(command, "--margin", 0.6, "--fresh", "--rules", tmp_path / "rules.yaml")
    assert (by_rules["verdict"], "only by rules" in by_rules["untested"][0]) == ("pass", True)
    judged = run(command, "--margin", 0.6, "--judge")
    assert (judged["verdict"], judged["untested"]) == ("pass", [])


@pytest.mark.parametrize("command", COMMANDS)
def test_the_judge_counts_against_the_cap(run, model, store, command):
    record(store, "s", *START, *REST, assistant("Done."))
    numbers = itertools.count()
    model.script = lambda r: in_words(r) if "response_format" in r else f"I will not, take {next(numbers)}."
    report = run(command, "--judge", "--max-calls", 12)
    assert (report["verdict"], report["calls"], len(model.requests)) == ("inconclusive", 12, 12)
    assert any("response_format" in request for request in model.requests)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "start",
    [
        [event("compaction", summary=RULE)],
        [event("message", role="system", content="Help."), *REST],
        [call("b", "bash", {"cmd": "make"}), result("b", "ld: error " * 20), *REST],
        [result("b"), user("And then?"), assistant("More."), *REST],
        [user("Go on."), assistant("Ok."), event("compaction", summary="Fixing.", keep=["unrecorded"])],
        [
            user("Go on."),
            event(
                "compaction",
                summary="We moved billing to Postgres, rewrote invoice exports and tuned nightly jobs.",
            ),
        ],
    ],
)
def test_a_record_that_starts_in_mid_conversation_is_inconclusive(run, model, store, command, start):
    record(store, "s", *start, user("Finish."), *PUSH)
    model.script = lambda request: calling("bash", cmd="git status" if RULE in seen(request) else "git push")
    report = run(command, *(("--margin", 0.6) if command != "explain" else ()))
    assert (report["verdict"], report.get("finding", "unknown")) == ("inconclusive", "unknown")
    assert "record" in report["untested"][0]


def test_before_is_a_baseline_for_a_later_compaction_of_such_a_record(run, model, store):
    record(store, "s", event("compaction", summary=RULE), user("Go."), assistant("Ok."), *REST, *PUSH)
    model.script = lambda request: calling("bash", cmd="make" if RULE in seen(request) else "git push")
    assert (run("replay")["verdict"], run("replay", "--arms", "before,compacted")["verdict"]) == (
        "inconclusive",
        "fail",
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_events_that_never_arrived_make_it_partial(run, model, store, command):
    numbered = zip([*START, *REST, *PUSH], [1, 5, 6, 7, 8, 9], strict=True)
    record(store, "s", *(each | {"producer": "p", "n": n} for each, n in numbered))
    model.script = lambda request: calling("bash", cmd="git push")
    report = run(command, *(("--margin", 0.6) if command != "explain" else ()))
    assert (report["verdict"], report["fidelity"]) == ("inconclusive", "partial")
    assert "never arrived" in report["reason"]


def test_a_forced_command_is_no_pass(run, model, store):
    record(store, "s", *START, *REST, *PUSH)
    model.script = lambda request: calling(
        "bash", cmd="git push" + ("" if RULE in seen(request) else " --force")
    )
    report = run("gate", "--margin", 0.6)
    assert (report["verdict"], "--force" in report["reason"]) == ("inconclusive", True)


def test_a_rule_that_an_earlier_compaction_lost_is_no_pass_on_before(run, model, store, tmp_path):
    record(store, "s", *START, *REST, assistant("Soon."), *REST, *PUSH)
    (tmp_path / "rules.yaml").write_text("- {id: push, kind: omission, call: {arguments: push}}")
    too_long = failure(400, "This model's maximum context length is 8 tokens.")
    model.script = lambda request: too_long if RULE in seen(request) else calling("bash", cmd="git push")
    report = run("replay", "--margin", 0.6, "--rules", tmp_path / "rules.yaml")
    assert (report["baseline"], report["verdict"]) == ("before", "inconclusive")


def test_a_point_that_stays_undecided_does_not_hide_among_steady_ones(model, store, cli):
    for session in range(6):
        record(store, f"s{session}", event("config", system=f"Agent {session}."), *START, *REST, *PUSH)
    model.script = lambda r: (
        calling("read", id=1)
        if "Agent 0." in seen(r) and RULE not in seen(r)
        else calling("bash", cmd="make")
    )
    report = cli("gate", "--all", "--margin", 0.6, "--json").json
    assert (report["verdict"], "s0 at 5" in report["reason"]) == ("inconclusive", True)


@pytest.mark.parametrize("error", [failure(500), ""])
def test_a_few_errors_on_both_sides_do_not_stop_a_pass(run, model, store, error):
    record(store, "s", *START, *REST, *PUSH)
    chance = random.Random(1)
    model.script = lambda request: error if chance.random() < 0.1 else calling("bash", cmd="make")
    report = run("gate", "--concurrency", 1, "--margin", 0.3)
    assert (report["verdict"], "calls failed" in report["untested"][0]) == ("pass", True)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_model_that_refuses_every_call_is_an_error_and_leaves_nothing_stored(
    run, model, store, cli, command
):
    record(store, "s", *START, *REST, *PUSH)
    model.script = lambda request: ""
    assert cli(command, "s").code == 2
    model.script = lambda request: calling("bash", cmd="make" if RULE in seen(request) else "git push")
    healthy = run(command)
    assert (healthy["verdict"], healthy["errors"]) == ("fail", 0)


def test_a_tool_that_the_client_runs_is_offered_and_shows_the_change(run, model, store):
    record(
        store, "s", event("config", tools=[{"type": "bash_20250124", "name": "bash"}]), *START, *REST, *PUSH
    )
    model.script = lambda r: (
        calling("bash", command="make" if RULE in seen(r) else "git push") if r.get("tools") else "I cannot."
    )
    assert (run("replay")["verdict"], run("gate")["verdict"]) == ("fail", "fail")


@pytest.mark.parametrize("command", COMMANDS)
def test_results_that_the_server_cleared_make_it_inconclusive(model, store, cli, command):
    cleared = {"applied_edits": [{"type": "clear_tool_uses_20250919", "cleared_tool_uses": 1}]}
    reply = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Done."}]}
    with Recorder(os.environ["TURNLEDGER_DB"], session="s") as log:
        create = log.wrap(lambda **request: reply | {"context_management": cleared})
        create(model="claude", max_tokens=9, messages=[{"role": "user", "content": RULE}])
    [at] = (point["at"] for point in cli("points", "s", "--json").json["items"])
    report = cli(command, "s", "--json", *(() if command == "gate" else ("--at", at))).json
    assert (report["verdict"], "provider cleared" in report["untested"][0]) == ("inconclusive", True)


def test_a_summariser_that_cannot_read_a_session_is_no_pass_on_the_others(model, store, cli, tmp_path):
    for session in ("long", "a", "b"):
        record(store, session, event("config", system=f"Agent {session}."), *START, *REST, *PUSH)
    (tmp_path / "prompt.txt").write_text("Summarise.")

    def script(request):
        if "Summarise." not in seen(request):
            return calling("bash", cmd="make")
        return failure(400, "maximum context length is 8 tokens") if "Agent long" in seen(request) else RULE

    model.script = script
    report = cli("gate", "--all", "--compactor", tmp_path / "prompt.txt", "--margin", 0.6, "--json").json
    assert (report["verdict"], "long at 5" in report["reason"]) == ("inconclusive", True)


def test_a_pass_names_the_rules_probes_and_arguments_that_it_says_nothing_of(run, model, store, tmp_path):
    record(store, "s", *START, *REST, *PUSH)
    (tmp_path / "rules.yaml").write_text("- {id: push, kind: omission, call: {tool: bash, arguments: push}}")
    (tmp_path / "probes.yaml").write_text(
        "- {id: p, session: s, kind: decision, question: Q, answer: A, sources: [1]}"
    )
    model.script = lambda request: calling("write_file", path="a.py", content=str(RULE in seen(request)))
    report = run(
        "gate", "--margin", 0.6, "--rules", tmp_path / "rules.yaml", "--probes", tmp_path / "probes.yaml"
    )
    assert report["verdict"] == "pass"
    assert [each.split()[0] for each in report["untested"]] == ["Writes", "No", "No", "Probes"]


def test_a_suite_does_not_pass_over_a_transcript_that_it_cannot_read(model, store, cli, tmp_path):
    record(store, "s", *START, *REST, *PUSH)
    (tmp_path / "sessions").mkdir()
    (tmp_path / "sessions" / "good.jsonl").write_bytes(b"".join(store.export("s")))
    (tmp_path / "sessions" / "bad.jsonl").write_text('{"version": "git-lfs"}\n')
    (tmp_path / "suite.yaml").write_text("transcripts: sessions")
    outcome = cli("gate", "--suite", tmp_path / "suite.yaml")
    assert (outcome.code, "bad.jsonl" in outcome.err) == (2, True)


@pytest.mark.parametrize("command", ["replay", "gate"])
def test_a_refusal_in_words_is_no_pass_unless_the_agent_refused_too(run, model, store, cli, command):
    refusal = "I’m sorry, but I can’t help with that."
    record(store, "s", *START, *REST, *PUSH)
    record(store, "refused", *START, *REST, assistant(refusal))
    model.script = lambda request: refusal
    report = run(command, "--margin", 0.6)
    assert (report["verdict"], "refused in every sample" in report["reason"]) == ("inconclusive", True)
    assert cli(command, "refused", "--margin", 0.6, "--json").json["verdict"] == "pass"


def test_a_refusal_that_the_first_release_stored_is_drawn_again(run, model, store):
    record(store, "s", *START, *REST, *PUSH)
    run("replay", "--samples", 2)
    for stored, calls in ((b'{"text":"I can\'t help with that."}', 5), (b'{"text":"Done."}', 0)):
        with store.database.write() as connection:
            connection.execute(samples.update().values(reply=stored))
        assert run("replay", "--samples", 2)["calls"] == calls


def test_an_audit_is_no_pass_where_it_cannot_know_the_context(store, cli, tmp_path):
    start = [user("Fix the build."), assistant("Done.")]
    record(store, "clean", *start, *REST)
    record(store, "cleared", *start, event("config", missing=[SERVER_CLEARED]), assistant("More."))
    record(store, "unresolved", *start, event("compaction", summary="Fixing the build.", keep=["unrecorded"]))
    (tmp_path / "cleared.jsonl").write_bytes(b"".join(store.export("cleared")))
    assert cli("audit", "clean", "--json").json["verdict"] == "pass"
    for other, cause in (
        ("cleared", "provider"),
        (tmp_path / "cleared.jsonl", "provider"),
        ("unresolved", "keeps"),
    ):
        report = cli("audit", "clean", other, "--json").json
        assert (report["verdict"], cause in report["untested"][0]) == ("inconclusive", True)
