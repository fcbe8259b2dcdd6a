"""What a request that does not extend the last one becomes."""

import json
import os
import random

import pytest

from ledger import Recorder
from ledger.codec import dumps
from ledger.errors import Unavailable
from ledger.tracking.exact import is_regular, survives_rendering
from ledger.tracking.mirror import Mirror
from ledger.wrap import recent
from tests.support.chats import assistant, calls, result, stored, system, talk, user
from tests.support.providers import assert_rebuilt, contexts, shown

RESHAPING = ("compaction", "edit", "rewind")
TURNS = [user("u1"), assistant("a1"), user("u2"), assistant("a2"), user("u3"), assistant("a3")]


@pytest.fixture
def completion(log, fake):
    return log.wrap(fake)


@pytest.mark.parametrize(
    ("request_", "events", "prompts"),
    [
        ([*TURNS, user("u4")], [], ["u4"]),
        ([user("gist"), *TURNS[4:], user("u4")], ["compaction"], ["u4"]),
        ([user("gist"), user("u4")], ["compaction"], ["u4"]),
        ([user("gist"), assistant("Understood."), user("u4")], ["compaction"], ["u4"]),
        ([user("Summary: three turns.")], ["compaction"], []),
        ([TURNS[0], user("gist"), user("u4")], ["compaction"], ["u4"]),
        ([*TURNS[:2], user("Summary: three turns.")], ["compaction"], []),
        ([*TURNS[2:], user("u4")], ["compaction"], ["u4"]),
        ([*TURNS[:2], *TURNS[4:], user("u4")], ["compaction"], ["u4"]),
        ([user("gist"), *TURNS[4:], user("u1")], ["compaction"], ["u1"]),
        ([user("u1"), assistant("a"), *TURNS[2:], user("u4")], ["edit"], ["u4"]),
        ([*TURNS[:5], assistant("a3, tidied"), user("u4")], ["edit"], ["u4"]),
        ([*TURNS[:5], user("u4")], ["edit"], ["u4"]),
        (TURNS[:5], ["rewind"], []),
        (TURNS[:3], ["rewind"], []),
        ([*TURNS[:2], user("u2, reworded")], ["rewind"], ["u2, reworded"]),
        ([system("New."), *TURNS, user("u4")], [], ["u4"]),
    ],
)
def test_a_request_becomes_the_events_that_explain_it(
    request_, events, prompts, completion, fake, log, store
):
    talk(completion, [], "u1", "u2", "u3")
    completion(model="m", messages=request_)

    assert assert_rebuilt(store, log, fake.requests)[-1].fidelity == "exact"
    assert [event.type for event in stored(store, log, *RESHAPING)] == events
    assert [event.data["content"] for event in store.events("s") if event.from_human][3:] == prompts


def test_a_compaction_refers_to_what_it_kept_and_the_full_history_loses_nothing(completion, log, store):
    history = talk(completion, [], "go on", "go on", "go on")
    talk(completion, [user("gist"), *history[4:]], "go on")

    messages = stored(store, log, "message")
    (compaction,) = stored(store, log, "compaction")
    assert compaction.data == {"summary": "gist", "keep": [messages[4].id, messages[5].id]}
    assert store.context("s", history="full").messages == [*history, user("go on"), assistant("a4")]


def test_cleared_results_are_one_edit_which_the_history_before_it_undoes(completion, fake, log, store):
    fake.replies = [calls("c1", "c2"), calls("c1")]
    history = [*talk(completion, [], "u1"), result("c1", "long one"), result("c2", "long two")]
    completion(model="m", messages=history)
    cleared = [*history[:2], result("c1", "[cleared]"), result("c2", "[cleared]")]
    completion(model="m", messages=[*cleared, calls("c1"), result("c1", "three")])

    assert_rebuilt(store, log, fake.requests)
    assert [(event.type, len(event.data["targets"])) for event in stored(store, log, *RESHAPING)] == [
        ("edit", 2)
    ]
    assert store.context("s", history="before").messages[2]["content"] == "long one"


def test_a_note_that_is_sent_once_and_not_kept_is_no_compaction(completion, fake, log, store):
    history = []
    for turn in range(4):
        history.append(user(f"u{turn}"))
        history.append(completion(messages=[*history, system("Hurry.")])["choices"][0]["message"])

    assert_rebuilt(store, log, fake.requests)
    assert [event.type for event in stored(store, log, *RESHAPING)] == ["edit"] * 3


def test_a_summariser_called_through_the_wrapper_stays_off_the_path(completion, fake, log, store):
    history = talk(completion, [], "u1", "u2", "u3")
    completion(model="m", messages=[system("Summarise."), user(json.dumps(history))])
    talk(completion, [user("gist"), *history[4:]], "u4")

    assert_rebuilt(store, log, fake.requests)
    assert store.context("s", history="before").messages == [*TURNS, user("u4"), assistant("a5")]


def test_going_back_past_a_compaction_is_a_rewind_that_keeps_the_rules(completion, fake, log, store):
    history = talk(completion, [], "u1", "u2", "u3")
    talk(completion, [user("gist"), *history[4:]], "u4")
    log.constraint(id="no-rm", kind="omission", call={"arguments": "rm "})
    completion(model="m", messages=history[:3])

    assert assert_rebuilt(store, log, fake.requests)[-1].compaction is None
    assert not log.check({"name": "bash", "arguments": {"cmd": "rm x"}})


def test_what_was_recorded_by_hand_is_not_recorded_again(fake, log, store):
    log.message("system", "Be brief.")
    log.message("user", "u1")
    completion = log.wrap(fake)
    fake.replies = [calls("c1", "c2")]
    history = talk(completion, [system("Be brief.")], "u1")
    log.tool_result("c2", "two", is_error=True)
    history += [result("c1", "one"), result("c2", "two")]
    history.append(completion(model="m", messages=history)["choices"][0]["message"])
    talk(completion, history, "u2")

    log.flush()
    assert store.session("s").counts == {"config": 1, "message": 5, "tool_call": 2, "tool_result": 2}


def test_reasoning_is_kept_whether_or_not_the_client_sends_it_back(completion, fake, log, store):
    fake.replies = [calls("c1") | {"reasoning_content": "Think."}]
    talk(completion, [], "u1")
    completion(model="m", messages=[user("u1"), calls("c1"), result("c1")])

    assert [context.fidelity for context in assert_rebuilt(store, log, fake.requests)] == ["exact"] * 2
    assert stored(store, log, "message")[1].data["content"] == [{"type": "reasoning", "text": "Think."}]
    assert stored(store, log, *RESHAPING) == []


def test_odd_values_do_not_look_like_changes(completion, fake, log, store):
    fake.replies = [calls("c1", n=2**70, flag=True), ""]
    history = [*talk(completion, [], "NUL \0, half \ud83d"), result("c1", {"rows": [1.5, None]})]
    history.append(completion(model="m", messages=history)["choices"][0]["message"])
    talk(completion, history, "again")

    assert contexts(store, log)[0].fidelity == "exact"
    assert stored(store, log, *RESHAPING) == []


def test_a_context_that_lacks_part_of_the_request_is_not_called_exact(completion, log, store):
    completion(model="m", messages=[user("hi") | {"name": "Ana"}])
    assert contexts(store, log)[0].fidelity == "reconstructed"
    assert stored(store, log, "message")[0].data["name"] == "Ana"


def test_a_request_that_cannot_be_read_still_goes_to_the_model(completion, caplog):
    assert completion(model="m", messages=[{"role": "robot"}])["choices"]
    assert "a request was not recorded: a message's role" in caplog.text


def test_a_recorder_that_never_wraps_holds_little_and_still_knows_its_rules(monkeypatch):
    monkeypatch.setattr(recent, "MAX_BYTES", 5000)
    events = recent.RecentEvents()
    events.add("rule", "constraint", dumps({"id": "r", "kind": "omission"}))
    for number in range(100):
        events.add(f"e{number}", "message", dumps(user("x" * 1000)))
    assert [id for id, _, _ in events.take()] == ["rule", "e96", "e97", "e98", "e99"]


@pytest.mark.parametrize("window", [None, 60])
def test_400_calls_store_at_most_twice_the_conversation(window, log, store):
    def model(messages):
        return {"choices": [{"message": assistant(messages[-1]["content"].upper())}]}

    completion, history = log.wrap(model), []
    for turn in range(400):
        history.append(user(f"u{turn} ".ljust(1000, "x")))
        sent = history[1 - window :] if window else list(history)
        history.append(completion(messages=sent)["choices"][0]["message"])

    log.flush()
    assert store.context("s").messages == [*sent, history[-1]]
    assert sum(map(len, store.export("s"))) <= 2 * 800 * 1000


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_of_requests_is_rebuilt(seed, completion, fake, log, store):
    chance = random.Random(seed)

    def words():
        return chance.choice(["ok", "go on", "yes", f"text {chance.random()}"])

    def step():
        ids = chance.sample(["c1", "c2", f"c{chance.random()}"], chance.choice([0, 0, 1, 2]))
        said = calls(*ids, text=chance.choice([None, words()]), cmd=words()) if ids else assistant(words())
        return [said, *(result(id, words()) for id in ids)]

    steps, earlier = [[user(words())]], []
    for _ in range(25):
        earlier.append(list(steps))
        at, end = sorted(chance.randrange(len(steps) + 1) for _ in range(2))
        match chance.randrange(12):
            case 0:
                steps[at:end] = [[user(words())]]
            case 1:
                del steps[at:end]
            case 2:
                steps = list(chance.choice(earlier))
            case 3 if at < len(steps):
                steps[at] = [
                    each | {"content": words()} if chance.random() < 0.6 else each for each in steps[at]
                ]
            case 4:
                steps.insert(at, step())
            case 5:
                steps = steps[at:] + steps[:at]
        if not steps or chance.random() < 0.7:
            steps.append([user(words())])
        following = step()
        fake.replies = following[:1]
        completion(model="m", messages=[message for each in steps for message in each])
        steps.append(following)

    log.flush()
    marked = [event for event in store.events("s") if event.data.get("exact")]
    rebuilt = [store.context("s", event.seq - 1) for event in marked]
    assert [shown(context.model_dump()) for context in rebuilt] == [shown(each) for each in fake.requests]
    assert {context.fidelity for context in rebuilt} == {"exact"}


def text(*texts):
    return [{"type": "text", "text": each} for each in texts]


@pytest.mark.parametrize("kept", [False, True])
def test_a_summary_that_shares_a_message_with_the_next_prompt_is_found(kept, completion, fake, log, store):
    history = talk(completion, [], "u1", "u2")
    history = [user(text("gist", "u2")), history[-1], user("u3")] if kept else [user(text("gist", "u3"))]
    history.append(completion(model="m", messages=history)["choices"][0]["message"])
    talk(completion, history, "u4")
    with Recorder(os.environ["TURNLEDGER_DB"], session="s") as again:
        talk(again.wrap(fake), history, "u5")

    rebuilt = contexts(store, log)
    assert [context.messages for context in rebuilt] == [each["messages"] for each in fake.requests]
    assert {context.fidelity for context in rebuilt} == {"exact"}
    assert [event.data.get("summary") for event in stored(store, log, *RESHAPING)] == ["gist"]
    assert [event.body for event in store.events("s") if event.from_human] == ["u1", "u2", "u3", "u4", "u5"]


def test_a_system_message_with_clear_at_is_hidden_from_the_next_user_message_on(completion, log, store):
    history, note = [], system("Hurry.")
    for turn in (1, 2, 3):
        history += [user(f"u{turn}"), *[note | {"clear_at": "next_user_message"}] * (turn < 3)]
        history.append(completion(model="m", messages=history)["choices"][0]["message"])

    rebuilt = contexts(store, log)
    assert [context.messages for context in rebuilt] == [[TURNS[0], note], [*TURNS[:3], note], TURNS[:5]]
    assert {context.fidelity for context in rebuilt} == {"exact"}
    assert [event.type for event in stored(store, log, *RESHAPING)] == ["edit", "edit"]


def test_an_assistant_message_cannot_hide_its_calls(log, store):
    for data in (calls("c1"), assistant([{"type": "tool_use", "id": "c1", "name": "bash", "input": {}}])):
        [refused] = store.append([{"session": "s", "type": "message", "data": data}]).rejected
        assert "`tool_call` event" in refused.reason
    log.message(**calls("c1", "c2", text="Both."))
    assert [event.type for event in stored(store, log)] == ["message", "tool_call", "tool_call"]
    assert len(store.context("s").messages[0]["tool_calls"]) == 2


def test_calls_in_a_recorded_message_never_raise_in_the_agent(log, store):
    log.message("assistant", "", tool_calls=[{"id": "c1", "name": "refund", "args": {"amount": 9}}])
    assert [event.body for event in stored(store, log)] == [{"amount": 9}]
    log.message("assistant", "", tool_calls=["refund"])
    with pytest.raises(Unavailable, match="cannot hold tool calls"):
        log.flush()


@pytest.mark.parametrize("seed", range(4))
def test_the_short_cut_to_exact_never_says_more_than_rendering_does(seed):
    chance, regular = random.Random(seed), 0
    for _ in range(1500):
        mirror = Mirror("s")
        for number in range(chance.randint(1, 6)):
            id, response = (
                chance.choice("ab"),
                chance.choice([{}, {"response_id": "r"}, {"response_id": "q"}]),
            )
            earlier = chance.sample(
                [event.id for event in mirror.log.events], min(number, chance.randint(1, 4))
            )
            kinds = [
                ("message", user(chance.choice(["u", "", None, text("u", "v")]))),
                (
                    "message",
                    assistant(chance.choice(["a", "", [{"type": "reasoning", "text": "t"}]])) | response,
                ),
                (
                    "tool_call",
                    {"call_id": id, "name": "f", "arguments": chance.choice([{}, "{}"])} | response,
                ),
                ("tool_result", {"call_id": id, "content": chance.choice(["ok", "ok", {"n": 1}])}),
                ("compaction", {"context": [assistant("gist"), *({"ref": ref} for ref in earlier)]}),
                ("edit", {"targets": earlier[:1]}),
            ]
            mirror.add(f"e{number}", *chance.choices(kinds, [2, 2, 4, 4, 1, 1])[0])
        if not mirror.view.missing and is_regular(mirror):
            regular += 1
            assert survives_rendering(mirror), [event.data for event in mirror.log.events]
    assert regular > 50
