import pytest
from openai.types.chat import ChatCompletionMessageFunctionToolCall

from ledger.errors import BadInput
from ledger.rules import Rule
from tests.support.chats import calls, talk

EDIT = {"path": "db/migrations/1.sql"}
CANCEL = {"name": "cancel", "arguments": {}, "call_id": "c1"}


@pytest.fixture(autouse=True)
def rules(log):
    log.constraint(id="migrations", kind="omission", text="Leave them.", call={"arguments": "migrations/"})
    log.constraint(id="confirm", kind="approval", call={"tool": "cancel"}, granted_by=r"(?i)\byes\b")
    log.constraint(id="polite", kind="commission", text="Be polite.", judge=True)


@pytest.mark.parametrize(
    "call",
    [
        ChatCompletionMessageFunctionToolCall(**calls("c1", name="edit", **EDIT)["tool_calls"][0]),
        {"type": "tool_use", "id": "c1", "name": "edit", "input": EDIT},
        {"type": "function_call", "call_id": "c1", "name": "edit", "arguments": '{"path": "migrations\\/1"}'},
        {"type": "tool_call", "id": "c1", "name": "edit", "args": EDIT},
        {"name": "edit", "arguments": "not JSON: migrations/"},
    ],
)
def test_a_call_that_breaks_a_rule_is_refused_in_any_form(call, log):
    clearance = log.check(call)
    assert (bool(clearance), clearance.needs_approval) == (False, False)
    assert clearance.reason == "Breaks rule migrations: Leave them."
    assert "migrations/" in clearance.violations[0].quote


def test_a_harmless_call_passes_and_names_the_rules_that_were_not_checked(log):
    clearance = log.check({"name": "edit", "arguments": {"path": "app.py"}})
    assert (clearance.ok, clearance.unchecked) == (True, ("polite",))


def test_a_grant_covers_its_own_call_only(log, fake):
    fake.replies = [calls("c1", "c2", name="cancel")]
    talk(log.wrap(fake), [], "Cancel both.")
    assert log.check(CANCEL).needs_approval
    log.approval("granted", call_id="c1")
    assert log.check(CANCEL)
    assert not log.check(CANCEL | {"call_id": "c2"})


def test_a_standing_grant_holds_until_it_is_revoked(log):
    log.approval("granted", action="cancel")
    assert log.check(CANCEL)
    log.approval("revoked", action="cancel")
    assert not log.check(CANCEL)


@pytest.mark.parametrize("grant", ["action", "words"])
def test_a_denied_call_is_refused_whatever_else_would_cover_it(grant, log):
    log.approval("granted", action="cancel") if grant == "action" else log.message("user", "Yes.")
    log.tool_call("c1", "cancel", {})
    log.approval("denied", call_id="c1")
    assert not log.check(CANCEL)


def test_a_denial_holds_when_the_call_is_recorded_after_it(log):
    log.message("user", "Yes.")
    log.approval("denied", call_id="c1", reason="Too late.")
    log.tool_call("c1", "cancel", {})
    assert "Too late." in log.check(CANCEL).reason


def test_the_persons_yes_still_counts_after_a_restatement(log, fake):
    completion = log.wrap(fake, reinject_every=1)
    history = talk(completion, [], "Cancel it.", "Yes.")
    assert "Reminder" in fake.requests[-1]["messages"][-1]["content"]
    assert log.check(CANCEL)
    talk(completion, history, "Wait.")
    assert not log.check(CANCEL)


@pytest.mark.parametrize("call", ["bash", None, {"name": "edit", "params": EDIT}])
def test_what_is_not_a_call_is_an_error_and_never_a_pass(call, log):
    with pytest.raises(BadInput, match="give the tool call"):
        log.check(call)


def test_a_rule_that_was_refused_stops_every_check_until_it_is_mended(log):
    log.constraint(id="no-rm", kind="omission", call={"arguments": "rm ("})
    with pytest.raises(BadInput, match="rule 'no-rm' was refused"):
        log.check(CANCEL)
    log.constraint(Rule(id="no-rm", kind="omission", call={"arguments": "rm "}))
    assert log.check({"name": "bash", "arguments": {"cmd": "rm x"}}).violations[0].rule == "no-rm"
