import pytest
import zstandard

from ledger.context import build_context
from ledger.importers import import_paths, read_sessions
from ledger.responses import responses
from ledger.store import Store
from tests.support.transcripts import Codex, of_type, only_session, said, stored, typed

ENCRYPTED = {"type": "compaction", "encrypted_content": "gAAAA"}


@pytest.fixture
def file():
    return Codex()


@pytest.fixture
def read(file, tmp_path):
    return lambda: only_session(file.write(tmp_path / "rollout.jsonl"))


def test_a_response_starts_at_the_first_model_item_after_an_input(file, read):
    file.user("<environment_context>cwd</environment_context>")
    file.user("go")
    file.add(type="event_msg", payload={"type": "user_message", "message": "go"})
    file.item("reasoning", summary=[{"type": "summary_text", "text": "hm"}])
    file.call("a")
    file.item("custom_tool_call", call_id="b", name="apply_patch", input='{"free": "text"}')
    file.result("a", 'Rejected("rejected by user")')
    file.item("custom_tool_call_output", call_id="b", output=[{"type": "input_text", "text": "B"}])
    file.assistant("done")
    log = read()
    assert [len(response.events) for response in responses(log.events)] == [3, 1]
    assert [call["arguments"] for call in of_type(log, "tool_call")] == [{"cmd": "ls"}, '{"free": "text"}']
    assert typed(log) == ["go"]
    assert of_type(log, "approval") == [{"state": "denied", "call_id": "a", "by": "user"}]


def test_a_compaction_refers_to_what_it_keeps_so_an_image_is_stored_once(file, read):
    image = {"type": "input_image", "image_url": "data:image/png;base64,PIXELS"}
    kept = [file.user("look", image), file.user("continue"), file.user("continue")]
    file.assistant("seen")
    file.compact(*kept, ENCRYPTED)
    file.compact(*kept, ENCRYPTED)
    log = read()
    assert said(log) == ["Be brief.", "look", "continue", "continue"]
    assert build_context(log).opaque
    assert not build_context(log, history="full").opaque
    assert str(log.events).count("PIXELS") == 1


def test_a_plain_summary_is_no_turn(file, read):
    kept = file.user("go")
    file.assistant("S")
    file.records[-1]["metadata"] = {"compaction_output": True}
    file.compact(kept, {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "S"}]})
    log = read()
    assert said(log) == ["Be brief.", "go", "S"]
    assert responses(log.events) == []


def test_a_compaction_without_a_history_keeps_the_users_messages(file, read):
    file.user("one")
    file.assistant("1")
    file.user("two")
    file.compact(message="S")
    assert said(read()) == ["Be brief.", "one", "two", "S"]


@pytest.mark.parametrize(("turns", "left"), [(0, 4), (1, 2), (2, 0), (9, 0)])
def test_a_rollback_cuts_before_a_human_message(file, read, turns, left):
    file.user("one")
    file.assistant("1")
    file.user("two")
    file.assistant("2")
    file.roll_back(turns)
    file.user("three")
    assert said(read()) == ["Be brief.", *["one", "1", "two", "2"][:left], "three"]


def test_a_fork_holds_its_own_copy_of_its_parent(file, tmp_path):
    file.user("shared")
    fork = Codex("fork", forked_from_id="s")
    fork.records += file.records
    fork.user("only in the fork")
    file.user("only in the parent")
    file.records += fork.records
    parent, child = read_sessions(file.write(tmp_path / "both.jsonl"))
    assert said(parent)[1:] == ["shared", "only in the parent"]
    assert said(child)[1:] == ["shared", "only in the fork"]
    assert of_type(child, "session")[0]["forked_from"] == {"session": "s"}
    assert only_session(fork.write(tmp_path / "fork.jsonl")).events == child.events


def test_a_fork_stays_itself_through_each_header_that_it_copied(file, tmp_path):
    file.user("shared")
    file.records += Codex(git={"branch": "renamed"}).records
    fork = Codex("fork", forked_from_id="s")
    fork.add(type="event_msg", payload={"type": "task_started"})
    fork.records += file.records
    fork.user("only in the fork")
    log = only_session(fork.write(tmp_path / "fork.jsonl"))
    assert (log.session, said(log)[1:]) == ("fork", ["shared", "only in the fork"])


def test_two_identical_lines_are_two_messages(file, read):
    file.user("again")
    file.records.append(file.records[-1])
    assert said(read())[1:] == ["again", "again"]


def test_tools_are_reported_missing_until_they_are_recorded(file, read):
    assert "tools" in build_context(read()).missing[0]
    tools = [{"type": "function", "name": "wait", "parameters": {}}, {"type": "custom", "name": "exec"}]
    file.item("additional_tools", tools=[{"type": "namespace", "name": "functions", "tools": tools}])
    context = build_context(read())
    assert ([tool["function"]["name"] for tool in context.tools], context.missing) == (["wait", "exec"], [])
    file.item("web_search_call", action={"query": "q"})
    assert "web search" in build_context(read()).missing[0]


def test_a_compressed_rollout_reads_the_same(file, read, tmp_path):
    file.user("go")
    packed = tmp_path / "rollout.jsonl.zst"
    packed.write_bytes(b"".join(map(zstandard.compress, file.lines())))
    assert only_session(packed).events == read().events


def test_an_unknown_item_is_said_to_be_missing(file, read):
    file.item("ghost_snapshot")
    assert len(build_context(read()).missing) == 1
    file.item("invented_next_year", text="hello")
    assert "no form in a chat" in build_context(read()).missing[-1]
    file.compact({"type": "context_compaction", "encrypted_content": "gAAAA"})
    assert build_context(read()).opaque


class TestFilesThatContinueAnother:
    FIRST, SECOND, FORK = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "123")

    @pytest.fixture
    def paths(self, tmp_path):
        """A session, its revert of the second turn, and a fork from the middle of that."""

        def write(folder, name, session, prompts, base=None, start=0):
            file = Codex(session, history_base=base and {"thread_id": base, "end_ordinal_exclusive": start})
            for prompt in prompts:
                file.user(prompt)
            for ordinal, record in enumerate(file.records, start):
                record["ordinal"] = ordinal
            return file.write(tmp_path / folder / f"rollout-2026-{name}.jsonl")

        first, second, fork = self.FIRST, self.SECOND, self.FORK
        return [
            write("archived_sessions", first, first, ["one", "reverted"]),
            write("sessions/2026/03/01", f"{first}_{second}", first, ["two", "three"], first, 2),
            write("sessions/2026/03/02", fork, fork, ["forked"], second, 4),
        ]

    def test_a_revert_is_a_rewind_and_a_fork_gets_its_own_copy(self, paths, store, tmp_path):
        assert import_paths(store, paths).rejected == []
        assert said(store.load(self.FIRST)) == ["Be brief.", "one", "two", "three"]
        assert said(store.load(self.FORK)) == ["Be brief.", "one", "two", "forked"]
        assert "three" not in str(list(store.events(self.FORK)))
        paths[1].write_bytes(paths[1].read_bytes() * 2)
        with Store(f"sqlite:///{tmp_path}/backwards.db") as backwards:
            assert import_paths(backwards, paths[::-1]).rejected == []
            assert stored(backwards) == stored(store)

    @pytest.mark.parametrize("named", [FIRST, SECOND, "../*"], ids=["deleted", "itself", "a path"])
    def test_a_history_that_is_not_found_is_said_to_be_missing(self, paths, named):
        paths[0].unlink()
        paths[1].write_text(
            paths[1].read_text().replace(f'"thread_id":"{self.FIRST}"', f'"thread_id":"{named}"')
        )
        assert "was not found" in build_context(only_session(paths[1])).missing[-1]


def test_what_a_hook_adds_after_a_compaction_goes_with_it(file, read):
    def from_hook(said):
        about = {"content_item_kinds": ["hooks.additional_context"]}
        content = [{"type": "input_text", "text": said}]
        file.item(
            "message", role="developer", content=content, internal_chat_message_metadata_passthrough=about
        )

    file.compact(file.user("one"), ENCRYPTED)
    from_hook("restated")
    file.user("two")
    from_hook("about two")
    assert [event.data["content"] for event in read().events if "restores" in event.data] == ["restated"]
