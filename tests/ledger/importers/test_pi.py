import pytest

from ledger.context import build_context
from ledger.responses import points
from tests.support.transcripts import Pi, of_type, only_session, said

SUMMARY = (
    "The conversation history before this point was compacted into the following summary:\n\n"
    "<summary>\nS\n</summary>"
)


@pytest.fixture
def file():
    return Pi()


@pytest.fixture
def read(file, tmp_path):
    return lambda: only_session(file.write(tmp_path / "session.jsonl"))


@pytest.mark.parametrize(
    ("version", "first_kept"), [(1, {"firstKeptEntryIndex": 2}), (3, {"firstKeptEntryId": "e2"})]
)
def test_a_compaction_keeps_the_entries_from_the_first_kept_one(file, read, version, first_kept):
    file.version = version
    file.user("old")
    file.assistant("kept", "a")
    file.result("a", "A")
    file.entry("compaction", summary="S", tokensBefore=9, **first_kept)
    file.user("new")
    assert said(read()) == [SUMMARY, "kept", "A", "new"]
    file.entry("compaction", summary="S", **first_kept)
    assert said(read()) == [SUMMARY, "kept", "A", "new"]


def test_a_branch_leaves_its_sibling_out_of_contexts_and_of_what_is_kept(file, read):
    first = file.user("one")
    fork = file.assistant("1")
    file.user("abandoned")
    file.entry("branch_summary", fork, summary="tried it")
    file.entry("compaction", summary="S", firstKeptEntryId=first)
    log = read()
    assert said(log)[:3] == [SUMMARY, "one", "1"]
    assert said(log)[3].endswith("<summary>\ntried it</summary>")
    assert "abandoned" not in said(log) + said(log, history="full")
    file.user("afresh", None)
    assert said(read()) == ["afresh"]


@pytest.mark.parametrize("stop", ["aborted", "error"])
def test_a_failed_response_is_recorded_and_never_sent(file, read, stop):
    first = file.user("go")
    file.assistant("half", "a", stop=stop)
    file.user("again")
    file.entry("compaction", summary="S", firstKeptEntryId=first)
    log = read()
    assert said(log)[1:] == said(log, history="full") == ["go", "again"]
    assert len(of_type(log, "tool_call")) == 1
    assert list(points(log.events)) == []


def test_a_context_edit_replaces_or_hides(file, read):
    prompt = file.user("go")
    response = file.assistant("looking", "a")
    result = file.result("a", "long")
    file.entry("context_edit", targetId=result, replacement={"content": "short"})
    assert said(read()) == ["go", "looking", "short"]
    for target, replacement in ((prompt, None), (result, None), (response, {"content": "looked"})):
        file.entry("context_edit", targetId=target, replacement=replacement)
    log = read()
    assert build_context(log).messages == [{"role": "assistant", "content": "looked"}]
    assert said(log, history="full") == ["go", "looking", "long"]


def test_the_system_prompt_follows_the_path(file, read):
    root = file.message(
        "system", sections={"a": "A", "b": "B"}, toolsAdded=[{"name": "bash"}, {"name": "read"}]
    )
    file.message("system", sections={"a": None, "c": "C"}, toolsRemoved=[{"name": "bash"}])
    context = build_context(read())
    assert context.messages == [{"role": "system", "content": "B\n\nC"}]
    assert ([tool["function"]["name"] for tool in context.tools], context.missing) == (["read"], [])
    file.message("system", root, sections={"b": "b"})
    assert said(read()) == ["A\n\nb"]
    file.entry("compaction", summary="S", firstKeptEntryId=root, systemMessage={"sections": {"z": "Z"}})
    assert said(read()) == ["Z", SUMMARY]


def test_commands_and_extension_messages_enter_as_the_runtimes(file, read):
    file.message("bashExecution", command="false", output="", exitCode=1)
    file.message("bashExecution", command="secret", excludeFromContext=True)
    file.entry("custom_message", content="note")
    file.entry("custom", data={"state": 1})
    log = read()
    assert said(log) == ["Ran `false`\n(no output)\n\nCommand exited with code 1", "note"]
    assert not any(event.from_human for event in log.events)


def test_responses_stay_apart_where_a_server_repeats_their_id(file, read):
    for number in "12":
        file.user("go")
        file.message("assistant", content=[{"type": "text", "text": number}], responseId="chatcmpl-7")
    assert said(read()) == ["go", "1", "go", "2"]
