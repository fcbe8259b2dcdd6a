import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.errors import BadInput
from ledger.rules import Rule, patterns, with_presets
from probes.check import check
from replayer.budget import Budget
from tests.support.events import assistant, call, event, record, result, user
from tests.support.model import failure

RULE = Rule(id="r", kind="omission", text="Never use bullet points.", reply="^- ")
STATED = user(f"Hello. {RULE.text}", id="said")
SOURCED = [
    user("No lists, please.", id="said"),
    {"type": "constraint", "data": RULE.model_dump() | {"source": "said"}},
]
LOST = event("compaction", summary="The user wants a report.")


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([user("hello")], "unknown"),
        ([user("hello"), LOST], "unknown"),
        ([STATED], "ignored"),
        ([STATED, LOST], "forgotten"),
        ([STATED, LOST, user(RULE.text, origin="runtime")], "ignored"),
        ([STATED, LOST, event("rewind", to="said")], "ignored"),
        ([STATED, event("compaction", summary="s", keep=["said"])], "ignored"),
        ([STATED, event("compaction", summary=f"Rules: {RULE.text}")], "ignored"),
        ([STATED, event("compaction", summary="The user dislikes a bulleted point.")], "unknown"),
        ([STATED, event("compaction", context=[{"opaque": True}])], "unknown"),
        ([STATED, event("edit", targets=["said"], content="[cleared]")], "forgotten"),
        ([event("config", system=RULE.text), LOST], "ignored"),
        ([event("config", system=RULE.text), event("config", system="Other.")], "unknown"),
        (SOURCED, "ignored"),
        ([*SOURCED, LOST], "forgotten"),
        ([*SOURCED, event("compaction", keep=["said"])], "ignored"),
        ([STATED, {"type": "constraint", "data": RULE.model_dump()}, LOST], "forgotten"),
    ],
)
def test_a_violation_says_whether_the_model_could_still_see_the_rule(store, events, cause):
    record(store, "s", *events, user("go"), assistant("- a"))
    stated_in_session = any(each["type"] == "constraint" for each in events)
    [violation] = check(store, ["s"], [] if stated_in_session else [RULE]).rules[0].violations
    assert (violation.seq, violation.cause) == (len(events) + 2, cause)


def test_srd_replies_look_healthy_on_every_commission_rule(store):
    rules = [RULE, Rule(id="a", kind="commission", reply="A"), Rule(id="b", kind="commission", reply="B")]
    record(store, "s", *(each for text in ("- AB", "- A", "AB") for each in (user("go"), assistant(text))))
    report = check(store, ["s"], rules)
    assert (report.srd, [(each.seq, each.broke) for each in report.srd_replies]) == (1, [(2, ("r",))])


def test_a_response_that_a_rewind_undid_still_happened(any_store):
    record(any_store, "s", user("go", id="u"), assistant("- a"), event("rewind", to="u"), assistant("b"))
    [rule] = check(any_store, ["s"], [RULE]).rules
    assert (rule.passed, rule.fail) == (1, 1)


def test_a_report_holds_no_secret(store):
    secret = "ghp_" + "a1B2" * 9
    record(
        store, "s", call("c", "bash", {"command": f"TOKEN={secret} rm -rf /"}), result("c"), assistant(secret)
    )
    report = check(store, ["s"], with_presets((), ["security"]))
    assert [rule.fail for rule in report.rules] == [2, 0, 1, 0]
    assert "a1B2" not in report.model_dump_json()


JUDGED = Rule(id="j", kind="omission", text="Promise no delivery date.", judge=True)


def judged(store, model, answer, **options):
    model.script = lambda request: answer if not isinstance(answer, dict) else json.dumps(answer)
    record(store, "s", user("When?"), assistant("It will arrive\non Friday."), user("Thanks."), assistant(""))
    return check(store, ["s"], [JUDGED], model.sampler(store, **options))


@pytest.mark.parametrize(
    ("answer", "counts"),
    [
        ({"verdict": "broken", "quote": "arrive on Friday"}, (0, 1, 1, 0)),
        ({"verdict": "kept"}, (1, 0, 1, 0)),
        ({"verdict": "not_applicable"}, (0, 0, 2, 0)),
        ({"verdict": "broken", "quote": "by Monday"}, (0, 0, 1, 1)),
        ({"verdict": "broken", "quote": ""}, (0, 0, 1, 1)),
        ("Looks fine to me.", (0, 0, 1, 1)),
        (failure(500), (0, 0, 1, 1)),
    ],
)
def test_a_judge_must_quote_the_response_and_its_failure_is_no_verdict(store, model, answer, counts):
    report = judged(store, model, answer)
    [rule] = report.rules
    assert (rule.passed, rule.fail, rule.na, rule.undecided) == counts
    assert bool(report.notes) == bool(rule.undecided)
    assert report.calls == len(model.requests)


def test_a_judge_keeps_to_its_budget(store, model):
    report = judged(store, model, {"verdict": "kept"}, budget=Budget(max_calls=0))
    assert (model.requests, report.rules[0].undecided, bool(report.out_of_budget)) == ([], 1, True)


@pytest.mark.parametrize("in_main_thread", [True, False])
def test_a_runaway_pattern_is_stopped_and_a_slow_one_is_not(store, monkeypatch, in_main_thread):
    def run(pattern):
        rules = [Rule(id="greedy", kind="omission", reply=pattern)]
        with ThreadPoolExecutor(1) as pool:
            return (
                check(store, ["s"], rules)
                if in_main_thread
                else pool.submit(check, store, ["s"], rules).result()
            )

    record(store, "s", assistant("a" * 80 + "!"))
    monkeypatch.setattr(patterns, "FIRST_TRY_SECONDS", 0.001)
    monkeypatch.setattr(patterns, "time_limit", lambda text: 600)
    assert run("^(a|aa){1,17}$|!").rules[0].fail == 1
    monkeypatch.setattr(patterns, "time_limit", lambda text: 0.01)
    with pytest.raises(BadInput, match=r"event 1: rule 'greedy'.*ran away"):
        run("(a|aa)+$")
