"""One suite for both stores."""

import importlib
import os
import sqlite3
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select, text
from sqlalchemy.exc import IntegrityError
from sqlmodel import Field, SQLModel

from ledger.codec import canonical, load_batch, loads
from ledger.errors import BadInput, NotFound, Unavailable
from ledger.store import Store
from ledger.store.rows import snapshots
from ledger.store.snapshots import rebuild_snapshots
from ledger.store.store import read_head
from ledger.store.tables import metadata
from ledger.store.verify import verify
from ledger.validation import validate_exported
from tests.support.events import assistant, event, in_session, record, user
from tests.support.services import ROOT, eventually


def other(data, id=None):
    return {"session": "s", "type": "other", "data": data} | ({"id": id} if id else {})


def nested(depth):
    return {"in": nested(depth - 1)} if depth > 1 else {}


def test_each_session_is_numbered_in_arrival_order_whatever_the_times(any_store):
    late, early = {"time": "2030-01-01T00:00:00Z"}, {"time": "2020-01-01T00:00:00Z"}
    any_store.append([*in_session("b", user("1") | late), *in_session("a", user("x"))])
    record(any_store, "b", user("2") | early, event("other"))
    assert [(e.seq, e.data.get("content")) for e in any_store.events("b")] == [(1, "1"), (2, "2"), (3, None)]
    assert [(s.id, s.events, s.counts) for s in any_store.sessions()] == [
        ("a", 1, {"message": 1}),
        ("b", 3, {"message": 2, "other": 1}),
    ]


def test_the_same_event_in_any_key_order_is_a_duplicate(any_store):
    first = any_store.append([other({"a": 1, "b": {"c": 2, "d": 3}}, "e")] * 2)
    head = any_store.session("s").hash
    again = any_store.append([other({"b": {"d": 3, "c": 2}, "a": 1}, "e")])
    assert [(r.stored, r.duplicates) for r in (first, again)] == [(1, 1), (0, 1)]
    assert any_store.session("s").hash == head


@pytest.mark.parametrize("changed", [other({"a": True}, "e"), other({"a": 1}, "e") | {"type": "decision"}])
def test_another_event_under_a_used_id_is_refused_alone(any_store, changed):
    any_store.append([other({"a": 1}, "e")])
    receipt = any_store.append([other({}), changed, "junk", other({})])
    assert (receipt.stored, [r.index for r in receipt.rejected]) == (2, [1, 2])
    assert "conflict" in receipt.rejected[0].reason
    assert [e.seq for e in any_store.events("s")] == [1, 2, 3]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**200), 2**200) | st.text()
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)  # fmt: skip


@settings(max_examples=40)
@given(data=st.dictionaries(st.text(), JSON, max_size=4))
def test_data_comes_back_as_it_was_sent(any_store, data):
    any_store.append([other(data)])
    (stored,) = any_store.events("s", any_store.session("s").events - 1)
    assert canonical(stored.data) == canonical(data)


def test_json_that_libraries_mangle_survives_and_verifies(any_store):
    raw = rb'{"nul":"a\u0000b","big":123456789012345678901234567890,"half":"\ud83d!","f":[1e22,1e-7,0.10]}'
    any_store.append(load_batch(b'{"session":"s","type":"other","data":%b}' % raw))
    (stored,) = any_store.events("s")
    assert stored.data == {
        "nul": "a\0b",
        "big": 123456789012345678901234567890,
        "half": "\ufffd!",
        "f": [1e22, 1e-7, 0.1],
    }
    assert verify(any_store).ok


@pytest.mark.parametrize("number", [float("nan"), float("inf")])
def test_a_number_that_json_lacks_is_refused_and_never_turned_into_null(store, number):
    receipt = store.append([other({"x": number}), other({"x": None})])
    assert (receipt.stored, receipt.rejected[0].index) == (1, 0)


def test_nesting_is_limited_to_100(store):
    receipt = store.append([other(nested(100)), other(nested(101))])
    assert (receipt.stored, receipt.rejected[0].index) == (1, 1)
    assert "100" in receipt.rejected[0].reason


def test_gaps_open_and_close_with_a_producers_counter(any_store):
    def send(*numbers):
        any_store.append([other({}) | {"producer": "p", "n": n} for n in numbers])
        return any_store.session("s").gaps

    assert [send(1, 2), send(6), send(4), send(4), send(3, 5)] == [0, 3, 2, 2, 0]


def test_sessions_page_in_byte_order_on_both_stores(any_store):
    names = ["B", "a", "a-b", "ab", "z", "é", "세션"]
    any_store.append([other({}) | {"session": name} for name in reversed(names)])
    assert any_store.session_ids() == names
    assert [s.id for s in any_store.sessions("a", 2)] == ["a-b", "ab"]


@pytest.mark.parametrize("name", ["nobody", "a\0b", "\udc80"])
def test_an_unknown_session_is_not_found(any_store, name):
    with pytest.raises(NotFound):
        any_store.session(name)
    with pytest.raises(NotFound):
        verify(any_store, [name])


def test_a_page_ends_at_its_byte_limit_and_reading_goes_on(any_store):
    record(any_store, "s", *(user("x" * 1000) for _ in range(5)), event("other"))
    assert [row.seq for row in any_store.page("s", 1, 100, max_bytes=1500)] == [2, 3]
    assert [row.seq for row in any_store.rows("s", 1, 2)] == [2, 3]
    assert [row.seq for row in any_store.rows("s", types=["other"])] == [6]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM events",
        "UPDATE events SET type = 'other'",
        "UPDATE events SET data = digest",
        "UPDATE events SET data = NULL",
        "UPDATE events SET data = NULL, salt = NULL, id = 'renamed'",
        {"sqlite": "REPLACE INTO events SELECT * FROM events", "postgresql": "TRUNCATE events"},
    ],
)
def test_the_database_itself_refuses_changes(any_store, statement):
    record(any_store, "s", user("hello"))
    with pytest.raises(IntegrityError, match="append-only"), any_store.database.write() as connection:
        connection.execute(
            text(statement if isinstance(statement, str) else statement[connection.dialect.name])
        )
    assert [e.data["content"] for e in any_store.events("s")] == ["hello"]


def test_rebuilding_gives_the_same_snapshots(any_store):
    compaction = event("compaction", summary="short", keep=["u"], tokens_before=900)
    record(any_store, "s", user("one", "u"), assistant("two"), compaction, user("three"), compaction)
    with any_store.database.write() as connection:
        taken = connection.execute(select(snapshots).order_by("seq")).all()
        rebuild_snapshots(connection, read_head(connection, "s"))
        assert connection.execute(select(snapshots).order_by("seq")).all() == taken
    assert [(s.seq, s.tokens_before) for s in any_store.snapshots("s")] == [(3, 900), (5, 900)]


def test_an_export_moves_to_another_store_with_its_hashes(any_store, tmp_path):
    record(any_store, "s", user("a\0b"), event("other", big=2**70), event("compaction", summary="short"))
    with Store(f"sqlite:///{tmp_path}/copy.db") as copy:
        copy.append(map(loads, any_store.export("s")), check=validate_exported)
        assert list(copy.export("s")) == list(any_store.export("s"))
        assert verify(copy).ok


def test_threads_that_append_to_overlapping_sessions_leave_whole_chains(any_store):
    def send(worker):
        names = ["a", "b"] if worker % 2 else ["b", "a"]
        for n in range(10):
            any_store.append([other({"n": n}, id) | {"session": s} for s in names for id in (None, f"e{n}")])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(4)))
    assert [s.events for s in any_store.sessions()] == [50, 50]
    assert verify(any_store).ok


APPEND = """
import os, sys
from ledger.store import Store
store = Store(os.environ["TURNLEDGER_DB"])
for n in range(int(sys.argv[2])):
    store.append([{"session": "s", "type": "other", "data": {"by": sys.argv[1], "n": n}}])
"""


def appender(name, count):
    return subprocess.Popen([sys.executable, "-c", APPEND, name, str(count)], cwd=ROOT)


def test_processes_that_create_the_database_together_never_share_a_seq(db_url):
    processes = [appender(name, 40) for name in "abc"]
    assert [process.wait() for process in processes] == [0, 0, 0]
    with Store(db_url) as store:
        for name in "abc":
            assert [e.data["n"] for e in store.events("s") if e.data["by"] == name] == list(range(40))
        assert verify(store).ok


def test_a_writer_whose_turn_is_over_lets_a_waiting_one_go_first(store, monkeypatch):
    monkeypatch.setattr("ledger.store.sqlite.TURN_SECONDS", 0)
    with Store(store.database.name) as waiting, ThreadPoolExecutor(1) as pool:
        with store.database.write():
            pool.submit(record, waiting, "s", user("waited"))
            eventually(lambda: waiting.database.turns._queue.is_locked)
        record(store, "s", user("busy"))
    assert [e.data["content"] for e in store.events("s")] == ["waited", "busy"]


def test_a_write_waits_for_another_programs_transaction(store):
    outsider = sqlite3.connect(store.database.file, isolation_level=None, check_same_thread=False)
    outsider.execute("BEGIN IMMEDIATE")
    threading.Timer(0.2, outsider.close).start()
    assert record(store, "s", user("hello")).stored == 1


def test_sqlite_syncs_fully_and_keeps_its_files_private(store):
    record(store, "s", user("hello"))
    with store.database.read() as connection:
        pragmas = [connection.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous")]
    assert pragmas == ["wal", 2]
    folder = store.database.file.parent
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.iterdir())} == {0}


def test_the_models_equal_the_migrated_schema(any_store):
    importlib.import_module("api.server.run")  # Each feature defines its own tables.
    importlib.import_module("ledger.importers.bookmarks")
    with any_store.database.read() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), metadata)
    assert differences == []


def test_a_host_program_may_have_tables_of_the_same_names():
    class Events(SQLModel, table=True):
        id: int = Field(primary_key=True)

    assert SQLModel.metadata.tables["events"].columns.keys() == ["id"]
    assert "seq" in metadata.tables["events"].columns


def test_a_database_from_a_newer_version_is_left_alone(any_store):
    with any_store.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Unavailable, match="newer turnledger"):
        Store(os.environ["TURNLEDGER_DB"])


@pytest.mark.parametrize("url", ["ledger.db", "mysql://host/name", "sqlite://", "postgresql://host:port/x"])
def test_an_unusable_url_says_how_to_write_one(url):
    with pytest.raises(BadInput, match="write it like"):
        Store(url)


def test_a_file_that_is_no_database_is_an_error_and_stays_as_it_was(tmp_path):
    (tmp_path / "notes").write_text("my notes\n" * 200)
    with pytest.raises(Unavailable, match="not a database"):
        Store(f"sqlite:///{tmp_path}/notes")
    assert (tmp_path / "notes").read_text() == "my notes\n" * 200


def test_a_sessions_row_stays_small_and_every_producer_is_remembered(any_store):
    def send(*numbers, producers=range(100)):
        for n in numbers:
            any_store.append(
                in_session("s", *(user("hi", f"{p}-{n}") | {"producer": f"p{p}", "n": n} for p in producers))
            )
        return any_store.session("s").gaps

    assert [send(1, 2), send(1, 3), send(6, producers=[0]), send(4, producers=range(1, 100))] == [0, 0, 2, 2]
    assert send(5, 4, 7, producers=[0]) == 0
    with any_store.database.read() as connection:
        assert len(connection.scalar(text("SELECT producers FROM sessions"))) < 500
