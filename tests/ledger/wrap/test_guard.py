import json
from pathlib import Path

import anthropic
import openai
import pytest

from ledger.errors import BadInput
from ledger.wrap.guard import BudgetPassed
from probes.decay.result import DecayReport, RuleDecay
from tests.support.chats import calls, result, stored, system, talk, user
from tests.support.providers import assert_rebuilt, contexts

TEXT = "Never touch migrations/."
DECAY = {
    "unit": "turn",
    "rules": [
        {"id": "a", "reinject_every": 5, "stb": 900.5},
        {"id": "b", "reinject_every": 2, "stb": 4000},
        {"id": "c", "reinject_every": None, "stb": None},
    ],
}


@pytest.fixture(autouse=True)
def rule(log):
    log.constraint(id="no-migrations", kind="omission", text=TEXT, call={"arguments": "migrations/"})


def restated(requests):
    """The numbers of the requests that end with a restatement."""
    return [n for n, request in enumerate(requests, 1) if TEXT in str(request["messages"][-1]["content"])]


@pytest.mark.parametrize("text", [TEXT, "No rm."])
def test_rules_are_restated_every_n_turns_and_stay_in_place(text, log, fake, store):
    log.constraint(id="no-migrations", kind="omission", text=text)
    history = talk(log.wrap(fake, reinject_every=3), [system("Be brief.")], *(f"u{n}" for n in range(8)))

    assert [str(request).count(text) for request in fake.requests] == [0, 0, 0, 1, 1, 1, 2, 2]
    assert text not in str(history)
    assert {context.fidelity for context in assert_rebuilt(store, log, fake.requests)} == {"exact"}
    assert stored(store, log, "compaction", "edit", "rewind") == []
    assert sum(event.from_human for event in store.events("s")) == 8


def test_responses_can_be_counted_in_place_of_turns(log, fake, store):
    completion, history = log.wrap(fake, reinject_every=2, unit="response"), [user("Work alone.")]
    for n in range(6):
        fake.replies = [calls(f"c{n}")]
        history += [completion(messages=history)["choices"][0]["message"], result(f"c{n}")]

    assert restated(fake.requests) == [3, 5]
    assert_rebuilt(store, log, fake.requests)


def test_rules_are_restated_once_after_each_compaction(log, fake, store):
    completion = log.wrap(fake, restate=True)
    history = talk(completion, [], "u1", "u2")
    history = talk(completion, [user("gist"), *history[2:]], "u3", "u4")
    talk(completion, [user("gist again"), *history[-2:]], "u5")

    assert restated(fake.requests) == [3, 5]
    assert_rebuilt(store, log, fake.requests)
    restores = [event.data["restores"] for event in stored(store, log, "message") if "restates" in event.data]
    assert restores == [event.id for event in stored(store, log, "compaction")]
    assert TEXT not in str(store.context("s", history="full").messages)


def test_a_retry_after_an_error_restates_only_once(log, fake, store):
    completion = log.wrap(fake, reinject_every=1)
    history = [*talk(completion, [], "u1"), user("u2")]
    fake.replies = [TimeoutError()]
    with pytest.raises(TimeoutError):
        completion(model="m", messages=history)
    completion("m", history)

    assert fake.requests[1] == fake.requests[2]
    assert restated(fake.requests) == [2, 3]


def test_a_wrapper_without_the_guard_sends_what_it_is_given(log, fake, store):
    history = talk(log.wrap(fake, reinject_every=1), [], "u1", "u2", "u3")
    talk(log.wrap(fake), history, "u4")

    assert fake.requests[-1]["messages"] == history[:-1]
    assert_rebuilt(store, log, fake.requests)
    assert stored(store, log, "compaction") == []


def test_anthropic_results_stay_next_to_their_calls(log, providers, store):
    providers.script = lambda number, request: (None, [("read", {"n": number})])
    client = anthropic.Anthropic(base_url=providers.root, api_key="test")
    create, history = log.wrap(client.messages.create, reinject_every=1, unit="response"), [user("Go.")]
    for _ in range(3):
        content = create(model="m", max_tokens=9, system="Be brief.", messages=history).content
        answer = {"type": "tool_result", "tool_use_id": content[0].id, "content": "ok"}
        history += [{"role": "assistant", "content": content}, user([answer])]

    assert restated(providers.requests) == [2, 3]
    assert_rebuilt(store, log, providers.requests)


def test_a_server_that_keeps_the_history_gets_each_restatement_once(log, providers, store):
    create, previous = log.wrap(openai.OpenAI().responses.create, reinject_every=2), None
    for turn in range(5):
        previous = create(model="m", input=f"u{turn}", previous_response_id=previous).id

    assert [str(request).count(TEXT) for request in providers.requests] == [0, 0, 1, 0, 1]
    assert [str(context.messages).count(TEXT) for context in contexts(store, log)] == [0, 0, 1, 1, 2]


def test_the_budget_is_signalled_each_time_that_it_is_passed(log, fake, store):
    signals = []
    completion = log.wrap(fake, token_budget=600, on_budget=signals.append)
    talk(completion, [], *(f"{n}" * 1000 for n in range(5)))
    assert [(signal.budget, signal.tokens // 250) for signal in signals] == [(600, 3)]
    talk(completion, [user("gist")], "short", "x" * 3000)

    assert len(signals) == len(stored(store, log, "other")) == 2
    assert restated(fake.requests) == []


def test_the_providers_count_outweighs_the_estimate(log, fake):
    fake.usage = {"input_tokens": 100, "cache_read_input_tokens": 900}
    with pytest.warns(BudgetPassed, match="past its budget of 500"):
        talk(log.wrap(fake, token_budget=500), [], "u1", "u2")


def test_a_callback_that_raises_stops_the_call(log, fake):
    def stop(passed):
        raise passed

    completion = log.wrap(fake, token_budget=10, on_budget=stop)
    for _ in range(2):
        with pytest.raises(BudgetPassed):
            completion(messages=[user("x" * 100)])
    assert fake.requests == []


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-8-sig"])
def test_a_decay_result_gives_the_strictest_numbers(encoding, log, fake, tmp_path, caplog):
    signals, file = [], Path(tmp_path, "decay.json")
    file.write_text(json.dumps(DECAY), encoding)
    completion = log.wrap(fake, decay=file if encoding else DECAY, on_budget=signals.append)
    talk(completion, [], *(f"{n}" * 1000 for n in range(5)))

    assert restated(fake.requests) == [3, 5]
    assert [signal.budget for signal in signals] == [900]
    assert "certifies no depth for ['c']" in caplog.text


def test_the_decay_document_itself_sets_the_unit(log, fake):
    rule = RuleDecay(id="a", kind="omission", statement="", reinject_every=1)
    report = DecayReport(threshold=0.5, unit="response", sessions=40, rules=[rule], asymmetry=[], notes=[])
    completion, fake.replies = log.wrap(fake, decay=report), [calls("c1")]
    completion(messages=[*talk(completion, [], "u1"), result("c1")])
    assert restated(fake.requests) == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reinject_every": 0}, "reinject_every"),
        ({"token_budget": "9"}, "token_budget"),
        ({"token_budget": float("inf")}, "token_budget"),
        ({"unit": "turns"}, "unit"),
        ({"decay": "absent.json"}, "cannot read"),
        ({"decay": {"items": []}}, "decay --json"),
        ({"decay": {"rules": DECAY["rules"][2:]}}, "certifies no depth"),
    ],
)
def test_bad_options_are_refused_when_wrapping(options, message, log, fake):
    with pytest.raises(BadInput, match=message):
        log.wrap(fake, **options)
