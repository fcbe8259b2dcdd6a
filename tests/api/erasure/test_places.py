"""After an erasure, the text is in no table and no file."""

import json
import os
import random
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import MetaData, insert, inspect, select

from api.broker import BrokerStatus, broker
from api.erasure import tables
from api.erasure.erasing import erase
from api.erasure.retention import expire
from api.hook import mailbox
from api.monitor.alerts import AlertContent, NewAlert, add_alerts
from api.monitor.dismissals import Dismissal, dismiss
from api.monitor.findings import StoredAudit, save_audits
from api.monitor.tallies import Tally, save_tallies
from ledger import Recorder
from ledger.clock import now
from ledger.codec import dumps
from ledger.delivery.spool import Spool
from ledger.destination import Destination, spool_folder
from ledger.errors import NotFound
from ledger.search import index_steps
from ledger.store.erase import POSTGRESQL_KEEPS
from ledger.store.rejects import Refusal, keep_rejects, list_rejects
from ledger.store.verify import verify
from ledger.stream.folders import folder_of
from probes import jobs
from probes.gate.options import GateOptions
from probes.jobs import jobs as jobs_table
from probes.reconstruction import Probe
from probes.reconstruction.stored import add_probes
from probes.replay.options import ReplayOptions
from replayer.model import Model
from replayer.request import Reply, Request
from replayer.samples import Draw, Samples
from tests.support.events import event, in_session, record, user
from tests.support.nats import Nats, contents, count, create_stream, holds, publish, writing
from tests.support.server import Server
from tests.support.services import eventually, free_port, need

SECRET = "zq7-private-4471"
MARK = SECRET.encode()


def tables_holding(store, text):
    schema = MetaData()
    with store.database.read() as connection:
        schema.reflect(connection)
        return {
            name
            for name, table in schema.tables.items()
            if any(text in repr(tuple(row)) for row in connection.execute(select(table)))
        }


def fill(wiring, session, text):
    """Put the text in every table that can hold it."""
    store = wiring.store
    compaction = event("compaction", summary=text, keep=[f"no such {text}"])
    record(store, session, event("session", title=text, labels=[text]), user(text), compaction)
    list(index_steps(store))
    Samples(store.database, Model("openai/m")).keep(Draw(Request([]), 0, session), Reply(text=text))
    add_probes(store, [Probe(session=session, kind="decision", question="Which?", answer=text, sources=[2])])
    finding = AlertContent(kind="loss", session=session, seq=3, message=text)
    with store.database.write() as connection:
        add_alerts(store, connection, [NewAlert(finding, (session,))], ())
        save_tallies(store, connection, [Tally(session, "checks", "", 3, [[text, "omission"]])])
        save_audits(store, connection, [StoredAudit(session=session, seq=3, untested=[text])], now())
    dismiss(store, Dismissal(session=session, seq=3, finding=text), now())
    jobs.keep(wiring, "replay", ReplayOptions(session=session), finding)
    jobs.keep(wiring, "gate", GateOptions(sessions=["elsewhere", session]), finding)
    batch = json.dumps([{"session": "elsewhere"}, {"session": session, "data": text}]).encode()
    keep_rejects(store.database, [Refusal(session, "subject", None, "broken", batch[:-1])])
    mailbox.leave(session, text)


def test_every_table_is_accounted_for(any_store):
    """For a new table, decide in `api/erasure/tables.py` whether it can hold a session's text."""
    named = [*tables.REWRITTEN, *tables.STORED_FIRST, *tables.WITHOUT_TEXT, *tables.DERIVED]
    assert sorted(named) == sorted(inspect(any_store.database.engine).get_table_names())


@pytest.mark.parametrize("ranges", [None, [(1, 3)]])
def test_the_text_leaves_every_table_and_other_sessions_keep_theirs(db_url, wiring, tmp_path, ranges):
    fill(wiring, "세션", SECRET)
    fill(wiring, "other", "kept-text")
    holders = {*tables.REWRITTEN, *tables.DERIVED} - {"search_blocks"}
    assert tables_holding(wiring.store, SECRET) == holders
    erasure = erase(wiring, "세션", ranges)
    assert erasure.removed == dict.fromkeys(tables.DERIVED, 1) | {"jobs": 2}
    assert tables_holding(wiring.store, SECRET) == set()
    assert tables_holding(wiring.store, "kept-text") == holders
    assert not holds(MARK, tmp_path)
    assert erasure.remains == ([] if wiring.store.database.file else [POSTGRESQL_KEEPS])
    assert verify(wiring.store).ok


def test_a_job_over_every_session_goes_even_if_it_names_none(db_url, wiring):
    record(wiring.store, "s", user(SECRET))
    jobs.keep(wiring, "gate", GateOptions(all=True), Reply(text=SECRET))
    waiting = jobs.submit(wiring, "gate", GateOptions(all=True))
    erase(wiring, "s")
    assert [job.id for job in jobs.listed(wiring)] == [waiting.id]


def test_work_that_began_before_an_erasure_stores_nothing_after_it(db_url, wiring):
    record(wiring.store, "s", user(SECRET))
    model, draw = Model("openai/m"), Draw(Request([]), 0, "s")
    early = Samples(wiring.store.database, model)
    erase(wiring, "s")
    early.keep(draw, Reply(text=SECRET))
    jobs.keep(wiring, "replay", ReplayOptions(session="s"), Reply(text=SECRET))
    jobs.keep(wiring, "gate", GateOptions(all=True), Reply(text=SECRET))
    assert tables_holding(wiring.store, SECRET) == set()
    late = Samples(wiring.store.database, model)
    late.keep(draw, Reply(text="new"))
    assert late.find(draw).text == "new"


def test_no_copy_stays_in_the_unused_part_of_a_page(wiring):
    """Deleting rows moves their neighbours, and `secure_delete` can miss what those leave behind."""
    chance, names = random.Random(1), [f"s{number}" for number in range(10)]
    rows = [
        {"id": f"{id:x}", "session": name, "result": f"<{name} text>" * size}
        for id in range(4000)
        for name, size in [(chance.choice(names), int(chance.lognormvariate(4.5, 1.3)))]
    ]
    with wiring.store.database.write() as connection:
        fixed = {"kind": "gate", "state": "done", "created": "", "updated": "", "attempts": 0}
        connection.execute(insert(jobs_table).values(fixed), rows)
    for name in names:
        record(wiring.store, name, user("hello"))
        erase(wiring, name)
        assert not holds(f"<{name} text>".encode(), wiring.folder)


def test_a_reader_that_keeps_the_old_pages_is_reported_and_a_second_run_finishes(store, cli, monkeypatch):
    monkeypatch.setattr("ledger.store.erase.READER_SECONDS", 0)
    record(store, "s", user(SECRET))
    with closing(sqlite3.connect(store.database.file)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM events").fetchall()
        assert "Run the same erasure again" in cli("erase", "s", "--yes").out
    assert cli("erase", "s", "--yes", "--json").json["remains"] == []
    assert not holds(MARK, store.database.file.parent)


def test_vacuum_full_clears_the_table_files_of_postgresql(postgres, monkeypatch, request):
    monkeypatch.setenv("TURNLEDGER_DB", postgres.new_database())
    wiring = request.getfixturevalue("wiring")
    fill(wiring, "s", SECRET)
    with wiring.store.database.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as connection:
        run = connection.exec_driver_sql
        oid = run("SELECT oid FROM pg_database WHERE datname = current_database()").scalar()
        files = postgres.folder / "data" / "base" / str(oid)
        run("CHECKPOINT")
        assert holds(MARK, files)
        erase(wiring, "s")
        run("VACUUM FULL")
        run("CHECKPOINT")
    assert not holds(MARK, files)
    assert holds(MARK, postgres.folder / "data" / "pg_wal")


def spool(url, *events, ledger=None):
    waiting = Spool.of(Destination.of(url))[-1]
    list(waiting.add([dumps(each) for each in events], ledger))
    return waiting


def test_what_waits_in_a_spool_is_erased_on_record_and_the_rest_still_waits(wiring):
    record(wiring.store, "s", user(SECRET, "sent"))
    mine, other = (
        in_session("s", user(SECRET, "sent"), user(SECRET, "late")),
        in_session("t", user("s", "sent")),
    )
    waiting = spool(f"http://127.0.0.1:{free_port()}", *mine, *other, ledger=wiring.store.identity.ledger)
    spool(wiring.settings.db, *in_session("s", user(SECRET, "direct")))
    assert erase(wiring, "s", [(1, 1)]).erased == 1
    assert waiting.files()[0].read_bytes().splitlines() == [dumps(mine[1]), dumps(other[0])]
    assert erase(wiring, "s").erased == 2
    assert waiting.files()[0].read_bytes().splitlines() == [dumps(other[0])]
    assert not holds(MARK, spool_folder(), wiring.folder)


def test_an_invalid_event_in_a_spool_goes_too_although_it_is_never_stored(wiring):
    record(wiring.store, "s", user("hello"))
    for session in ("s", "never stored"):
        spool(wiring.settings.db, *in_session(session, event("message", role="human", content=SECRET)))
        erasure = erase(wiring, session)
        assert (erasure.removed, erasure.remains) == ({"rejects": 1}, [])
    assert not holds(MARK, spool_folder(), wiring.folder)


def test_the_spool_of_another_ledger_is_left_and_reported(wiring, tmp_path):
    record(wiring.store, "s", user(SECRET, "e1"))
    waiting = spool(f"sqlite:///{tmp_path}/other.db", *in_session("s", user(SECRET, "e1")))
    [remark] = erase(wiring, "s").remains
    assert str(waiting.folder) in remark
    assert holds(MARK, waiting.folder)


@pytest.fixture
def local_nats(private_environment, monkeypatch):
    need("nats-server")
    monkeypatch.delenv("TURNLEDGER_NATS")
    monkeypatch.setenv("TURNLEDGER_NATS_PORT", str(free_port()))
    return f"nats://127.0.0.1:{os.environ['TURNLEDGER_NATS_PORT']}"


def test_no_file_holds_the_text_while_serve_runs(local_nats, store, cli, tmp_path):
    names, file = ("http", "import", "nats", "large"), tmp_path / "session.jsonl"
    file.write_bytes(dumps(in_session("import", user(f"{SECRET} import " * 5000))[0]))
    with Server() as server:
        server.http.post("/v1/events", json=in_session("http", user(f"{SECRET} http"))).raise_for_status()
        assert cli("import", file).code == 0
        publish(local_nats, in_session("nats", user(f"{SECRET} nats"), event("unknown", text=SECRET)))
        with Recorder(local_nats, session="large") as log:
            log.message("user", f"{SECRET} large " * 100_000)
        eventually(lambda: count(store) == 4 and list_rejects(store.database))
        for number, name in enumerate(names):
            mark = f"{SECRET} {name}".encode()
            assert holds(mark, tmp_path / "data")
            if number % 2:
                erasure = cli("erase", name, "--yes", "--json").json
            else:
                erasure = server.http.post(f"/v1/sessions/{name}/erasures").json()
            assert (erasure["erased"], erasure["remains"]) == (1, [])
            assert not holds(mark, tmp_path / "data", tmp_path / "home")
        assert not holds(MARK, tmp_path / "data", tmp_path / "home")
        assert server.http.get("/v1/verify").json()["ok"]
        assert SECRET not in server.log


def test_an_erasure_amid_other_traffic_loses_none_of_it(local_nats, wiring):
    stop, sent = threading.Event(), []

    def chatter():
        with Recorder(local_nats, session="busy") as log:
            while not stop.wait(0.005):
                sent.append(log.message("user", "chatter"))

    with broker(wiring), writing(wiring.store, local_nats), ThreadPoolExecutor() as pool:
        chatting = pool.submit(chatter)
        try:
            eventually(lambda: count(wiring.store))
            publish(local_nats, in_session("s", user(SECRET)))
            eventually(lambda: contents(wiring.store, "s"))
            erasure = erase(wiring, "s")
            assert erasure.remains or not holds(MARK, wiring.folder)
        finally:
            stop.set()
        chatting.result()
        eventually(lambda: len(contents(wiring.store, "busy")) == len(sent))
    assert verify(wiring.store).ok


def test_messages_that_a_dead_serve_left_in_nats_are_stored_and_erased(local_nats, wiring, monkeypatch):
    record(wiring.store, "s", user(SECRET, "stored"))
    with Nats(folder_of(wiring.store)) as nats:
        create_stream(nats.url)
        publish(
            nats.url, *in_session("s", user(SECRET, "stored"), user(SECRET)), in_session("t", user("kept"))
        )
        eventually(lambda: holds(b"kept", nats.folder))
    with monkeypatch.context() as patch:
        patch.setattr(wiring.settings, "nats", "off")
        assert str(nats.folder) in erase(wiring, "s").remains[0]
    erasure = erase(wiring, "s")
    assert (erasure.erased, erasure.remains) == (1, [])
    assert not holds(MARK, wiring.folder)
    assert contents(wiring.store, "t") == ["kept"]


def test_retention_erases_only_what_is_old_and_only_once(db_url, wiring):
    fill(wiring, "s", SECRET)
    cutoff = now()
    record(wiring.store, "s", user("recent"))
    record(wiring.store, "t", user("recent"))
    assert expire(wiring, cutoff, threading.Event()) == 4
    assert tables_holding(wiring.store, SECRET) == set()
    assert contents(wiring.store, "s") == [None, None, None, "recent", None]
    assert expire(wiring, now(), threading.Event()) == 2
    assert expire(wiring, now(), threading.Event()) == 0
    assert verify(wiring.store).ok


def test_serve_applies_the_retention_setting(store):
    record(store, "s", user(SECRET))
    with Server(retention_days=1 / 86_400) as server:
        server.http.post("/v1/events", json=in_session("s", user(SECRET))).raise_for_status()
        eventually(lambda: not holds(MARK, store.database.file.parent))
    assert [each.erased for each in store.events("s", types=["message"])] == [True, True]


def test_serve_does_not_start_with_a_retention_that_it_cannot_apply(cli, monkeypatch):
    monkeypatch.setenv("TURNLEDGER_RETENTION_DAYS", "30d")
    outcome = cli("serve", "--port", 0)
    assert (outcome.code, "TURNLEDGER_RETENTION_DAYS" in outcome.err) == (2, True)


def test_a_reject_that_came_after_the_erasure_goes_with_the_next_one(store, cli):
    record(store, "s", user("hello"))
    cli("erase", "s", "--yes")
    for session in ("s", "never stored"):
        keep_rejects(
            store.database, [Refusal(session, "", None, "broken", dumps({"session": session, "x": SECRET}))]
        )
        Spool.of(Destination.of(store.database.name))[-1].set_aside(
            dumps({"session": session, "x": SECRET}), None
        )
        erasure = cli("erase", session, "--yes", "--json").json
        assert (erasure["removed"], erasure["remains"]) == ({"rejects": 1}, [])
    assert not holds(MARK, store.database.file.parent, spool_folder())
    assert cli("erase", "never stored", "--yes").code == 2


@pytest.mark.parametrize(("status", "word"), [({"replicas": 3}, "Raft"), ({"objects": 1}, "emptied")])
def test_an_empty_stream_is_not_clean_while_nats_keeps_other_copies(store, wiring, monkeypatch, status, word):
    record(store, "s", user(SECRET))
    monkeypatch.setattr(
        "api.erasure.stream.broker_status", lambda _: BrokerStatus(state="up", detail="", **status)
    )
    [remark] = erase(wiring, "s").remains
    assert word in remark
    with pytest.raises(NotFound, match=word):
        erase(wiring, "not stored")
