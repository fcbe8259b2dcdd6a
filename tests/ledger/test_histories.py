from hypothesis import given, settings
from hypothesis import strategies as st

from ledger.context import HISTORIES, build_context
from ledger.responses import points
from tests.support.events import assistant, call, event, in_memory, record, result, user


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


def test_a_reference_to_nothing_or_to_the_future_makes_the_context_partial():
    for referrer in (event("compaction", keep=["x"]), event("edit", targets=["x"]), event("rewind", to="x")):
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


@st.composite
def sessions(draw):
    events = []
    for seq in range(1, draw(st.integers(1, 25)) + 1):
        ref = st.builds("e{}{}".format, st.integers(1, seq + 1), st.sampled_from(["", "", "", "#0"]))
        call_id, response_id = st.sampled_from("ab"), st.sampled_from([None, None, "r1", "r2"])
        entry = st.one_of(
            st.fixed_dictionaries({"ref": ref}),
            st.just({"opaque": True}),
            st.just({"role": "assistant", "content": f"inline {seq}"}),
        )
        text = st.just(f"text {seq}")
        drawn = st.one_of(
            st.builds(user, text, restores=st.none() | ref),
            st.builds(assistant, text, response_id=response_id),
            st.builds(call, call_id, response_id=response_id),
            st.builds(result, call_id, text),
            st.builds(event, st.just("config"), system=text),
            st.builds(event, st.just("other")),
            st.builds(event, st.just("compaction"), summary=text, keep=st.lists(ref, max_size=5)),
            st.builds(event, st.just("compaction"), context=st.lists(entry, max_size=5)),
            st.builds(event, st.just("edit"), targets=st.lists(ref, max_size=3), content=st.none() | text),
            st.builds(event, st.just("rewind"), to=st.none() | ref),
        )
        events.append(draw(drawn) | {"id": f"e{seq}"})
    return events


def test_a_context_from_a_snapshot_equals_one_from_the_start(any_store):
    @settings(max_examples=60)
    @given(sessions())
    def holds(events):
        session = f"s{len(any_store.session_ids())}"
        record(any_store, session, *events)
        from_start = in_memory(*events, session=session)
        with any_store.log(session) as stored:
            for at in range(len(events) + 1):
                for history in HISTORIES:
                    assert build_context(stored, at, history) == build_context(from_start, at, history)

    holds()


@settings(max_examples=150)
@given(sessions(), st.sampled_from(HISTORIES))
def test_every_call_has_exactly_one_result_straight_after_its_message(events, history):
    waiting = []
    for message in build_context(in_memory(*events), history=history).messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert waiting == []
            waiting = [made["id"] for made in message.get("tool_calls", [])]
    assert waiting == []
