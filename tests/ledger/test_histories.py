import random
from itertools import product

import pytest

from ledger.context import HISTORIES, build_context
from ledger.responses import points, stream_points
from tests.support.events import assistant, call, event, in_memory, record, result, user
from tests.support.transcripts import assert_sendable


def said(log, history="compacted", at=None):
    return [message["content"] for message in build_context(log, at, history).messages]


TWICE_COMPACTED = [
    event("config", system="sys"),
    user("one", "u1"),
    user("two", "u2"),
    event("compaction", "c1", summary="first", keep=["u2"]),
    user("back1", restores="c1", origin="runtime"),
    user("three", "u3"),
    event("compaction", "c2", summary="second", keep=["c1#0", "u3"]),
    user("back2", restores="c2", origin="runtime"),
    event("edit", targets=["u3"], content="cleared"),
]


def test_each_history_leaves_out_what_it_should():
    log = in_memory(*TWICE_COMPACTED)
    assert said(log) == ["sys", "second", "first", "cleared", "back2"]
    assert said(log, "before") == ["sys", "first", "two", "back1", "three"]
    assert said(log, "full") == ["sys", "one", "two", "three"]
    assert build_context(log).sources == [[1], [7], [4], [6], [8]]


def test_before_without_a_compaction_leaves_out_every_edit():
    log = in_memory(user("one", "u1"), event("edit", targets=["u1"]))
    assert (said(log), said(log, "before")) == ([], ["one"])


def test_a_rewind_may_return_to_what_was_undone():
    log = in_memory(
        user("a", "a"),
        event("config", system="late"),
        user("b", "b"),
        event("rewind", to="a"),
        user("c"),
        event("rewind", to="b"),
        event("rewind", to=None),
    )
    assert [said(log, at=at) for at in (5, 6, 7)] == [["a", "c"], ["late", "a", "b"], []]


def test_what_precedes_context_from_is_in_no_history():
    log = in_memory(*TWICE_COMPACTED, user("new", "n"), event("config", context_from="n"))
    assert [said(log, history) for history in HISTORIES] == [["sys", "new"]] * 3
    assert build_context(log).compaction is None


def test_a_reference_to_nothing_or_to_the_future_makes_the_context_partial():
    for referrer in (
        event("compaction", keep=["x"]),
        event("edit", targets=["x"]),
        event("rewind", to="x"),
        event("config", context_from="x"),
    ):
        context = build_context(in_memory(user("a"), referrer, user("later", "x")))
        assert context.fidelity == "partial"
        assert "'x'" in context.missing[0]


def test_an_opaque_summary_is_said_to_be_missing():
    log = in_memory(user("a", "a"), event("compaction", context=[{"ref": "a"}, {"opaque": True}]))
    assert (said(log), build_context(log).opaque, build_context(log).fidelity) == (["a"], True, "partial")
    assert build_context(log, history="full").fidelity == "reconstructed"


def test_a_response_is_one_message_with_its_results_straight_after():
    context = build_context(
        in_memory(
            assistant([{"type": "reasoning", "text": "hm"}], response_id="r"),
            call("1", response_id="r"),
            call("2", response_id="r"),
            result("2", "two"),
            user("meanwhile"),
            call("3", response_id="r"),
            result("1", {"a": 1}),
            result("9"),
        )
    )
    assert [message["role"] for message in context.messages] == ["assistant", "tool", "tool", "tool", "user"]
    assert context.sources == [[1, 2, 3, 6], [4], [7], [], [5]]
    assert context.messages[0]["content"] is None
    assert context.messages[2]["content"] == '{"a":1}'
    assert len(context.missing) == 2


def test_points_skip_abnormal_responses_and_count_compactions_on_the_path():
    log = in_memory(
        user("go", "u"),
        assistant("ok"),
        event("approval", state="requested", call_id="1"),
        call("1"),
        event("compaction", summary="s"),
        assistant("cut", status="aborted"),
        user("again"),
        assistant("fine"),
        event("rewind", to="u"),
        assistant("anew"),
    )
    assert [(point.at, point.compactions) for point in points(log.events)] == [(1, 0), (7, 1), (9, 0)]


def test_only_a_checked_compacted_context_is_exact():
    log = in_memory(user("a"), assistant("b", exact=True))
    assert [build_context(log, at).fidelity for at in (1, 2)] == ["exact", "reconstructed"]


def random_session(seed):
    """Any events in any order, with references that also point to the future and to nothing."""
    chance, events = random.Random(seed), []

    def ref():
        return f"e{chance.randint(1, len(events) + 2)}{chance.choice(['', '', '', '#0'])}"

    def some(make):
        return [make() for _ in range(chance.randint(0, 5))]

    def entry():
        return chance.choice([{"ref": ref()}, {"opaque": True}, {"role": "assistant", "content": ref()}])

    for seq in range(1, chance.randint(5, 25) + 1):
        text, call_id = f"text {seq}", chance.choice("ab")
        response_id = chance.choice([None, None, "r1", "r2"])
        kinds = [
            user(text, restores=chance.choice([None, ref()])),
            assistant(text, response_id=response_id),
            call(call_id, response_id=response_id),
            result(call_id, text),
            event("config", system=text, context_from=chance.choice([None, None, ref()])),
            event("other"),
            event("compaction", summary=text, keep=some(ref)),
            event("compaction", context=some(entry)),
            event("edit", targets=some(ref), content=chance.choice([None, text])),
            event("rewind", to=chance.choice([None, ref(), ref()])),
        ]
        events.append(chance.choice(kinds) | {"id": f"e{seq}"})
    return events


def test_a_context_from_a_snapshot_equals_one_from_the_start(any_store):
    # The fold is the same on both stores, so PostgreSQL has only its queries to prove.
    for seed in range(30 if any_store.database.file else 8):
        session, events = f"seed-{seed}", random_session(seed)
        record(any_store, session, *events)
        from_start = in_memory(*events, session=session)
        with any_store.log(session) as stored:
            for at, history in product(range(len(events) + 1), HISTORIES):
                assert build_context(stored, at, history) == build_context(from_start, at, history)


def test_every_call_has_exactly_one_result_straight_after_its_message():
    for seed in range(500):
        log = in_memory(*random_session(seed), session=f"seed-{seed}")
        for history in HISTORIES:
            assert_sendable(build_context(log, history=history).messages)


@pytest.mark.parametrize("seed", range(20))
def test_streamed_points_are_the_same_however_late_a_response_goes_on(seed, monkeypatch):
    monkeypatch.setattr("ledger.responses.OPEN_RESPONSES", 2)
    chance = random.Random(seed)
    choices = [
        lambda: user("go"),
        lambda: call("c", response_id=f"r{chance.randrange(25)}"),
        lambda: assistant("", response_id=f"r{chance.randrange(25)}", status="aborted"),
        lambda: assistant("done"),
        lambda: event("compaction", summary="so far"),
        lambda: event("rewind", to=f"e{chance.randrange(40)}"),
    ]
    events = in_memory(*(chance.choice(choices)() for _ in range(40))).events
    assert list(stream_points(lambda: events)) == list(points(events))
