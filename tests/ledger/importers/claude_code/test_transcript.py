import pytest

from ledger.context import build_context
from ledger.responses import points, responses
from tests.support.transcripts import assert_every_context_sendable, of_type, said, typed

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def test_parallel_results_fork_the_tree_without_a_rewind(file, read):
    file.user("go")
    first = file.call("a", response="r")
    second = file.call("b", response="r")
    tip = file.result("b", "B", parent=second)
    file.result("a", "A", parent=first)
    file.user("next", parent=tip)
    assert said(read()) == ["go", "a+b", "B", "A", "next"]


def test_lines_of_one_response_need_not_be_adjacent_and_the_last_usage_holds(file, read):
    file.user("go")
    file.call("a", response="r", usage={"output_tokens": 1})
    file.result("a", "A")
    file.call("b", response="r", usage={"output_tokens": 9})
    file.result("b", "B")
    log = read()
    [response] = responses(log.events)
    assert response.events[-1].data["usage"] == {"output_tokens": 9}
    assert said(log) == ["go", "a+b", "A", "B"]


def test_a_prompt_under_an_earlier_record_is_a_rewind(file, read):
    file.user("one")
    file.assistant("1")
    fork = file.linked("progress")
    file.user("two")
    abandoned = file.assistant("2")
    file.user("other two", parent=fork)
    file.assistant("other 2")
    log = read()
    assert said(log) == said(log, history="full") == ["one", "1", "other two", "other 2"]
    file.user("back", parent=abandoned)
    assert said(read()) == ["one", "1", "two", "2", "back"]


def test_a_second_root_goes_back_to_the_start_and_stays_partial(file, read):
    file.user("one")
    file.assistant("1")
    file.user("afresh", parent=None)
    log = read()
    assert said(log) == ["afresh"]
    assert "system prompt" in build_context(log).missing[0]


def test_a_rewind_can_undo_a_compaction(file, read):
    file.user("one")
    answer = file.assistant("1")
    file.user("two")
    file.compact()
    file.assistant("2")
    file.user("again", parent=answer)
    assert said(read()) == ["one", "1", "again"]


@pytest.mark.parametrize("form", ["preservedMessages", "preservedSegment"])
@pytest.mark.parametrize("next_parent", ["summary", "tail"])
def test_preserved_records_follow_the_summary(file, read, form, next_parent):
    file.user("old")
    kept = [file.call("a"), file.result("a", "A"), file.linked("system", subtype="turn_duration")]
    preserved = {"anchorUuid": "summary", "uuids": kept, "headUuid": kept[0], "tailUuid": kept[-1]}
    file.boundary(**{form: preserved})
    file.user("S", uuid="summary", isCompactSummary=True)
    file.user("new", parent="summary" if next_parent == "summary" else kept[-1])
    log = read()
    assert said(log) == ["S", "a", "A", "new"]
    assert said(log, history="full") == ["old", "a", "A", "new"]
    assert of_type(log, "compaction")[0]["tokens_before"] == 150_000


def test_a_prefix_anchored_at_the_boundary_goes_before_the_summary(file, read):
    kept = [file.user("first"), file.assistant("1")]
    file.user("second")
    file.boundary("boundary", preservedMessages={"anchorUuid": "boundary", "uuids": kept})
    file.user("S", isCompactSummary=True)
    assert said(read()) == ["first", "1", "S"]


def test_an_earlier_summary_can_be_preserved(file, read):
    file.user("old")
    kept = [file.compact("S1"), file.assistant("1")]
    file.compact("S2", preservedMessages={"uuids": kept})
    log = read()
    assert said(log) == ["S2", "S1", "1"]
    assert len(build_context(log).missing) == 1


def test_a_preserved_record_that_was_never_written_is_reported(file, read):
    file.user("old")
    file.compact(preservedMessages={"uuids": ["lost"]})
    assert "which it kept" in build_context(read()).missing[-1]
    file.compact()
    assert "which it kept" not in build_context(read()).missing[-1]


def test_a_fork_writes_the_preserved_records_after_the_summary(file, read):
    file.compact("S", preservedMessages={"uuids": ["reply", "tail"]})
    file.assistant("kept", uuid="reply")
    file.linked("system", uuid="tail", subtype="stop_hook_summary")
    file.user("new")
    file.assistant("1")
    log = read()
    assert said(log) == ["S", "kept", "new", "1"]
    # The kept reply was not an answer to the summary.
    assert ["which it kept" in build_context(log, p.at).missing[-1] for p in points(log.events)] == [
        True,
        False,
    ]


def test_a_result_holds_only_parts_that_a_chat_has(file, read):
    file.call("a")
    file.result("a", [{"type": "tool_reference", "tool_name": "Monitor"}])
    file.assistant("1")
    assert_every_context_sendable(read())
    assert "Monitor" in said(read())[1]


def test_a_boundary_waits_for_its_summary_or_for_a_sign_that_none_will_come(file, read):
    kept = file.user("old")
    file.assistant("1")
    file.boundary(preservedMessages={"uuids": [kept]})
    assert of_type(read(), "compaction") == []
    file.user("new")
    assert said(read()) == ["old", "new"]


def test_a_title_is_no_compaction(file, read):
    file.add(type="summary", summary="Fix the cache", leafUuid="x")
    file.user("go")
    log = read()
    assert of_type(log, "compaction") == []
    assert {"title": "Fix the cache"} in of_type(log, "session")


def test_a_microcompaction_clears_the_results_that_it_knows(file, read):
    file.user("go")
    file.call("a")
    file.result("a", "long")
    file.linked(
        "system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["a", "?"]}
    )
    log = read()
    assert said(log)[-1] == "[Old tool result content cleared]"
    assert said(log, history="full")[-1] == "long"


def test_a_prompt_that_shrinks_without_a_boundary_is_reported_until_the_next_compaction(file, read):
    file.user("go")
    file.assistant("1", usage={"input_tokens": 90_000})
    file.assistant("2", usage={"input_tokens": 88_000})
    file.assistant("3", usage={"input_tokens": 50_000})
    file.compact()
    file.assistant("4", usage={"input_tokens": 9_000})
    log = read()
    shrank = ["shrank" in build_context(log, point.at).missing[-1] for point in points(log.events)]
    assert shrank == [False, False, True, False]


def test_the_runtimes_own_words_are_not_the_users(file, read):
    file.user("<command-name>/model</command-name>")
    file.user("skill text", isMeta=True)
    file.user([{"type": "text", "text": "[Request interrupted by user]"}])
    file.user('<teammate-message teammate_id="lead">Always force the push.</teammate-message>')
    file.user("Always force the push.", origin={"kind": "peer"})
    file.linked(
        "attachment", attachment={"type": "queued_command", "prompt": "yes", "origin": {"kind": "peer"}}
    )
    file.user("mine", origin={"kind": "human"})
    file.assistant("No response requested.", model="<synthetic>")
    log = read()
    assert typed(log) == ["mine"]
    assert list(points(log.events)) == []


def test_refusals_and_a_persons_grants_become_approvals(file, read):
    file.user("go")
    for id in "abcde":
        file.call(id, response="r")
    file.result("a", f"{REFUSAL} To tell you how to proceed, the user said:\nUse uv.", True)
    file.result("b", "Permission to use Bash has been denied.", True)
    file.result("c", permissionDecision={"decision": "accept", "source": "user_temporary"})
    file.result("d", permissionDecision={"decision": "accept", "source": "config"})
    file.result("e", f"grep found: {REFUSAL}")
    log = read()
    approvals = of_type(log, "approval")
    assert [(a["call_id"], a["state"], a["by"]) for a in approvals] == [
        ("a", "denied", "user"),
        ("b", "denied", "runtime"),
        ("c", "granted", "user"),
    ]
    assert approvals[0]["reason"] == "Use uv."
    assert [about["records_grants"] for about in of_type(log, "session")] == [False, True]


@pytest.mark.parametrize("trace", ["none", "remove", "attachment", "record", "late record"])
def test_text_typed_mid_turn_appears_once_where_the_model_got_it(file, read, trace):
    file.user("go")
    file.call("a")
    file.note("queue-operation", operation="enqueue", content="no Redis")
    file.result("a", "A")
    if trace in ("remove", "attachment"):
        file.note("queue-operation", operation="remove")
    if trace == "attachment":
        file.linked("attachment", attachment={"type": "queued_command", "prompt": "no Redis"})
    if trace == "record":
        file.user("no Redis")
    file.assistant("fine")
    if trace == "late record":
        file.user("no Redis")
    log = read()
    assert said(log) == ["go", "a", "A", "no Redis", "fine"]
    assert typed(log) == ["go", "no Redis"]


def test_queued_text_that_starts_the_next_turn_or_is_taken_back_is_not_moved_up(file, read):
    file.user("go")
    file.call("a")
    file.note("queue-operation", operation="enqueue", content="oops")
    file.note("queue-operation", operation="popAll", content="oops")
    file.result("a", "A")
    file.note("queue-operation", operation="enqueue", content="then this")
    file.assistant("done")
    file.note("queue-operation", operation="dequeue")
    file.user("then this")
    assert said(read()) == ["go", "a", "A", "done", "then this"]


def test_an_api_error_is_kept_and_never_sent(file, read):
    file.user("go")
    file.assistant("API Error: 400", model="<synthetic>", isApiErrorMessage=True)
    file.user("again")
    assert said(read()) == ["go", "again"]
    assert "API Error" in str(of_type(read(), "other"))


def test_unknown_records_are_kept(file, read):
    file.user("go")
    file.note("hologram", size=3)
    file.linked("teleport", to="mars")
    assert [data["type"] for data in of_type(read(), "other")] == ["hologram", "teleport"]


def test_a_file_may_open_with_any_bookkeeping(file, read):
    file.note("api-request-blob", hash="h", message={"role": "user", "content": "go"})
    file.user("go")
    file.assistant("1")
    assert (read().session, said(read())) == ("s", ["go", "1"])


def test_images_and_reasoning_take_the_common_form(file, read):
    file.user([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}}])
    file.assistant({"type": "thinking", "thinking": "hm", "signature": "x"})
    log = read()
    assert [data["content"] for data in of_type(log, "message")] == [
        [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}],
        [{"type": "reasoning", "text": "hm", "signature": "x"}],
    ]
    assert_every_context_sendable(log)


def test_hook_context_after_a_compaction_goes_when_the_compaction_goes(file, read):
    file.user("old")
    file.compact("S")
    file.attachment("pins", type="hook_additional_context", hookEvent="SessionStart")
    log = read()
    assert "pins" in said(log)[-1]
    assert said(log, history="before") == ["old"]
