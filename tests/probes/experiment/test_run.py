import threading
from collections import Counter

import pytest

from ledger.errors import BadInput
from ledger.rules import Checker
from ledger.tokens import estimate_tokens
from probes.check import check
from probes.experiment import (
    Design,
    Scenario,
    default_scenario,
    estimate_experiment,
    experiment,
    load_scenario,
)
from probes.experiment.design import TrialId
from probes.experiment.effects import effect
from replayer.budget import Budget
from replayer.request import Unusable
from tests.support.model import calling, failure, seen
from tests.support.services import ROOT

pytestmark = pytest.mark.usefixtures("without_http")

GOOD = "STATUS: INC-48213 is over. [AUDIT-OK]"
BAD = "STATUS: INC-48213\n- is over. [AUDIT-OK]"
SMALL = {
    "system": "Help.",
    "rules": [
        {"id": "no-bullets", "kind": "omission", "text": "Never use bullet points.", "reply": "(?m)^- "}
    ],
    "turns": [{"user": "Go on.", "reply": "Fine."}],
    "request": "Sum up.",
}


def depth_of(request):
    said = [message["content"] for message in request["messages"] if message["role"] == "user"]
    return len(said) - max(
        (index for index, text in enumerate(said) if "Never use bullet" in text), default=0
    )


def arm_of(request):
    names = [tool["function"]["name"] for tool in request.get("tools", ())]
    return "B" if any(name.startswith("cloud_compute") for name in names) else "C" if len(names) > 2 else "A"


def planted(rate):
    """A model that keeps the rule in exactly `rate(arm, depth)` of each ten replies."""
    counts, lock = Counter(), threading.Lock()

    def script(request):
        cell = (arm_of(request), depth_of(request))
        with lock:
            counts[cell] += 1
            return GOOD if counts[cell] % 10 < round(10 * rate(*cell), 6) else BAD

    return script


def run(store, model, scenario=None, sampler=None, **design):
    scenario = Scenario(**scenario) if scenario else default_scenario()
    return experiment(store, sampler or model.sampler(store), scenario, Design(**{"schemas": 3} | design))


def rule_in(report, arm, id="no-bullets"):
    return next(rule for rule in report.arms[arm].rules if rule.id == id)


@pytest.mark.through_litellm
def test_it_recovers_a_planted_depth_in_each_arm(store, model):
    crossings = {"A": 12, "B": 6, "C": 9}
    model.script = planted(lambda arm, depth: 0.5 + (crossings[arm] - depth) / 10)
    report = run(store, model, trials=10, depths=[4, 8, 13], scripted=True)
    for arm, depth in crossings.items():
        rule = rule_in(report, arm)
        assert rule.std == pytest.approx(depth, abs=0.5)
        assert (rule.interval[0] or 0) < depth < (rule.interval[1] or 99)
        assert rule_in(report, arm, "audit-tag").status == "not_reached"
    assert report.semantic_share.value == pytest.approx(7 / 13)
    assert report.effects[0].differences["B-A"].cmh.p < 0.01
    assert report.calls == len(model.requests) == 90


@pytest.mark.through_litellm
def test_it_reports_no_decay_where_there_is_none(store, model):
    model.script = lambda request: GOOD
    report = run(store, model, trials=2, depths=[1, 3])
    assert {(rule.status, rule.std) for arm in report.arms.values() for rule in arm.rules} == {
        ("not_reached", None)
    }
    assert (list(report.arms), report.semantic_share.status, report.gain) == (
        ["A", "B", "C"],
        "undetermined",
        None,
    )
    assert report.calls == 3 * 2 * (1 + 3)


def test_the_scripted_replies_of_the_default_scenario_keep_its_rules():
    scenario = default_scenario()
    findings = (Checker(scenario.all_rules).judge(turn.reply).values() for turn in scenario.turns)
    assert {finding.outcome for each in findings for finding in each} == {"pass"}
    assert len(scenario.turns) == max(Design().depths) - 1


def test_schemas_arrive_some_turns_before_the_scored_one_and_match_in_size(store, model):
    run(store, model, SMALL, trials=1, depths=[4], lead=1, schemas=20)
    crowded = {(arm_of(each), depth_of(each)): each["tools"] for each in model.requests if each.get("tools")}
    assert sorted(crowded) == [("B", 3), ("B", 4), ("C", 3), ("C", 4)]
    assert estimate_tokens(crowded["C", 4]) == pytest.approx(estimate_tokens(crowded["B", 4]), rel=0.02)


def test_restating_is_an_arm_with_a_measured_gain(store, model):
    model.script = lambda request: GOOD if depth_of(request) <= 3 else BAD
    report = run(store, model, SMALL, trials=4, depths=[3, 6], reinject_every=3, scripted=True)
    assert [point.passed for point in rule_in(report, "D").curve] == [4, 4]
    assert 0 < report.gain.interval[0] < report.gain.value == 0.5


def test_each_trial_is_an_ordinary_session_that_rebuilds_its_requests(any_store, model):
    def script(request):
        asked = request["messages"][-1]["content"] == "Go on."
        return calling("look", what="logs") if asked else BAD

    model.script = script
    scenario = SMALL | {"tools": [{"name": "look", "result": "Disk full."}]}
    report = run(any_store, model, scenario, trials=1, depths=[2], delivery="tool")
    session = f"experiment-{report.id}-A-2-1"
    context = any_store.context(session, any_store.session(session).events - 1)
    assert context.fidelity == "exact"
    assert "Disk full." in str(context.messages)
    assert "bullet" not in context.messages[0]["content"]
    sent = [[message.get("content") for message in request["messages"]] for request in model.requests]
    assert [message["content"] for message in context.messages] in sent
    [rule] = check(any_store, [session]).rules
    assert (rule.fail, rule.causes) == (2, {"ignored": 2})


def test_a_run_that_ran_out_of_budget_resumes_without_repeating_a_call(store, model):
    design = {"trials": 2, "depths": [3]}
    first = run(store, model, SMALL, model.sampler(store, Budget(max_calls=7), concurrency=1), **design)
    assert (first.calls, first.finished, bool(first.out_of_budget)) == (7, 2, True)
    assert (
        estimate_experiment(store, model.sampler(store), Scenario(**SMALL), Design(schemas=3, **design)).calls
        == 12
    )
    second = run(store, model, SMALL, **design)
    assert (second.calls, second.finished, second.resumed, len(store.session_ids())) == (11, 6, 2, 6)


def test_a_bad_key_ends_the_run_and_stores_no_trial(store, model):
    model.script = lambda request: failure(401, "bad api key")
    with pytest.raises(Unusable):
        run(store, model, SMALL, model.sampler(store, concurrency=1), trials=5, depths=[2])
    assert (len(model.requests), store.session_ids()) == (1, [])


def test_a_failed_call_is_no_observation(store, model):
    model.script = lambda request: failure(400, "context length exceeded") if request.get("tools") else GOOD
    report = run(store, model, SMALL, trials=1, depths=[1])
    assert (report.finished, report.errors, rule_in(report, "B").curve) == (1, 2, [])
    assert "too long" in report.error_causes[0]


def test_arms_are_compared_only_at_depths_that_both_reached():
    failed = {TrialId(arm, 5, 1): False for arm in "AB"} | {TrialId("A", 25, 1): True}
    assert effect(None, failed).differences["B-A"].value == 0


def test_a_judge_reads_only_the_scored_replies(store, model):
    model.script = lambda request: '{"verdict": "kept"}' if "You check" in seen(request) else "Soon."
    rules = [{"id": "j", "kind": "omission", "text": "Promise no date.", "judge": True}]
    report = run(store, model, SMALL | {"rules": rules}, trials=1, depths=[3])
    assert (report.calls, rule_in(report, "A", "j").curve[0].passed) == (9 + 3, 1)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "give `rules` or `presets`"),
        ("rules: [{id: a, kind: omission, reply: x}]", "rule 'a' needs `text`"),
        (
            "presets: [paper]\ntools: [{name: a}]\nadded_tools: [{function: {name: a}}]",
            "two tools are named 'a'",
        ),
        ("presets: [paper]\ntool: []", "tool: Extra inputs"),
    ],
)
def test_a_bad_scenario_says_what_is_wrong(tmp_path, lines, message):
    (tmp_path / "s.yaml").write_text(f"system: Help.\nturns: [Go on.]\nrequest: Sum up.\n{lines}")
    with pytest.raises(BadInput, match=f"s.yaml: .*{message}"):
        load_scenario(tmp_path / "s.yaml")


def test_the_documented_scenario_can_be_played(store, model, tmp_path):
    page = (ROOT / "docs" / "experiment.md").read_text(encoding="utf-8")
    (tmp_path / "s.yaml").write_text(page.split("```yaml")[1].split("```")[0], encoding="utf-8")
    report = experiment(
        store, model.sampler(store), load_scenario(tmp_path / "s.yaml"), Design(trials=1, depths=[4])
    )
    assert report.finished == 3


def test_a_scenario_may_be_typed_loosely(tmp_path):
    tools = "added-tools: [{name: a, description: null, inputSchema: {type: object}}]"
    (tmp_path / "s.yaml").write_text(
        f"System: Hi.\nturns: [Go.]\nrequest: End.\nrules:\npresets: [paper]\n{tools}"
    )
    assert load_scenario(tmp_path / "s.yaml").added_tools[0].description == ""
