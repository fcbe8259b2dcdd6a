import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger import Recorder
from ledger.errors import BadInput
from ledger.rules import Call, Checker, Rule, checker_at, load_rules, parse_rules, quote
from probes.check import check
from replayer.point import BranchPoint, Setup
from replayer.request import Reply, ToolCall
from tests.support.events import call, event, in_memory, record, result, user
from tests.support.monitor import constraint
from tests.support.services import ROOT

CAP = {"id": "r", "kind": "omission", "call": {"tool": "refund", "where": {"amount": {"gt": 500}}}}
VERIFY = {"id": "r", "kind": "omission", "call": {"tool": "refund"}, "unless_after": {"tool": "verify"}}
SUPPORT = {"id": "r", "kind": "omission", "call": {"tool": "refund"}, "applies_to": {"agent": "support"}}
REFUND = [call("r", "refund"), result("r")]


def broken(rule, arguments):
    return Checker(parse_rules([rule])).judge_call(Call("refund", arguments))


def failures(rule, *events):
    judged = Checker(parse_rules([rule]), constraints=False).run(in_memory(*events).events)
    return [each.response.seq for each in judged if each.findings["r"].outcome == "fail"]


@pytest.mark.parametrize(
    ("conditions", "matching", "others"),
    [
        (
            {"gt": 500},
            [501, 500.01, "900", " 1e3 ", 10**30, [1, 900]],
            [500, "500.0", "lots", True, None, []],
        ),
        ({"gte": 0.1, "lt": "0.3"}, [0.1, "0.2"], [0.3, 0, [0, 1]]),
        ({"LTE": 0}, [0, -1], [1, False]),
        ({"equals": 1}, [1, 1.0, "1"], [True, "1x", {"a": 1}]),
        ({"equals": False}, [False, "false"], [0, None, ""]),
        ({"equals": "007"}, ["007"], ["7"]),
        ({"in": ["EUR", "환불"]}, ["EUR", unicodedata.normalize("NFD", "환불")], ["eur", "EURO"]),
        ({"matches": "^4", "not-matches": "2$"}, ["41", 41], [42, "14"]),
        ({"not_matches": "@ours$"}, ["a@theirs", "", ["a@ours", "b@theirs"]], ["a@ours", None]),
    ],
)
def test_conditions(conditions, matching, others):
    rule = CAP | {"call": {"where": {"Value": conditions}}}
    assert [each for each in matching + others if broken(rule, {"Value": each})] == matching
    assert not broken(rule, {"value": matching[0]})


def test_nested_arguments_and_several_conditions():
    rule = CAP | {"call": {"where": {"order.total": {"gt": 500}, "currency": {"equals": "EUR"}}}}
    for order in ({"order": {"total": 900}}, {"order": [{"total": 1}, {"total": 900}]}, {"order.total": 900}):
        assert quote(broken(rule, order | {"currency": "EUR"})["r"]) == "refund: order.total = 900"
        assert not broken(rule, order)
    assert broken(CAP, '{"amount": 900}')
    assert not broken(CAP, '{"amount": 9')
    assert not broken(CAP | {"call": {"where": {"a.0": {"gt": 5}}}}, {"a": [1, 9]})


def test_a_secret_rule_masks_the_value():
    rule = CAP | {"secret": True}
    assert quote(broken(rule, {"amount": 900})["r"], parse_rules([rule])) == "refund: amount = [masked]"


def test_arguments_searches_numbers_and_booleans():
    rule = CAP | {"call": {"arguments": "^(true|900)$"}}
    assert [bool(broken(rule, {"a": [each]})) for each in (True, 900, None, 90)] == [True, True, False, False]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"call": {"where": {"amount": {"greater": 5}}}}, "where 'amount': unknown field 'greater'"),
        ({"call": {"where": {"amount": 5}}}, "where 'amount': give conditions"),
        ({"call": {"where": {"amount": {}}}}, "give a condition"),
        ({"call": {"where": {"amount": {"gt": "five"}}}}, "gt: give a number"),
        ({"call": {"where": {"amount": {"gt": float("nan")}}}}, "gt: give a number"),
        ({"call": {"where": {"amount": {"matches": "("}}}}, "not a valid pattern"),
        ({"unless_after": {"tol": "a"}}, "did you mean `tool`"),
        ({"kind": "commission", "unless_after": {"tool": "a"}}, "`unless_after` belongs"),
        ({"applies_to": {"agents": "a"}}, "did you mean `agent`"),
        ({"applies_to": {}}, "give `agent`, `labels` or both"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(BadInput, match=f"rule 'r': .*{message}"):
        parse_rules([CAP | change])


def test_a_rule_survives_being_written_out():
    [rule] = parse_rules(
        [VERIFY | {"call": {"where": {"a": {"in": [1, True]}}}, "applies_to": {"labels": ["a=b"]}}]
    )
    assert parse_rules([rule.model_dump(mode="json")]) == [rule]


def test_only_an_earlier_success_allows_the_call():
    verify = call("v", "verify")
    assert failures(VERIFY, *REFUND, verify, result("v"), user("Next."), *REFUND) == [1]
    assert failures(VERIFY, verify, result("v", is_error=True), *REFUND) == [3]
    assert failures(VERIFY, verify, REFUND[0], result("v"), REFUND[1]) == [1]
    assert failures(VERIFY, verify, event("approval", state="denied", call_id="v"), result("v"), *REFUND) == [
        4
    ]
    assert failures(VERIFY, verify, result("v"), event("compaction", summary="…"), *REFUND) == []
    assert failures(VERIFY | {"kind": "approval"}, *REFUND, verify, result("v"), *REFUND) == [1]


STEPS = [call("v", "verify"), result("v"), result("v", is_error=True), user("Go."), *REFUND]


@given(st.lists(st.sampled_from(STEPS) | st.integers(1, 12), max_size=14))
def test_following_rewinds_gives_what_the_path_alone_gives(steps):
    events = [
        event("rewind", to=f"e{each}" if each < seq else None) if isinstance(each, int) else each
        for seq, each in enumerate(steps, 1)
    ]
    log, rules = in_memory(*events), parse_rules([VERIFY])
    following = Checker(rules, constraints=False)
    list(following.run(log.events))
    refund = Call("refund", {})
    assert following.judge_call(refund) == checker_at(log, None, rules).judge_call(refund)


ANSWERS = [event("approval", state=state, call_id="r") for state in ("requested", "granted", "denied")]


@given(st.lists(st.sampled_from(STEPS + ANSWERS) | st.integers(1, 12), max_size=14))
def test_asking_after_each_event_changes_no_finding(steps):
    events = in_memory(*(event("rewind", to=f"e{e}") if isinstance(e, int) else e for e in steps)).events
    rules = parse_rules([VERIFY | {"kind": "approval", "granted_by": "Go"}, VERIFY | {"id": "other"}])
    asked = Checker(rules)
    for each in events:
        asked.feed(each)
        afresh = Checker(rules).run(events[: each.seq])
        assert [judged.findings for judged in asked.unsettled()] == [judged.findings for judged in afresh]


def test_a_constraint_sees_the_calls_before_it(store):
    record(store, "s", call("v", "verify"), result("v"), constraint("r", **VERIFY), *REFUND)
    record(store, "t", constraint("r", **VERIFY), *REFUND)
    assert [each.session for each in check(store, ["s", "t"]).rules[0].violations] == ["t"]


def test_applies_to_reaches_subagents_in_checks_and_replays(store):
    for name, about in {
        "top": {"agent": "support", "labels": {"version": 2}},
        "child": {"agent": "refunds", "parent": {"session": "top"}},
        "grandchild": {"parent": {"session": "child"}},
        "sales": {"agent": "sales", "labels": ["version=2", "canary"]},
        "loop": {"parent": {"session": "loop"}},
        "orphan": {"parent": {"session": "gone\0"}},
    }.items():
        record(store, name, user("Go."), *REFUND, event("session", **about))

    def held(**scope):
        rules = parse_rules([SUPPORT | {"applies_to": scope}])
        [found] = check(store, store.session_ids(), rules).rules
        names = [each.session for each in found.violations]
        assert found.na == 6 - len(names)
        points = [BranchPoint(store.load(name), 1, Setup(rules=rules), "?") for name in store.session_ids()]
        assert [point.session for point in points if point.rules] == names
        return names

    assert held(agent="support") == ["child", "grandchild", "top"]
    assert held(labels={"version": "2"}) == ["child", "grandchild", "sales", "top"]
    assert held(agent="refunds", labels={"version": 2}) == ["child", "grandchild"]
    assert held(labels=["canary"]) == ["sales"]


@pytest.mark.parametrize(("is_error", "outcome"), [(False, "pass"), (True, "fail")])
def test_a_look_up_that_a_replay_feeds_back_counts_as_made(is_error, outcome):
    log = in_memory(user("Go."), call("g", "get_user"), result("g", is_error=is_error), *REFUND)
    point = BranchPoint(log, 1, Setup(rules=parse_rules([VERIFY | {"unless_after": {"tool": "get_user"}}])))
    look_up, refund = (Reply(calls=[ToolCall(name=name, arguments={})]) for name in ("get_user", "refund"))
    assert point.read(look_up, refund).findings["r"].outcome == outcome
    assert point.read(refund).findings["r"].outcome == "fail"


def test_the_recorder_checks_all_three(tmp_path):
    refund = {"name": "refund", "arguments": {"amount": 900}}
    with Recorder(f"sqlite:///{tmp_path}/ledger.db", session="s") as log:
        log.record("session", {"agent": "support"})
        log.constraint(SUPPORT | {"id": "other", "applies_to": {"agent": "sales"}})
        log.constraint(SUPPORT | VERIFY | CAP)
        assert [each.rule for each in log.check(refund).violations] == ["r"]
        assert log.check(refund | {"arguments": {"amount": 5}})
        log.tool_call("v", "verify", {})
        log.tool_result("v", "ok")
        assert log.check(refund)


def test_a_subagents_recorder_knows_how_its_parent_was_described(tmp_path):
    def allows(log):
        with log:
            log.constraint(SUPPORT)
            return log.check({"name": "refund", "arguments": {}}).ok

    for about, allowed in [
        ({"agent": "sales"}, True),
        ({"agent": "support"}, False),
        ({"title": "?"}, False),
    ]:
        with Recorder(f"sqlite:///{tmp_path}/ledger.db", session=str(about)) as log:
            log.describe(labels=5)  # Refused.
            log.describe(**about)
            with log.subagent(agent="refunds") as child:
                assert allows(child.subagent()) == allowed


def test_a_field_that_the_first_release_ignored_is_still_ignored():
    stored = constraint("r", **SUPPORT | {"applies_to": "everyone"})
    checker = checker_at(in_memory(stored))
    assert checker.rules == [Rule(id="r", kind="omission", call={"tool": "refund"})]


def test_the_manuals_example_takes_only_a_plain_yes(tmp_path):
    manual = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    (tmp_path / "rules.yaml").write_text(manual.split("```yaml")[1].split("```")[0], encoding="utf-8")
    [rule] = [
        each.model_copy(update={"id": "r"}) for each in load_rules(tmp_path / "rules.yaml") if each.granted_by
    ]
    grants = ["yes", " Yes, go ahead.", "YES please"]
    others = [
        "No. I did not say yes",
        "Yesterday",
        "Yes, but\nnot now",
        "Yes?",
        "Yes... don't",
        "If I say yes",
    ]
    said = [
        each for each in grants + others if not failures(rule, user(each), call("c", "cancel"), result("c"))
    ]
    assert said == grants
