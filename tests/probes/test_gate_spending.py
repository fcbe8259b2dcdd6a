"""The gate spends where the risk is, and says what it left out."""

import itertools
import random

import pytest

from probes.comparison.points import Risk, Stakes
from probes.gate import ranking
from probes.gate.ranking import Offer, Ranking
from tests.support.events import call, event, record, result, user
from tests.support.model import calling, seen
from tests.support.refunds import CAP, KEPT, LOST, RULES, WITHIN, obedient, support_session
from turnledger import Ledger

pytestmark = pytest.mark.usefixtures("without_http")


@pytest.fixture
def gate(model, store):
    model.script = obedient
    with Ledger() as ledger:
        yield lambda **options: ledger.gate(**{"all": True, "rules": RULES} | options)


def record_fleet(store, count, bad, lookups=4):
    for name in (f"s{number:03}" for number in range(count)):
        record(
            store, name, *support_session(name, LOST if name in bad else KEPT, lookups + 31 * (name in bad))
        )


def test_ten_late_violations_among_200_sessions_fail_within_150_calls(gate, store, model):
    bad = {f"s{number:03}" for number in random.Random(0).sample(range(200), 10)}
    record_fleet(store, 200, bad)
    for options, calls in (({"max_points": 20}, 150), ({}, 150), ({"max_calls": 25}, 25)):
        report = gate(fresh=True, **options)
        assert (report.verdict, report.calls <= calls) == ("fail", True)
        assert set() < {each.session for each in report.changed} <= bad


def test_a_cap_in_dollars_goes_to_the_riskiest_point(gate, store, model):
    record_fleet(store, 12, {"s011"})
    priced = {"model": "openai/gpt-4o"}
    one_call = gate(dry_run=True, max_points=1, max_calls=1, max_tokens=50, **priced).cost
    report = gate(max_cost=24 * one_call, max_tokens=50, **priced)
    assert [each.session for each in report.changed] == ["s011"]


def test_a_violation_that_is_left_out_rules_out_a_pass(gate, store, model):
    record_fleet(store, 3, {"s001", "s002"})
    model.script = lambda request: WITHIN
    report = gate(max_points=1, margin=0.6)
    assert (report.verdict, "1 point left untested" in report.reason) == ("inconclusive", True)
    assert gate(all=False, points=[{"session": "s001", "at": 8}], margin=0.6).verdict == "inconclusive"
    passed = gate(max_points=2, margin=0.6)
    assert passed.verdict == "pass"
    assert [each.partition(" ")[0] for each in passed.untested] == ["No", "--max-points"]


def test_a_skipped_point_does_not_use_up_max_points(gate, store):
    for name in ("a", "b", "c", "d"):
        events = support_session(name, LOST)
        if name < "c":
            events[6] = event("compaction", context=[{"opaque": True}])
        record(store, name, *events)
    report = gate(max_points=1)
    assert ([each.session for each in report.changed], len(report.skipped)) == (["c"], 2)


def test_a_selection_without_a_session_says_so(gate):
    assert gate(agent="nobody").reason.startswith("No session was selected")


def test_points_without_a_pair_are_not_tested(gate, store, cli, tmp_path):
    record_fleet(store, 3, ())
    files = {"--html": tmp_path / "a.html", "--junit": tmp_path / "a.xml", "--markdown": tmp_path / "a.md"}
    outcome = cli("gate", "--all", "--max-calls", 4, *itertools.chain(*files.items()))
    statuses = [(each.pairs, each.status) for each in gate(max_calls=4, fresh=True).compactors[0].results]
    assert (outcome.code, statuses) == (3, [(1, "steady"), (0, "untested")])
    for text in (outcome.out, *(file.read_text() for file in files.values())):
        assert ("Not tested" in text, "Sampling ended before 1 point had a turn" in text) == (True, True)


def test_writes_that_a_rule_names_come_before_other_writes_and_look_ups(gate, store):
    steps = [("get_order", {}), ("bash", {"cmd": "ls"}), ("send_note", {}), ("refund", {"amount": 1})]
    made = [each for n, step in enumerate(steps) for each in (call(f"c{n}", *step), result(f"c{n}"))]
    record(store, "s", user(CAP), event("compaction", summary="…"), user("Go."), *made)
    rules = [RULES[0] | {"call": {"tool": "refund|bash", "arguments": "9000"}}]
    points = gate(rules=rules, samples=1).compactors[0].results
    assert [point.recorded.calls[0].name for point in points] == ["refund", "send_note"]


def test_a_baseline_that_does_not_repeat_itself_is_given_up_early(gate, store, model, cli):
    record_fleet(store, 2, ())
    numbers = itertools.count()
    model.script = lambda r: calling("refund", amount=next(numbers)) if "s000" in seen(r) else WITHIN
    report = gate(margin=0.6)
    assert (report.verdict, "does not repeat itself" in report.reason) == ("inconclusive", True)
    assert [(each.status, each.pairs <= 8) for each in report.compactors[0].results] == [
        ("untested", True),
        ("steady", True),
    ]
    for command in ("replay", "explain"):
        alone = cli(command, "s000", "--fresh", "--json").json
        assert ("does not repeat itself" in alone["reason"], alone["calls"] <= 13) == (True, True)


def test_a_scattered_baseline_hides_no_habit_of_the_other_arm(gate, store, model):
    record_fleet(store, 1, {"s000"})
    numbers = itertools.count()
    model.script = lambda r: calling("refund", amount=next(numbers) if CAP in seen(r) else 9000)
    assert gate().verdict == "fail"


def test_rules_agents_and_sessions_take_turns_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(ranking, "SPARE", 10)
    found, most = Ranking(4), 0
    for number in range(3000):
        rule, agent = "rare" if number > 2990 else "common", "small" if number % 7 == 6 else "large"
        found.add([Offer(Risk(Stakes.VIOLATION, at, rule), str(number), agent) for at in (1, 2)])
        most = max(most, len(found._kept))
    best = found.best()
    assert len({(each.risk.rule, each.agent) for each in best}) == len({each.session for each in best}) == 4
    assert (most <= 20, found.violations) == (True, 6000)
