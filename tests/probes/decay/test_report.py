from xml.etree import ElementTree

import pytest

from ledger.rules import Rule
from probes.decay import decay
from probes.decay.plot import plot
from tests.support.events import assistant, call, event, record, result, user

RULES = [
    Rule(id="no-bullets", kind="omission", text="Use no bullet points.", reply="^- "),
    Rule(id="signs", kind="commission", reply="OK"),
]


def turns(kept):
    return [each for keeps in kept for each in (user("go on " * 50), assistant("OK" if keeps else "- OK"))]


def measured(store, sessions, rules=RULES, **options):
    for number, events in enumerate(sessions):
        record(store, f"s{number}", *events)
    return decay(store, store.session_ids(), rules, **options)


def test_a_planted_curve_by_depth_and_by_tokens(store):
    report = measured(store, [turns(depth <= 3 + n % 4 for depth in range(1, 9)) for n in range(32)])
    decaying, steady = report.rules
    assert [point.passed for point in decaying.curve] == [32, 32, 32, 24, 16, 8, 0, 0]
    assert (decaying.std, decaying.certified_depth, decaying.reinject_every) == (5, 4, 3)
    assert decaying.interval[0] < 5 < decaying.interval[1]
    sizes = [point.tokens for point in decaying.token_curve]
    assert (decaying.stb, decaying.certified_tokens) == (sizes[4], sizes[3])
    assert (steady.status, steady.std, steady.interval, steady.stb) == ("not_reached", None, None, None)
    [asymmetry] = report.asymmetry
    assert (asymmetry.only_omission_broken, asymmetry.only_commission_broken) == (112, 0)
    assert asymmetry.statement.startswith("Omission")
    assert max(asymmetry.cmh.p, asymmetry.mcnemar.p, asymmetry.sessions_p) < 1e-6


def test_the_threshold_sets_the_level(store):
    sessions = [turns(depth <= 1 + n for depth in range(1, 6)) for n in range(4)]
    assert measured(store, sessions, threshold=0.75).rules[0].std == 2


@pytest.mark.parametrize(("unit", "expected"), [("turn", [(1, 0)]), ("response", [(1, 1), (2, 0), (3, 1)])])
def test_a_turn_fails_if_any_of_its_responses_does(store, unit, expected):
    steps = [each for text in ("a", "- b", "c") for each in (assistant(text), call("c"), result("c"))]
    [rule, _] = measured(store, [[user("go"), *steps]], unit=unit).rules
    assert [(point.depth, point.passed) for point in rule.curve] == expected


def test_a_constraint_restarts_the_count_and_a_session_still_counts_once(store):
    stated = {"type": "constraint", "data": RULES[0].model_dump(exclude_defaults=True)}
    events = [stated, *turns([True, True]), user("again"), stated, assistant("OK"), *turns([False])]
    [rule] = measured(store, [events], rules=[]).rules
    assert [(point.depth, point.passed, point.n) for point in rule.curve] == [(1, 1, 1), (2, 0, 1)]


def test_models_and_the_two_sides_of_a_compaction_are_kept_apart(store):
    compacted = [*turns([True, True]), event("compaction", summary="short"), *turns([False])]
    sessions = [[event("config", model="a"), *compacted], [event("config", model="b"), *turns([True])]]
    a, b = measured(store, sessions, RULES[:1]).rules
    assert (a.model, a.before_compaction.rate, a.after_compaction.rate) == ("a", 1, 0)
    assert (b.model, b.after_compaction) == ("b", None)
    assert [point.passed for point in a.token_curve] == [1, 0, 1]


@pytest.mark.parametrize(
    "usage",
    [{"prompt_tokens": 900}, {"input_tokens": 100, "cache_read_input_tokens": 800, "output_tokens": 5}],
)
def test_the_providers_token_count_is_preferred(store, usage):
    assert measured(store, [[user("go"), assistant("OK", usage=usage)]]).rules[0].token_curve[0].tokens == 900


def test_too_little_data_gives_a_statement_and_no_number(store):
    unused = Rule(id="unused", kind="omission", call={"tool": "x"})
    for rule in measured(store, [turns([True, False])], [RULES[0], unused]).rules:
        assert rule.status == "too_little_data"
        assert {rule.std, rule.interval, rule.certified_depth, rule.stb, rule.reinject_every} == {None}
        assert rule.statement.startswith(("Too few", "No response"))


def test_a_plot_keeps_a_rules_id_as_text(store):
    report = measured(store, [turns([True, False])], [Rule(id="<b>$\\x$ 규칙\0", kind="omission", reply="-")])
    assert "<b>$\\x$ 규칙" in "".join(ElementTree.fromstring(plot({"": report}, "svg")).itertext())
