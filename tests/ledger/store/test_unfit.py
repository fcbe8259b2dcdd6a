"""A database that is wrong, read-only, full or frozen gets one clear message, and the probes say so."""

import os
import shutil
import signal
import sqlite3
import threading
import time
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import make_url

from ledger.errors import Unavailable
from ledger.store import Store, postgresql, sqlite
from ledger.store.rejects import count_rejects
from tests.support.events import in_session, record, user
from tests.support.services import free_port


def run(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def statuses(client):
    posted = client.post("/v1/events", json=in_session("s", user("more")))
    return posted.status_code, client.get("/readyz").status_code


@pytest.mark.parametrize("table", ["sessions (id int)", "alembic_version AS SELECT 'ae10' AS version_num"])
def test_another_programs_database_is_named_and_left_as_it_was(db_url, cli, table):
    file = db_url.removeprefix("sqlite:///")
    if file != db_url:
        os.makedirs(os.path.dirname(file))  # noqa: PTH103, PTH120
    with closing(
        psycopg.connect(db_url, autocommit=True) if file == db_url else sqlite3.connect(file)
    ) as other:
        other.execute(f"CREATE TABLE {table}")
        outcome = cli("sessions")
        assert (outcome.code, "an empty database" in outcome.err) == (2, True)
        other.execute("CREATE TABLE events (id int)")


def test_postgresql_as_it_is_often_found(postgres, monkeypatch, cli, request):
    server = (url := postgres.new_database()).rpartition("/")[0]
    run(
        url,
        "CREATE ROLE guest LOGIN",
        "CREATE DATABASE ascii ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0",
    )
    run(url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(Unavailable, match=r"permission denied.*that this user owns"):
        Store(url.replace("test@", "guest@"))
    monkeypatch.setenv("TURNLEDGER_DB", f"{server}/ascii")
    client, store = request.getfixturevalue("client"), request.getfixturevalue("wiring").store
    record(store, "세션", user("hello"))
    run(url, "ALTER DATABASE ascii SET default_transaction_read_only = on")
    store.database.engine.dispose()
    assert statuses(client) == (503, 503)
    assert (cli("doctor").code, cli("search", "hello", "--json").json["items"][0]["session"]) == (1, "세션")


def test_what_postgresql_refuses_by_its_encoding_or_a_trigger_is_set_aside_alone(postgres):
    server = (url := postgres.new_database()).rpartition("/")[0]
    run(url, "CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with Store(f"{server}/latin") as store:
        run(
            f"{server}/latin",
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$",
            "CREATE TRIGGER t BEFORE INSERT ON events FOR EACH ROW WHEN (new.session = 'barred') "
            "EXECUTE FUNCTION refuse()",
        )
        batch = [each for name in ("세션", "barred", "s") for each in in_session(name, user("hello"))]
        assert (store.append(batch).stored, count_rejects(store.database)) == (1, 2)


def test_nothing_is_acknowledged_into_a_file_that_was_deleted_or_replaced(store, client):
    store.database.file.rename(moved := store.database.file.with_name("moved.db"))
    assert client.get("/readyz").status_code == 503
    shutil.copy(moved, store.database.file)
    time.sleep(sqlite.TURN_SECONDS)
    assert statuses(client) == (503, 503)


def test_a_full_disk_fails_the_probes(store, client, cli, monkeypatch):
    usage = shutil.disk_usage(store.database.file)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    assert (client.get("/readyz").status_code, cli("doctor").code) == (503, 1)


def test_a_locked_sqlite_file_is_an_outage_unless_its_holder_is_at_work(store, client, monkeypatch):
    monkeypatch.setattr(sqlite, "STALL_SECONDS", 0.05)
    with closing(sqlite3.connect(store.database.file, check_same_thread=False)) as frozen:
        frozen.execute("BEGIN IMMEDIATE")
        assert statuses(client) == (503, 503)
        os.utime(f"{store.database.file}-wal", (0, time.time() + 600))  # As if it went on writing.
        threading.Timer(0.2, frozen.rollback).start()
        assert statuses(client) == (200, 200)


def test_a_frozen_postgresql_is_an_outage_and_a_slow_query_is_not(postgres, monkeypatch):
    monkeypatch.setattr(postgresql, "SILENCE_SECONDS", 0.1)
    # Its second address refuses, as one of those of `localhost` may.
    at = make_url(postgres.new_database())
    hosts = f"host={at.host},{at.host}&port={at.port},{free_port()}"
    with Store(f"postgresql://{at.username}@/{at.database}?{hosts}&connect_timeout=2") as store:
        with pytest.raises(Unavailable, match="does not answer"), store.database.read() as connection:  # noqa: PT012
            frozen = (
                postgres.pid,
                connection.exec_driver_sql("SELECT pg_backend_pid(), pg_sleep(0.4)").scalar(),
            )
            try:
                for pid in frozen:
                    os.kill(pid, signal.SIGSTOP)
                connection.exec_driver_sql("SELECT 1")
            finally:
                for pid in frozen:
                    os.kill(pid, signal.SIGCONT)
        time.sleep(0.1)
        record(store, "s", user("thawed"))
