"""A ledger, a local broker's folder and a spool that the release wrote are taken over, whole."""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from api.broker import broker, broker_destination
from ledger import Recorder
from ledger.delivery.spool import Spool
from ledger.destination import Destination, spool_folder
from ledger.settings import data_folder
from ledger.store import Store
from ledger.store.database import sqlite_file
from ledger.store.verify import verify
from ledger.stream.folders import folder_of
from ledger.wiring import Wiring
from tests.support.events import user
from tests.support.nats import contents, count, writing
from tests.support.services import eventually, need

FILES = Path(__file__).parent / "0.1.0" / "storage"
RECORDED_TO = "nats://agent:secret@127.0.0.1:14222"


def restore(url):
    if file := sqlite_file(url):
        file.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript((FILES / "sqlite.sql").read_text(encoding="utf-8"))
    else:
        with psycopg.connect(url) as connection:
            connection.execute((FILES / "postgresql.sql").read_bytes())


@pytest.fixture
def unpacked(tmp_path):
    with tarfile.open(FILES / "folders.tar.gz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old"


def test_what_waited_arrives_in_order_after_what_was_stored(db_url, unpacked, monkeypatch):
    need("nats-server")
    monkeypatch.delenv("TURNLEDGER_NATS")
    monkeypatch.setenv("TURNLEDGER_NATS_PORT", "0")
    restore(db_url)
    file, name = sqlite_file(db_url), db_url.rpartition("/")[2]
    place = file.with_name("ledger.db-nats") if file else data_folder() / f"127.0.0.1-{name}-nats"
    shutil.copytree(unpacked / "ledger.db-nats", place)
    written = unpacked / "spool" / Spool.of(Destination.of(RECORDED_TO))[0].folder.name
    with closing(Wiring()) as wiring, broker(wiring):
        store, url = wiring.store, broker_destination(wiring).url.replace("//", "//agent:secret@")
        shutil.copytree(written, Spool.of(Destination.of(url))[0].folder)  # Its name holds the port.
        with Recorder(url, "s") as log:
            log.message("user", "new")
        with writing(store, url):
            eventually(lambda: count(store) == 46)
        waited = ["in the broker 1", "in the broker 2", "in the spool", 2**300 * 10**300]
        assert contents(store, "s") == [*["stored"] * 40, None, *waited, "new"]
        assert not list(spool_folder().glob("*/*.jsonl"))
        late = [user("late") | {"session": "s", "producer": name, "n": 2} for name in ("p1", "p0")]
        assert [store.append([event]).stored and store.session("s").gaps for event in late] == [1, 0]
        assert verify(store).ok


def test_a_backup_that_is_upgraded_later_is_the_same_ledger(tmp_path):
    identities = []
    for name in ("ledger", "backup"):
        restore(url := f"sqlite:///{tmp_path}/{name}.db")
        with Store(url) as store:
            identities.append(store.identity)
    assert identities[0].ledger == identities[1].ledger
    assert identities[0].copy != identities[1].copy


def test_a_new_ledger_leaves_the_folder_of_a_namesake_alone(postgres, unpacked):
    with Store(postgres.new_database()) as store:
        place = data_folder() / f"127.0.0.1-{store.database.url.database}-nats"
        shutil.copytree(unpacked / "ledger.db-nats", place)
        assert folder_of(store) != place
