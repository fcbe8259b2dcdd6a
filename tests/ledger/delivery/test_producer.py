import asyncio
import dataclasses
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from ledger import Recorder
from ledger.codec import canonical, loads
from ledger.delivery.transport import as_array, batches
from ledger.encoding import encode
from ledger.errors import BadInput, Unavailable
from ledger.events import EVENT_TYPES
from tests.support.nats import contents, run_agent


@pytest.fixture
def url():
    return os.environ["TURNLEDGER_DB"]


def test_every_event_type_has_a_method(any_store, db_url):
    with Recorder(db_url, session="s") as log:
        ids = [
            log.describe(agent="a"),
            log.config(system="Be brief."),
            first := log.message("user", "Never touch migrations/."),
            log.tool_call("c1", "bash", {"cmd": "ls"}),
            log.tool_result("c1", "README.md"),
            log.approval("granted", call_id="c1"),
            log.constraint(id="r", kind="omission", text="No bullets.", reply="^-"),
            log.decision("sqlite", rejected=["redis"]),
            log.compaction(summary="…", keep=[first]),
            log.edit([first]),
            log.rewind(None),
            log.other(note=1, id="mine"),
        ]
    stored = list(any_store.events("s"))
    assert [(event.id, event.type) for event in stored] == list(zip(ids, EVENT_TYPES, strict=True))
    assert ids[-1] == "mine"
    assert any_store.session("s").gaps == 0


def test_threads_and_coroutines_keep_their_own_order(store, url):
    async def agent(log):
        for number in range(200):
            log.message("user", f"async {number}")
            await asyncio.sleep(0)
        await log.aflush()

    with Recorder(url, session="s") as log, ThreadPoolExecutor() as pool:
        for name in "abc":
            pool.submit(lambda name=name: [log.message("user", f"{name} {number}") for number in range(200)])
        asyncio.run(agent(log))
    said = [text.split() for text in contents(store, "s")]
    for name in ("a", "b", "c", "async"):
        assert [int(number) for who, number in said if who == name] == list(range(200))
    assert [row.n for row in store.rows("s")] == list(range(1, 801))


def test_data_is_taken_at_the_call_and_odd_values_never_fail(store, url):
    class Model(BaseModel):
        day: date

    point = dataclasses.make_dataclass("Point", ["x"])(float("inf"))
    result = {"big": 2**70, "nul": "\0", "half": "\ud83d", 1: {"set"}, "path": PurePosixPath("/a")}
    with Recorder(url, session="s") as log:
        log.tool_result("c", result)
        result["big"] = 0
        log.tool_result("c", [float("nan"), None, point])
        log.tool_result("c", [Model(day=date(2026, 3, 1)), b"\xff"])
    assert contents(store, "s") == [
        {"big": 2**70, "nul": "\0", "half": "\ufffd", "1": ["set"], "path": "/a"},
        ["nan", None, {"x": "inf"}],
        [{"day": "2026-03-01"}, "\\xff"],
    ]


def test_what_cannot_be_stored_is_counted_logged_and_a_gap(store, url, caplog):
    loop = []
    loop.append(loop)
    with Recorder(url, session="s") as log:
        log.message("robot", "refused by the ledger")
        log.message("user", "kept")
        log.tool_result("c", loop)
        with pytest.raises(Unavailable, match="2 of the events"):
            log.flush()
        log.flush()
    assert log.dropped == store.session("s").gaps == 2
    assert "nested more than 100 deep" in caplog.text
    assert "data.role" in caplog.text


@pytest.mark.parametrize(
    ("url", "session"),
    [("127.0.0.1:4222", "s"), ("nats://", "s"), ("http://h:port", "s"), ("sqlite://", "s"), ("ftp://h", "s")]
    + [("sqlite:///~no-such-user/ledger.db", "s"), ("postgresql://host]", "s")]
    + [("nats://127.0.0.1", name) for name in ("", "a/b", "..", "a\n", "x" * 201, None)],
)
def test_a_wrong_url_or_session_is_refused_at_the_start(url, session):
    with pytest.raises(BadInput):
        Recorder(url, session=session)


def test_importing_the_recorder_loads_no_sql_web_or_model_library():
    loaded = run_agent("print(*sys.modules)").stdout.split()
    assert not {"sqlalchemy", "sqlite3", "psycopg", "fastapi", "httpx", "litellm", "scipy", "api"} & set(
        loaded
    )


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES)
def test_json_is_encoded_as_it_is(value):
    assert canonical(loads(encode(value))) == canonical(value)


@given(st.lists(st.binary(min_size=1, max_size=30)), st.integers(1, 60))
def test_batches_keep_order_and_their_limit(events, limit):
    made = list(batches(events, limit))
    assert [event for batch in made for event in batch] == events
    assert all(len(as_array(batch)) <= limit or len(batch) == 1 for batch in made)
