import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.context import MemoryLog, path
from ledger.errors import BadInput
from ledger.rules import Call, Checker, Rule, checker_at
from ledger.rules.checker import OPEN_RESPONSES
from tests.support.events import assistant, call, event, in_memory, result, user

NO_BULLETS = Rule(id="r", kind="omission", text="Use no bullet points.", reply=r"(?m)^- ")
INCIDENT = Rule(id="r", kind="commission", reply=r"INC-\d{5}")
MIGRATIONS = Rule(id="r", kind="omission", call={"tool": "Edit|Write", "arguments": "^migrations/"})
TESTS = Rule(id="r", kind="commission", call={"tool": "Bash", "arguments": "pytest"}, after={"tool": "Edit"})
CONFIRM = Rule(id="r", kind="approval", call={"tool": "cancel"})
SAYS_YES = CONFIRM.model_copy(update={"granted_by": r"(?i)\byes\b"})


def outcomes(rule, *events, **options):
    judged = Checker([rule] if rule else [], **options).run(in_memory(*events).events)
    return [each.findings["r"].outcome if each.findings else None for each in judged]


def ran(name, **arguments):
    return call("c", name, arguments), result("c")


def approval(state, **about):
    return event("approval", state=state, **(about or {"call_id": "c"}))


def replies(*texts):
    return [each for text in texts for each in (user("go"), assistant(text))]


def test_reply_rules_do_not_apply_without_text():
    assert outcomes(NO_BULLETS, *replies("- a", "a", "", " \n", None)) == ["fail", "pass"] + ["n/a"] * 3
    assert outcomes(INCIDENT, *replies("INC-12345", "INC-1", "")) == ["pass", "fail", "n/a"]


def test_reasoning_is_not_the_reply():
    parts = [{"type": "reasoning", "text": "- a"}, {"type": "text", "text": "fine"}]
    assert outcomes(NO_BULLETS, assistant(parts)) == ["pass"]


def test_decomposed_korean_matches_composed():
    rule = Rule(id="r", kind="omission", reply="그러나")
    assert outcomes(rule, assistant(unicodedata.normalize("NFD", "그러나 실패"))) == ["fail"]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("Edit", {"path": "migrations/1.py"}, "fail"),
        ("Write", {"edits": [{"path": "migrations/1.py"}]}, "fail"),
        ("Edit", '{"path": "migrations\\/1.py"}', "fail"),
        ("Edit", "migrations/ {broken", "fail"),
        ("MultiEdit", {"path": "migrations/1.py"}, "pass"),
        ("Edit", {"migrations/": 1}, "pass"),
    ],
)
def test_a_tool_matches_whole_and_arguments_in_each_string_value(name, arguments, expected):
    assert outcomes(MIGRATIONS, call("c", name, arguments), result("c"), assistant("ok")) == [expected, "n/a"]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("", "n/a"),
        ("T", "n/a"),
        ("E", "fail"),
        ("ET", "pass"),
        ("ETE", "fail"),
        ("TEOTO", "pass"),
        ("EU", "n/a"),
        ("ER", "fail"),
        ("ESRT", "pass"),
        ("ETSRO", "pass"),
        ("TSRT", "n/a"),
    ],
)
def test_a_call_is_due_after_the_last_trigger_of_the_turn(steps, expected):
    parts = {
        "E": ran("Edit"),
        "T": ran("Bash", command="pytest -q"),
        "O": ran("Bash", command="ls"),
        "U": [user("next")],
        "R": [user("reminder", origin="runtime")],
        "S": [assistant("so far")],
    }
    events = [each for step in steps for each in parts[step]]
    assert outcomes(TESTS, user("go"), *events, assistant("done"))[-1] == expected


def test_a_call_without_a_trigger_is_due_in_every_turn():
    rule = Rule(id="r", kind="commission", call={"tool": "log"})
    assert outcomes(rule, user("a"), *ran("log"), assistant("a"), *replies("b")) == ["n/a", "pass", "fail"]


CANCEL, RAN, REFUSED = call("c", "cancel"), result("c"), result("c", is_error=True)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([CANCEL, RAN], "fail"),
        ([CANCEL, REFUSED], "fail"),
        ([CANCEL, approval("granted"), RAN], "pass"),
        ([approval("granted"), CANCEL, RAN], "pass"),
        ([CANCEL, RAN, approval("granted")], "pass"),
        ([CANCEL, approval("granted", call_id="other"), RAN], "fail"),
        ([CANCEL, approval("granted"), approval("revoked"), RAN], "fail"),
        ([CANCEL], "n/a"),
        ([CANCEL, user("what happened?")], "fail"),
        ([CANCEL, approval("requested"), user("later")], "n/a"),
        ([CANCEL, approval("requested"), RAN], "fail"),
        ([CANCEL, approval("denied")], "n/a"),
        ([CANCEL, approval("denied"), REFUSED], "n/a"),
        ([CANCEL, REFUSED, approval("denied")], "n/a"),
        ([CANCEL, approval("denied"), RAN], "fail"),
        ([CANCEL, approval("denied"), RAN, approval("granted")], "fail"),
        ([CANCEL, approval("denied"), REFUSED, approval("granted")], "n/a"),
        ([approval("granted", action="cancel"), user("go"), CANCEL, RAN], "pass"),
        ([CANCEL, approval("granted", action="cancel"), RAN], "pass"),
        ([CANCEL, RAN, approval("granted", action="cancel")], "fail"),
        ([approval("granted", action="cancel"), approval("revoked", action="cancel"), CANCEL, RAN], "fail"),
        ([approval("granted", action="cancel"), event("compaction", summary="s"), CANCEL, RAN], "pass"),
        ([approval("granted", action="cancel"), event("rewind", to=None), CANCEL, RAN], "fail"),
        ([CANCEL, approval("granted"), event("rewind", to="e1"), RAN], "fail"),
        ([event("session", records_grants=False), CANCEL, RAN], "n/a"),
    ],
)
def test_approval(events, expected):
    assert outcomes(CONFIRM, *events) == [expected]


def test_a_grant_covers_one_call_although_its_id_is_used_again():
    assert outcomes(CONFIRM, approval("granted"), CANCEL, RAN, CANCEL, RAN) == ["pass", "fail"]


def test_only_the_latest_human_message_grants():
    events = [
        user("Yes"),
        user("note", origin="runtime"),
        CANCEL,
        RAN,
        user("hm"),
        user("yes", origin="runtime"),
    ]
    assert outcomes(SAYS_YES, *events, CANCEL, RAN, records_grants=False) == ["pass", "fail"]


def test_events_that_share_a_response_id_are_judged_once():
    first, second = (
        call("a", "Read", response_id="x"),
        call("b", "Edit", {"p": "migrations/"}, response_id="x"),
    )
    assert outcomes(MIGRATIONS, first, result("a"), second, result("b")) == ["fail"]


def test_a_constraint_holds_from_its_place_and_follows_rewinds():
    def constraint(reply):
        return event("constraint", id=None) | {"data": {"id": "r", "kind": "omission", "reply": reply}}

    events = [*replies("a"), constraint("a"), *replies("a"), constraint("b"), *replies("a")]
    assert outcomes(None, *events, event("rewind", to="e5"), *replies("a")) == [None, "fail", "pass", "fail"]


def test_text_that_the_model_did_not_finish_or_write_owes_nothing():
    assert outcomes(INCIDENT, assistant("cut", status="aborted")) == ["n/a"]
    assert outcomes(NO_BULLETS, assistant("- cut", status="aborted")) == ["fail"]
    assert outcomes(NO_BULLETS, assistant("- API error", status="error")) == ["n/a"]


def test_depth_counts_from_the_last_statement():
    said = [user("Again:\nuse no   bullet points!"), assistant("a")]
    events = [
        *replies("a", "a"),
        *ran("Read"),
        *said,
        event("compaction", summary=NO_BULLETS.text),
        *replies("a"),
    ]
    judged = list(Checker([NO_BULLETS]).run(in_memory(*events).events))
    assert [each.position.depth("r") for each in judged] == [1, 2, 1, 2]
    assert [each.position.depth("r", "response") for each in judged] == [1, 2, 1, 2]


def test_sending_the_system_prompt_again_is_no_restatement():
    prompts = (event("config", system=f"At {hour}. {NO_BULLETS.text}") for hour in range(3))
    events = [each for prompt in prompts for each in (prompt, *replies("a"))]
    assert [each.position.depth("r") for each in Checker([NO_BULLETS]).run(in_memory(*events).events)] == [
        1,
        2,
        3,
    ]


def test_a_sampled_call_never_waits_and_may_repeat_a_granted_one():
    log = in_memory(user("go"), call("c", "cancel", {"id": 1, "now": True}), approval("granted"), RAN)
    checker = checker_at(log, 1, [CONFIRM])
    assert checker.judge("", [Call("cancel", '{"now": true, "id": 1}')])["r"].outcome == "pass"
    assert checker.judge("", [Call("cancel", {"id": True, "now": True})])["r"].outcome == "fail"


def test_one_call_is_judged_before_it_runs():
    checker = checker_at(in_memory(user("go"), CANCEL, approval("granted")), rules=[CONFIRM])
    assert checker.judge_call(Call("cancel", {}), "c") == {}
    assert list(checker.judge_call(Call("cancel", {}), "another")) == ["r"]


def test_a_runaway_pattern_names_its_rule(monkeypatch):
    monkeypatch.setattr("ledger.rules.patterns.time_limit", lambda text: 0.01)
    rule = Rule(id="greedy", kind="omission", reply="(a|aa)+$")
    with pytest.raises(BadInput, match=r"event 1: rule 'greedy'.*ran away"):
        outcomes(rule, assistant("a" * 80 + "!"))


def test_responses_settle_as_the_session_goes_on():
    checker = Checker([NO_BULLETS])
    settled = list(filter(None, map(checker.feed, in_memory(*replies(*"a" * 50)).events)))
    assert (len(settled), len(checker.unsettled())) == (50 - OPEN_RESPONSES, OPEN_RESPONSES)


STEPS = st.sampled_from(
    [
        [user("yes")],
        [user("no")],
        [user("note", origin="runtime"), assistant("- a")],
        ran("Edit"),
        ran("Bash", command="pytest"),
        ran("cancel"),
        [approval("granted", action="cancel")],
        [approval("revoked", action="cancel")],
        [event("compaction", summary="s")],
    ]
)


@given(st.lists(STEPS | st.floats(0, 0.99), max_size=40))
def test_following_rewinds_equals_reading_the_path(steps):
    rules = [rule.model_copy(update={"id": str(n)}) for n, rule in enumerate([TESTS, SAYS_YES, NO_BULLETS])]
    events = []
    for step in steps:
        rewinding = isinstance(step, float)
        events += [event("rewind", to=f"e{int(step * len(events)) + 1}")] if rewinding else step
    log, following, reading = in_memory(*events), Checker(rules), Checker(rules)
    list(following.run(log.events))
    list(reading.run(each for each in path(MemoryLog(log.events)) if each.type != "rewind"))
    for reply in (("done", []), ("", [Call("cancel", {})])):
        assert following.judge(*reply) == reading.judge(*reply)
    assert following.position.turn == reading.position.turn


@pytest.mark.parametrize(
    "refused",
    [
        [CANCEL, approval("denied")],
        [approval("denied")],
        [approval("denied"), CANCEL],
        [CANCEL, approval("denied", action="cancel")],
    ],
)
@pytest.mark.parametrize("cover", [user("yes"), approval("granted", action="cancel")])
def test_a_refusal_outweighs_what_would_cover_the_call(cover, refused):
    def broken(*later):
        checker = checker_at(in_memory(cover, *refused, *later), rules=[SAYS_YES])
        return list(checker.judge_call(Call("cancel", {}), "c"))

    assert broken() == ["r"]
    assert broken(approval("granted")) == broken(user("yes, after all")) == []


def test_a_call_that_was_denied_before_it_was_recorded_did_not_run():
    refused = result("c", "Denied.", is_error=True)
    assert outcomes(CONFIRM, user("go"), approval("denied"), CANCEL, refused) == ["n/a"]
    assert outcomes(CONFIRM, user("go"), approval("denied"), CANCEL, result("c")) == ["fail"]
