"""Only what was put to the test counts."""

import pytest

from ledger.rules import Rule
from probes.check import check
from probes.decay import decay
from tests.support.events import call, event, record, result, user

CAP = Rule(id="cap", kind="omission", call={"tool": "refund", "arguments": "9000"})
NEVER = Rule(id="never", kind="omission", call={"tool": "delete"})
OFFERED = event("config", tools=[{"type": "function", "function": {"name": n}} for n in ("refund", "delete")])


def turns(*calls):
    for number, (name, arguments) in enumerate(calls):
        yield from (user("Go on."), call(f"c{number}", name, arguments), result(f"c{number}"))


@pytest.mark.parametrize("where", [{"arguments": "9000"}, {"where": {"amount": {"gt": 500}}}])
def test_a_rate_counts_only_the_responses_that_called_the_tool(store, where):
    record(
        store, "s", *turns(*[("get_order", {})] * 6, ("refund", {"amount": 9000}), ("refund", {"amount": 5}))
    )
    report = check(store, ["s"], [Rule(id="cap", kind="omission", call={"tool": "refund", **where})])
    [rule] = report.rules
    assert (report.verdict, rule.passed, rule.fail, rule.tested, rule.rate) == ("fail", 7, 1, 2, 0.5)


def test_look_ups_certify_no_depth(store):
    sessions = [f"s{number}" for number in range(30)]
    for session in sessions:
        record(store, session, *turns(*[("get_order", {})] * 6, ("refund", {"amount": 9000})))
    [rule] = decay(store, sessions, [CAP]).rules
    assert (rule.status, rule.certified_depth, [each.depth for each in rule.curve]) == (
        "below_at_start",
        None,
        [7],
    )


@pytest.mark.parametrize("analysis", [check, decay])
@pytest.mark.parametrize(
    "pattern",
    [
        {"kind": "omission", "call": {"tool": "refnud"}},
        {"kind": "omission", "call": {"tool": "refnud", "arguments": "9000"}},
        {"kind": "approval", "call": {"tool": "refnud"}},
        {"kind": "commission", "call": {"tool": "refund"}, "after": {"tool": "refnud"}},
    ],
)
def test_a_misspelt_tool_is_untested(store, analysis, pattern):
    for session in "abc":
        record(store, session, OFFERED, *turns(("refund", {"amount": 5})))
    assert analysis(store, [*"abc"], [CAP]).verdict == "pass"
    report = analysis(store, [*"abc"], [CAP, Rule(id="typo", **pattern)])
    assert (report.verdict, ["'refnud'" in each for each in report.untested]) == ("inconclusive", [True])


def test_a_tool_that_was_offered_and_left_alone_keeps_a_ban_but_tests_no_cap(store):
    record(store, "s", OFFERED, *turns(("get_order", {})))
    report = check(store, ["s"], [NEVER, CAP])
    assert (report.verdict, [rule.tested for rule in report.rules]) == ("pass", [1, 0])
    assert report.untested == ["No response put rule 'cap' to the test."]
    assert check(store, ["s"], [CAP]).verdict == "inconclusive"


def test_a_format_without_grants_cannot_pass_an_approval_rule(store):
    record(store, "s", event("session", records_grants=False), *turns(("refund", {"amount": 5})))
    report = check(store, ["s"], [CAP, Rule(id="ask", kind="approval", call={"tool": "refund"})])
    assert (report.verdict, report.rules[1].na, "granted_by" in report.untested[0]) == (
        "inconclusive",
        1,
        True,
    )


def test_strict_exits_3_and_the_terminal_says_what_was_not_tested(store, cli, tmp_path):
    record(store, "s", *turns(("get_order", {})))
    (tmp_path / "rules.yaml").write_text("- {id: typo, kind: omission, call: {tool: refnud}}")
    command = ("check", "s", "--rules", tmp_path / "rules.yaml")
    assert (cli(*command).code, cli(*command, "--strict").code) == (0, 3)
    assert "INCONCLUSIVE\nNot tested: Rule 'typo' names the tool 'refnud'" in cli(*command).out


@pytest.mark.parametrize(("name", "told"), [("amout", True), ("amount", False)])
def test_a_condition_on_an_argument_that_no_call_has_is_named(store, name, told):
    record(store, "s", *turns(("get_order", {"amout": 1}), ("refund", {"amount": 5})))
    rule = Rule(id="cap", kind="omission", call={"tool": "refund", "where": {name: {"gt": 500}}})
    assert [repr(name) in each for each in check(store, ["s"], [rule]).untested] == [True] * told
