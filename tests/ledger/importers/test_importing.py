import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlalchemy import select, update

from ledger.errors import BadInput
from ledger.importers import discover, follow, import_paths, importing, read_sessions, source
from ledger.importers.bookmarks import bookmarks
from ledger.importers.claude_code import ClaudeCode
from ledger.store.verify import verify
from tests.support.tampering import blank
from tests.support.transcripts import Claude, Codex, Pi, eventful, stored

FORMATS = list(eventful())


@pytest.fixture
def other(tmp_path, open_store):
    with open_store(f"sqlite:///{tmp_path}/other/ledger.db") as store:
        yield store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.jsonl"


@pytest.fixture
def parsed(monkeypatch):
    """The lines that were parsed."""
    lines, parse = [], source.load_or_error
    monkeypatch.setattr(source, "load_or_error", lambda raw: lines.append(raw) or parse(raw))
    return lines


def chatty(turns=50):
    file = Claude()
    for turn in range(turns):
        file.user(f"private question {turn}")
        file.assistant(f"private answer {turn}")
    return file


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_gives_the_same_events_in_steps_whole_and_in_memory(name, store, other, path):
    raw = b"".join(eventful()[name].lines())
    path.write_bytes(raw)
    assert import_paths(other, [path]).rejected == []
    whole = stored(other)
    assert {log.session: [event[:6] for event in log.events] for log in read_sessions(path)} == whole
    ends = [at for at, byte in enumerate(raw) if byte == 10]
    for cut in (cut for place, end in enumerate(ends) for cut in (end - 20, end + place % 2)):
        path.write_bytes(raw[:cut])
        import_paths(store, [path])
        assert all(found == whole[session][: len(found)] for session, found in stored(store).items())
    assert stored(store) == whole


@pytest.mark.parametrize("name", FORMATS)
def test_importing_again_stores_nothing_even_from_a_copy(name, store, tmp_path):
    file = eventful()[name]
    first = import_paths(store, [file.write(tmp_path / "file.jsonl")])
    for again in (tmp_path / "file.jsonl", file.write(tmp_path / "copy" / "file.jsonl")):
        receipt = import_paths(store, [again])
        assert (receipt.stored, receipt.rejected, receipt.sessions) == (0, [], first.sessions)
        assert receipt.duplicates == first.stored + first.duplicates


@pytest.mark.parametrize("name", FORMATS)
def test_a_bookmark_restores_every_reader(name, store, path, parsed):
    import_paths(store, [eventful()[name].write(path)])
    with path.open("ab") as file:
        file.write(b"\n")
    parsed.clear()
    import_paths(store, [path])
    assert parsed == []


def test_only_what_is_new_is_parsed(any_store, path, parsed):
    file = chatty()
    import_paths(any_store, [file.write(path)])
    file.user("new")
    parsed.clear()
    assert import_paths(any_store, [file.write(path)]).stored == 1
    assert import_paths(any_store, [path]).stored == 0
    assert parsed == file.lines()[-1:]


def test_a_rewritten_file_is_read_from_the_start(store, path):
    import_paths(store, [chatty().write(path)])
    path.write_bytes(path.read_bytes().replace(b"question 25", b"QUESTION 25"))
    [conflict] = import_paths(store, [path]).rejected
    assert (conflict.line, "--as" in conflict.reason) == (51, True)
    renamed = import_paths(store, [path], name="again")
    assert (renamed.sessions, renamed.rejected, renamed.duplicates) == (["again"], [], 0)


def test_a_bookmark_that_cannot_be_read_costs_only_time(store, path):
    file = chatty(2)
    import_paths(store, [file.write(path)])
    with store.database.write() as connection:
        connection.execute(update(bookmarks).values(reader=b"[]"))
    file.user("new")
    assert import_paths(store, [file.write(path)]).stored == 1
    assert store.session("s").importer == ClaudeCode.importer()


def test_a_new_name_holds_for_each_session_as_the_file_grows(store, path):
    file = chatty(1)
    import_paths(store, [file.write(path)], name="mine")
    file.user("side", parent=None, isSidechain=True, agentId="x")
    assert import_paths(store, [file.write(path)], name="mine").sessions == ["mine", "mine.s.agent-x"]


def test_no_bookmark_holds_a_sessions_text(store, path):
    file = chatty(2)
    file.request("q", ("user", "private blob"), system="hash")
    file.note("queue-operation", operation="enqueue", content="private and queued")
    file.user("private and held back")
    import_paths(store, [file.write(path)])
    with store.database.read() as connection:
        [row] = connection.execute(select(bookmarks))
    assert b"private" not in row.bookmark + row.reader


@pytest.mark.parametrize("name", FORMATS)
def test_erased_events_do_not_come_back(name, store, tmp_path):
    file = eventful()[name]
    for session in import_paths(store, [file.write(tmp_path / "file.jsonl")]).sessions:
        with store.database.write() as connection:
            blank(connection, session, 1, 1000)
    receipt = import_paths(store, [tmp_path / "file.jsonl", file.write(tmp_path / "copy" / "file.jsonl")])
    assert (receipt.stored, receipt.rejected) == (0, [])
    assert all(event.erased for session in store.session_ids() for event in store.events(session))


def test_imports_of_one_file_at_once_leave_one_chain(any_store, other, path, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_EVENTS", 7)
    import_paths(other, [chatty().write(path)])
    with ThreadPoolExecutor(4) as pool:
        receipts = list(pool.map(lambda _: import_paths(any_store, [path]), range(4)))
    assert stored(any_store) == stored(other)
    assert sum(receipt.stored for receipt in receipts) == other.session("s").events
    assert verify(any_store, ["s"]).ok


def test_an_interrupted_import_is_finished_by_the_next(store, other, path, monkeypatch):
    def interrupt(_what, done, _total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(importing, "BATCH_EVENTS", 7)
    import_paths(other, [chatty().write(path)])
    with pytest.raises(KeyboardInterrupt):
        import_paths(store, [path], progress=interrupt)
    assert import_paths(store, [path]).duplicates > 0
    assert stored(store) == stored(other)


def test_bad_events_are_reported_by_line_or_by_index(store, path):
    good = {"session": "s", "type": "other", "data": {"big": 2**80}}
    values = [good, {"session": "s", "type": "nonsense", "data": {}}, 5, good]
    path.write_text("\n".join(map(json.dumps, values)))
    for stored_now in (2, 0):
        receipt = import_paths(store, [path])
        assert (receipt.stored, [refused.line for refused in receipt.rejected]) == (stored_now, [2, 3])
    path.write_text(json.dumps(values, indent=1))
    receipt = import_paths(store, [path])
    assert (receipt.stored, [refused.index for refused in receipt.rejected]) == (0, [1, 2])
    assert next(store.events("s")).data == {"big": 2**80}


def test_the_list_of_bad_lines_is_bounded(store, path, monkeypatch):
    monkeypatch.setattr(importing, "MAX_REJECTED", 3)
    path.write_bytes(b"".join(chatty(1).lines()) + b"junk\n" * 50)
    *listed, last = import_paths(store, [path]).rejected
    assert (len(listed), "not listed" in last.reason) == (3, True)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"dear diary\n", "none of the known formats"),
        (b'{"a": 1}\n', "none of the known formats"),
        ('{"role": "user"}'.encode("utf-16"), "UTF-16"),
        (b'{"role": "user"}\r{"role": "user"}\r', "carriage return"),
        (b'{"messages": [], "reward": NaN}\n', "no NaN"),
        (b'[\n  {"role": "user"\n', "not valid JSON"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 20, "cannot be unpacked"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(store, path, raw, cause):
    path.write_bytes(raw)
    with pytest.raises(BadInput, match=rf"file\.jsonl.*{cause}"):
        import_paths(store, [path])


def test_a_pipe_is_read_like_a_file(store):
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.writelines(chatty(1).lines())
    with os.fdopen(reading):
        assert import_paths(store, [Path(f"/dev/fd/{reading}")]).sessions == ["s"]


def test_a_folder_gives_its_sessions_and_skips_its_other_files(store, tmp_path):
    folder = tmp_path / "project"
    chatty(1).write(folder / "s.jsonl")
    agent = Claude(isSidechain=True, agentId="x")
    agent.user("task")
    agent.write(folder / "s" / "subagents" / "deep" / "agent-x.jsonl")
    (folder / "sessions-index.json").write_text('{"entries": []}')
    (folder / "empty.jsonl").touch()
    receipt = import_paths(store, [folder])
    assert (receipt.sessions, receipt.rejected) == (["s", "s.agent-x"], [])
    assert receipt.skipped == [str(folder / "sessions-index.json")]


def test_discovery_looks_in_each_runtimes_folder(tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    files = [
        Pi().write(home / ".pi/agent/sessions/--project--/a.jsonl"),
        Codex().write(tmp_path / "codex/sessions/2026/03/01/rollout-a.jsonl"),
        chatty(1).write(home / ".claude/projects/-project/a.jsonl"),
    ]
    Codex().write(home / ".claude/history.jsonl")
    for age, file in enumerate(files):
        os.utime(file, (age, age))
    assert discover() == files
    assert discover(datetime.fromtimestamp(1, UTC)) == files[1:]


def test_following_yields_the_files_that_change(tmp_path):
    first, second = chatty(1).write(tmp_path / "a.jsonl"), tmp_path / "b.jsonl"
    changes = follow(lambda: [first, second], pause=0)
    assert next(changes) == [first]
    chatty(1).write(second)
    assert next(changes) == [second]
    chatty(2).write(first)
    second.unlink()
    assert next(changes) == [first]
