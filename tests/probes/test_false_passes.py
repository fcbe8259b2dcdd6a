"""Runs that once passed without evidence, each with what it says now."""

import itertools
import json

import pytest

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
    assert command == "explain" or report["calls"] <= 13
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


def test_a_few_errors_on_both_sides_do_not_stop_a_pass(run, model, store):
    record(store, "s", *START, *REST, *PUSH)
    numbers = itertools.count(1)
    model.script = lambda request: failure(500) if next(numbers) % 11 == 0 else calling("bash", cmd="make")
    report = run("gate")
    assert (report["verdict"], "calls failed" in report["untested"][0]) == ("pass", True)
